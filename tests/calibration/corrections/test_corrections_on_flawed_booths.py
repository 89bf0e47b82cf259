"""Each fit against the truth, on frames straight from the simulated light path."""

from dataclasses import astuple, replace
from itertools import count
from types import SimpleNamespace

import numpy as np
import pytest

from calibration.corrections.bands import BandCorrector
from calibration.corrections.blocks import Box
from calibration.corrections.darks import fit_darks
from calibration.corrections.flare import Flare, GhostShape
from calibration.corrections.flare_fit import beside_white, fit_flare, left_in_trap
from calibration.corrections.linearity import (
    Linearity,
    even_zones,
    fit_photon_transfer,
    fit_ramp,
    noise_by_level,
    zone_levels,
)
from calibration.corrections.radiometry import Radiometer
from simulators import materials, optics, scenes
from simulators.booth_kinds import IMPERFECTIONS
from simulators.light_path import LightPath
from simulators.sensor import Sensor

STRIP, TRAP = Box(0.032, 0.16, 0.054, 0.485), Box(0.032, 0.64, 0.054, 0.84)


class Booth:
    def __init__(self, kind, seed=0, binning=8, **changes):
        self.flaws = replace(IMPERFECTIONS[kind], **changes)
        self.light = LightPath(seed, range(400, 701, 20), binning, flaws=self.flaws)
        self._times_s = count(0, 0.1)
        passed = [self.light.filters.weights((band,), 0).sum() for band in range(16)]
        self.exposures_s = 0.0105 / np.array(passed)
        short, long = (np.mean([self.counts({}, s) for _ in range(4)], 0) for s in (0.005, 0.06))
        self.darks = fit_darks(short.astype("f4"), 0.005, long.astype("f4"), 0.06, 4095)
        self.radiometer = Radiometer(self.darks, Linearity(), Flare(), 4095)
        self.light.place(scenes.WhiteBoard())

    def counts(self, beam, exposure_s):
        return self.light.expose(beam, next(self._times_s), exposure_s, 0, 0)

    def read(self, band, share=1.0):
        exposure_s = share * self.exposures_s[band]
        return self.radiometer.read(band, self.counts({(band,): 1}, exposure_s), exposure_s, 0)

    def ramp(self):
        band = self.exposures_s.argmax()
        zones = even_zones(self.read(band).blocks)
        shares = np.tile(np.geomspace(0.03, 1.12, 30), 3)
        levels = [zone_levels(self.read(band, share).blocks, zones) for share in shares]
        return fit_ramp(shares * self.exposures_s[band], np.array(levels))

    def photon_transfer(self):
        pairs = [[self.read(b % 16).pixels.copy() for _ in range(2)] for b in range(64)]
        return fit_photon_transfer(sum(noise_by_level(*pair) for pair in pairs))

    def curve_error(self, curve):
        """The largest error of a level, against a white at 70 % of full scale."""
        sensor = Sensor((800, 800), 4, np.random.default_rng(0), self.flaws)
        electrons, random = np.geomspace(150, 7000, 12), np.random.default_rng(0)
        dark, *lit = (
            sensor.read_out(np.ones(sensor.shape, "f4"), e, 0, 0, 0, random).mean()
            for e in (0, *electrons)
        )
        levels = (np.array(lit) - dark) / 4095
        gains = levels * curve.gain(levels) / electrons
        return np.abs(gains / gains[-1] - 1).max()

    def blocks(self, scene):
        self.light.place(scene)
        return beside_white(np.array([self.read(band).blocks for band in range(16)]), STRIP)

    def flare(self):
        curve = self.ramp().curve
        self.radiometer = Radiometer(self.darks, curve, Flare(), 4095)
        empty = self.blocks(scenes.Scene())
        targets = [
            scenes.WhiteBoard(),
            scenes.Tile(materials.WHITE_TILE, 36, pose=scenes.Pose(22, 20, 3)),
            scenes.Tile(materials.GREEN_TILE, 24, pose=scenes.Pose(-4, 0.5, -3)),
        ]
        return fit_flare(empty, [self.blocks(target) for target in targets], TRAP), empty

    def stray_light_left(self, flare):
        """The RMS in the black swatches of a card, once what the trap sees is taken off."""
        greys = np.resize([0, 0.8, 0.3, 0, 0.05], 12)
        card = scenes.SwatchCard(np.outer(greys, np.ones(31)), textured=False)
        self.light._surroundings._flaws = replace(self.flaws, dust_specks=0)
        left = np.array([each - flare.of(each, b) for b, each in enumerate(self.blocks(card))])
        row, column = np.divmod(np.flatnonzero(greys == 0), 4)
        y, x = 41.8 + 20.5 * (row - 1), 55.75 + 20.5 * (column - 1.5)
        corners = np.round(1.53 * np.c_[y, x] - 7).astype(int)
        blacks = [left[:, y : y + 14, x : x + 14].mean(axis=(1, 2)) for y, x in corners]
        veil = left[:, *TRAP.slices(left.shape)].mean((1, 2)) - materials.BLACK_TRAP[0] / 0.88
        return np.sqrt(np.mean((blacks - veil) ** 2))


