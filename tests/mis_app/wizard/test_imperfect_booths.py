"""`python -m benchmarks booths` runs the same on many seeds, with real spectra."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks._operators import first_failure
from benchmarks._stations import calibrated_station
from benchmarks._unforeseen import image_lag, rolling_shutter
from calibration.colorimetry import delta_e, to_lab
from mis_app.acquisition.sweep import replay_sweep
from mis_app.analysis.job import Job
from mis_app.demo import operator, samples
from mis_app.demo.booth import demo_booth
from mis_app.demo.station import usual_kind
from mis_app.demo.world import Wait
from mis_app.progress import unreported
from mis_app.records.calibration import corrections_of
from mis_app.records.error_budget import ErrorSource
from mis_app.records.spectra import Spectra
from simulators import materials, scenes
from simulators.booth_kinds import DEFAULT_KIND, BoothKind
from tests.booths import SMALL_BINNING, measure
from tests.wizards import run_until, step_of

WAVELENGTHS = ErrorSource.WAVELENGTHS


@pytest.mark.parametrize(("kind", "limit"), [(BoothKind.FLASH, 0.15), (BoothKind.HARSH, 0.35)])
def test_a_poor_booth_gets_a_working_calibration_and_an_honest_error(tmp_path, kind, limit):
    with calibrated_station(tmp_path, demo_booth(SMALL_BINNING), 3, kind) as station:
        station.instrument.tell_world(Wait(3 * 3600))
        error = np.mean([patch.delta_e for patch in measure(station, samples.shade_card())])
        calibration = station.calibration()
        assert usual_kind(station.workspace, 3, SMALL_BINNING) is DEFAULT_KIND
    assert error < limit
    # The references are faultless, so their part answers for none of this error.
    budget = calibration.error_budget
    assert 2 / 3 * error < np.sqrt(budget.total**2 - budget.parts[WAVELENGTHS] ** 2) < limit
    assert calibration.setup.record.flash is (kind is BoothKind.FLASH)


def show_instead(monkeypatch, card, **changes):
    scene = replace(samples.card_of("", card).scene, **changes)
    monkeypatch.setattr(operator, "scene_for", lambda *_: scene)


def test_specular_included_references_are_refused_by_name(setup, monkeypatch):
    card = setup.plan.cards["1"]
    show_instead(monkeypatch, card)
    glossy = Spectra.of(card.names, materials.as_referenced(card.reflectance, specular=0.04))
    setup.change(cards=setup.plan.cards | {"1": glossy})
    finding = setup.run(step_of(setup, "card:1"))
    assert not finding.passed and "include the gloss" in finding.summary


def test_references_that_are_off_in_wavelength_show_in_the_stated_error(station):
    calibration = station.calibration()
    budget = with_cards(
        calibration, lambda c: {"reflectance": materials.as_referenced(c.reflectance, shift_nm=2)}
    ).error_budget
    assert next(iter(budget.parts)) is ErrorSource.WAVELENGTHS
    assert budget.total > max(0.4, 2 * calibration.error_budget.total)
    # Filters that are off their centres could hide a small shift, so some is always stated.
    assert calibration.error_budget.parts[WAVELENGTHS] > 0.05


def test_stickers_are_masked_and_shown(setup, monkeypatch):
    plain = setup.outcomes["card:1"].values.cards["1"].responses
    show_instead(monkeypatch, setup.plan.cards["1"], sticker_mm=4)
    finding = setup.run(step_of(setup, "card:1"))
    assert finding.passed and "magenta" in finding.summary
    outcome = setup.outcomes["card:1"]
    assert np.abs(outcome.values.cards["1"].responses - plain).mean() < 0.002
    assert (outcome.picture.srgb == (255, 0, 255)).all(axis=2).mean() > 0.005


def test_a_card_that_is_not_found_can_be_drawn(setup, monkeypatch):
    step, before = step_of(setup, "card:1"), setup.outcomes["card:1"].values.cards["1"].responses
    # Swatches in a ring are no grid.
    angles = np.arange(12) * np.pi / 6
    centres_mm = np.round(33 * np.c_[np.cos(angles), np.sin(angles)]).astype(int)
    cube = np.full((82, 86, 31), 0.5, np.float32)
    for (x, y), dye in zip(centres_mm, step.card.reflectance, strict=True):
        cube[41 + y - 6 : 41 + y + 6, 43 + x - 6 : 43 + x + 6] = dye
    with monkeypatch.context() as patch:
        patch.setattr(operator, "scene_for", lambda *_: scenes.CubeScene(cube))
        assert not setup.run(step).passed
        square_mm = 3 * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
        drawn_px = 3.06 * ((centres_mm + np.array([55.75, 41.8]))[:, None] + square_mm)
        assert "too small" in setup.run(step, drawn_px=drawn_px / 50).summary
        assert setup.run(step, drawn_px=drawn_px).passed
    assert np.abs(setup.outcomes["card:1"].values.cards["1"].responses - before).mean() < 0.004
    run_until(setup).finish()


@pytest.mark.parametrize(
    ("spoiled", "named"), [(image_lag, "image lag"), (rolling_shutter, "rolling shutter")]
)
def test_a_camera_that_spoils_every_frame_is_named(daily, spoiled, named):
    with spoiled():
        assert named in first_failure(daily)


def test_a_knock_is_undone_with_a_setup_that_kept_no_anchors(station):
    calibration = station.calibration()
    setup = calibration.setup.record
    old = {"registration": replace(setup.registration, strip_centres_px=None)}
    corrections = corrections_of(setup.model_copy(update=old), calibration.standardisation.record)
    station.place(samples.DOT_GRID)
    frames = list(station.capture(unreported).frames)
    still = replay_sweep(frames, corrections).bands
    frames[5] = replace(frames[5], counts=np.roll(frames[5].counts, 2, axis=0))
    change = (replay_sweep(frames, corrections).bands - still)[frames[5].band, 20:-20, 50:-20]
    assert np.abs(change).mean() < 0.02


def with_cards(calibration, change):
    training = calibration.training.record
    cards = tuple(card.model_copy(update=change(card)) for card in training.cards)
    record = training.model_copy(update={"cards": cards, "verification": None})
    return replace(calibration, training=replace(calibration.training, record=record))


def test_a_little_gloss_in_the_references_shows_in_every_dark_patchs_uncertainty(station):
    sample = samples.shade_card()
    station.place(sample.scene)
    sound = station.capture(unreported)
    glossy = with_cards(sound.calibration, lambda card: {"reflectance": card.reflectance + 0.006})
    assert next(iter(glossy.error_budget.parts)) is ErrorSource.LEVELS
    assert sound.calibration.error_budget.parts[ErrorSource.LEVELS] == 0
    before, after = (
        min(capture.evaluate(Job(references=sample.references)).patches, key=lambda p: p.lab[0])
        for capture in (sound, replace(sound, calibration=glossy))
    )
    moved = delta_e(to_lab(before.reflectance), to_lab(np.add(before.reflectance, 0.006)))
    assert before.uncertainty < moved < after.uncertainty


@pytest.mark.parametrize(("band", "growth"), [(2, 4), (14, 1)])
def test_a_gap_between_filters_widens_the_stated_error_where_the_eye_is_keen(station, band, growth):
    calibration = station.calibration()
    centres_nm = np.array(calibration.setup.record.centres_nm)
    centres_nm[band] = centres_nm[band - 1]
    setup = calibration.setup.record.model_copy(update={"centres_nm": centres_nm})
    with_gap = replace(calibration, setup=replace(calibration.setup, record=setup))
    usual, widened = (c.error_budget.parts[ErrorSource.CARDS] for c in (calibration, with_gap))
    assert widened == pytest.approx(growth * usual)


def test_a_white_tile_that_hides_its_own_ghost_is_sent_to_a_corner(setup, monkeypatch):
    monkeypatch.setattr(operator, "scene_for", lambda *_: samples.WHITE_TILE)
    finding = setup.run(step_of(setup, "flare"))
    assert not finding.passed and "corner" in finding.summary
