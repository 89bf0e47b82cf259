"""Causes and limits, on readings that are made up so that each fault stands alone."""

from dataclasses import replace

import numpy as np
import pytest

from calibration.corrections.bands import BandReading, strip_range
from calibration.corrections.blocks import Box
from calibration.corrections.noise import BoothNoise
from calibration.corrections.trust import SweepFault, SweepJudge
from calibration.corrections.white import White, WhiteBand
from simulators import materials

ORDER = np.r_[8:16, 0:9]
WHOLE = Box(0, 0, 1, 1)


def judge_of(light_noise, shift_px):
    random, blocks = np.random.default_rng(0), np.ones((4, 4), np.float32)
    bands = []
    for exposure_s in np.r_[
        random.uniform(0.01, 0.05, 5), 0.02, 0.02, random.uniform(0.01, 0.05, 9)
    ]:
        outline = np.r_[random.uniform(-3, 3, 2), 9e4, 730 * random.uniform(0.999, 1.001)]
        bands.append(WhiteBand(exposure_s, blocks, blocks, 0.001, outline))
    noise = BoothNoise((light_noise,), shift_px, 5e-5)
    white = White(tuple(bands), WHOLE, WHOLE, WHOLE)
    return SweepJudge(white, np.arange(400.0, 701, 20), np.zeros(16), noise)


def sweep(judge, light=1.0, seen=ORDER, seed=0):
    """`seen` is the filter that was really in the light path for each frame."""
    random, noise, prints = np.random.default_rng(seed), judge.noise, judge.white.fingerprints
    sizes = [noise.light[0], noise.shift_px, noise.shift_px, noise.stretch]
    off = prints[seen] - prints[ORDER] + random.normal(0, sizes, (17, 4))
    return [
        BandReading(band, level, 0, 0, each[3], each[1:3], 0, 0, np.ones((1, 1)), 1, None)
        for band, level, each in zip(ORDER, light * np.exp(off[:, 0]), off, strict=True)
    ]


def fault(judge, readings):
    found = judge.distrust(readings, 0.1, None)
    return found and found.fault


@pytest.fixture(params=[(0.003, 0.25), (0.012, 1.2)], ids=["typical", "harsh"])
def judge(request):
    return judge_of(*request.param)


def test_noise_a_reddening_lamp_and_a_knock_are_not_refused(judge):
    redder = 1 + 0.06 * (ORDER / 15 - 0.5)
    assert not any(fault(judge, sweep(judge, redder, seed=seed)) for seed in range(200))
    knocked = sweep(judge)
    knocked[4] = replace(knocked[4], strip_shift_px=np.array([14.0, -9.0]))
    assert fault(judge, knocked) is None


@pytest.mark.parametrize("frame_s", [0.1, 0.7])
def test_a_fading_lamp_is_named_on_fast_and_slow_wheels(judge, frame_s):
    light = 0.5 + 0.5 * np.exp(-np.maximum(np.arange(17) - 6, 0) * frame_s / 3)
    named = [fault(judge, sweep(judge, light, seed=seed)) for seed in range(40)]
    assert named.count(SweepFault.LAMP_FAILING) >= 39


def test_filters_that_pass_as_much_light_are_told_apart_by_the_strip(judge):
    swapped = np.select([ORDER == 5, ORDER == 6], [6, 5], ORDER)
    if judge.noise.shift_px > 1:
        # So much shake hides their places, and these two scale the strip nearly alike.
        assert (500, 520) in judge.twins()
        judge = judge_of(*judge.noise.light, judge.noise.shift_px)
        judge.white.bands[6].strip_outline[3] = 1.001 * judge.white.bands[5].strip_outline[3]
    assert (500, 520) not in judge.twins()
    assert fault(judge, sweep(judge, seen=swapped)) is SweepFault.WRONG_FILTER
    lost = np.r_[ORDER[:11], (ORDER[11:] - 1) % 16]
    assert fault(judge, sweep(judge, seen=lost)) is SweepFault.WRONG_FILTER


def test_a_very_quiet_booth_is_not_refused_for_what_does_no_harm():
    judge = judge_of(1e-4, 0.05)
    assert fault(judge, sweep(judge, 1 + 0.003 * (ORDER == 3))) is None
    assert fault(judge, sweep(judge, 1 + 0.01 * (ORDER == 3))) is SweepFault.LIGHT_JUMPED


def test_a_swap_of_filters_that_the_strip_cannot_tell_apart_shows_in_the_sample():
    judge, dyes = judge_of(0.012, 1.2), materials.dye_recipes(12, 1)[:, ::2]
    judge.white.bands[6].strip_outline[:] = judge.white.bands[5].strip_outline
    pictures = np.float32(dyes.T.reshape(16, 3, 4).repeat(10, axis=1).repeat(10, axis=2))
    swapped = np.select([ORDER == 5, ORDER == 6], [6, 5], ORDER)
    stuck, wrong = np.where(ORDER == 6, 5, ORDER), SweepFault.WRONG_FILTER
    for seen, found in ((ORDER, None), (swapped, wrong), (stuck, wrong)):
        readings = zip(sweep(judge, seen=seen), pictures[seen], strict=True)
        assert fault(judge, [replace(r, thumbnail=picture) for r, picture in readings]) is found


@pytest.mark.parametrize(
    ("other", "light", "found"),
    [(12, 1.0, None), (12, 1.012, SweepFault.WRONG_FILTER), (2, 1.0, SweepFault.WRONG_FILTER)],
    ids=["a knock", "half its light too", "the next filter"],
)
def test_a_knock_is_not_a_wheel_half_way_to_a_distant_filter(other, light, found):
    judge = judge_of(0.004, 0.12)
    bands = list(judge.white.bands)
    outline = bands[1].strip_outline + np.array([0, 2, 0, 0])
    bands[other] = replace(bands[1], exposure_s=bands[1].exposure_s / 1.024, strip_outline=outline)
    judge = replace(judge, white=replace(judge.white, bands=tuple(bands)))
    still = {"strip_shift_px": np.zeros(2), "strip_stretch": 0.0, "light": 1.0}
    readings = [replace(reading, **still) for reading in sweep(judge)]
    readings[9] = replace(readings[9], strip_shift_px=np.array([0, 1.0]), light=light)
    assert fault(judge, readings) is found


@pytest.mark.parametrize("upright", [True, False])
@pytest.mark.parametrize(
    ("places", "counts"),
    [
        ([np.s_[1:, 3:5], np.s_[:2, 18:21], np.s_[:2, 35:37], np.s_[:2, 40:]], False),
        ([np.s_[:, 20:22]], True),
        ([np.s_[:, :2]], True),
        ([np.s_[0, 10:18]], True),
        ([np.s_[1:, 10:15]], True),
    ],
    ids=["specks", "a thread across", "an end", "a side", "a smudge"],
)
def test_only_more_than_dust_makes_the_strip_uneven(places, counts, upright):
    strip = np.ones((3, 41), np.float32)
    for place in places:
        strip[place] = 0.9
    assert strip_range(strip.T if upright else strip) == pytest.approx(0.1 * counts)