@pytest.mark.parametrize(("kind", "limit"), [("clean", 0.003), ("typical", 0.01), ("harsh", 0.03)])
def test_a_ramp_gives_the_curve_whatever_the_flicker(kind, limit):
    booth = Booth(kind)
    fit = booth.ramp()
    assert booth.curve_error(fit.curve) < limit
    assert np.median(np.abs(fit.residuals)) < 0.001


def test_shot_noise_gives_the_curve_under_a_flash():
    booth = Booth("flash")
    assert booth.curve_error(booth.photon_transfer().curve) < 0.015


@pytest.mark.parametrize("kind", ["clean", "typical", "harsh"])
def test_flare_is_found_beside_a_thick_tiles_shadow(kind):
    booth = Booth(kind)
    flare, empty = booth.flare()
    assert (
        np.abs(flare.ghosts - booth.light.optics.ghost).mean()
        < 0.0001 + 0.12 * booth.flaws.mirrored_ghost
    )
    assert abs(left_in_trap(flare, empty, booth.blocks(scenes.WhiteBoard()), TRAP)) < 0.001
    assert booth.stray_light_left(flare) < 0.35 * booth.stray_light_left(Flare())


@pytest.mark.parametrize(("shift_mm", "blur_mm"), [((0.6, -0.4), 1), ((-4, 3), 1), ((2, 5), 2.5)])
def test_a_ghost_is_found_wherever_the_lens_has_its_axis(monkeypatch, shift_mm, blur_mm):
    monkeypatch.setattr(optics, "_GHOST_OFF_CENTRE_MM", shift_mm)
    monkeypatch.setattr(optics, "_GHOST_BLUR_MM", blur_mm)
    booth = Booth("harsh", seed=100)
    flare, _ = booth.flare()
    found_mm = np.multiply(astuple(flare.ghost_shape), scenes.FIELD_WIDTH_MM)
    np.testing.assert_allclose(found_mm, [*shift_mm, blur_mm], atol=0.35)
    in_the_middle = replace(flare, ghost_shape=GhostShape())
    assert booth.stray_light_left(flare) < booth.stray_light_left(in_the_middle)


def test_a_shaking_ghost_in_the_trap_is_no_veil_but_a_flash_of_room_light_is():
    centres_nm = np.arange(400.0, 701, 20)
    true_veils = 0.001 * np.linspace(0.2, 1, 16) ** 2
    shake = 0.0002 * np.resize([1, -1, -1, 1], 16)

    def taken_off(veils, ghosts):
        corrector = BandCorrector(SimpleNamespace(flare=Flare(ghosts=ghosts)), None)
        readings = [SimpleNamespace(stray_light=veil) for veil in veils]
        return veils - corrector.false_veils(readings, centres_nm)

    ghosts = (0.01,) * 16
    np.testing.assert_allclose(taken_off(true_veils + shake, ghosts), true_veils, atol=0.0001)
    assert taken_off(0.003 * np.eye(16)[5], ghosts)[5] > 0.0025
    np.testing.assert_array_equal(taken_off(shake, ()), shake)
