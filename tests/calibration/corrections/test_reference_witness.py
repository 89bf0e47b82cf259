import numpy as np
import pytest

from calibration.corrections.witness import GLOSS_LIMIT, level_change, level_gap, wavelength_shift
from mis_app.formats.responses import read_responses
from mis_app.formats.spectra import read_spectra
from simulators import materials
from simulators.filters import FilterSet

CENTRES_NM = np.arange(400.0, 701, 20)
DYES = materials.dye_recipes(72, 5)


def responses(seed):
    filters = FilterSet(CENTRES_NM, np.random.default_rng(seed))
    weights = np.array([filters.weights((band,), 0) for band in range(16)])
    return DYES @ (weights / weights.sum(axis=1, keepdims=True)).T


def test_specular_included_references_stand_out_on_each_card():
    for seen, dyes in zip(np.split(responses(0), 6), np.split(DYES, 6), strict=True):
        glossy = materials.as_referenced(dyes, specular=0.04)
        assert level_gap(seen, dyes, CENTRES_NM) == (0, 0, 0)
        assert level_gap(seen, glossy, CENTRES_NM).offset > GLOSS_LIMIT


def test_a_real_booths_own_references_do_not(shared_data):
    for material in ("cotton", "nylon", "poly", "paper"):
        reflectance = read_spectra(shared_data / "materials" / f"{material}.txt").reflectance
        seen = read_responses(shared_data / "materials" / f"{material}_resp.txt").values
        for card in zip(np.split(seen, 17), np.split(reflectance, 17), strict=True):
            assert level_gap(*card, CENTRES_NM).offset < GLOSS_LIMIT


@pytest.mark.parametrize("gap", [(0.004, 0, 0), (-0.015, 0, 0), (0, 0.15, 0), (0, 0, -0.04)])
def test_references_that_are_too_light_too_dark_or_tilted_are_found(gap):
    references = DYES + level_change(DYES, *gap)
    assert level_gap(responses(0), references, CENTRES_NM) == pytest.approx(gap, 0.2, 0.001)


@pytest.mark.parametrize(("swatches", "bands"), [(6, np.s_[:]), (72, [0, 4, 8, 11, 15])])
def test_gloss_shows_on_a_small_card_and_in_few_bands(swatches, bands):
    gap = level_gap(responses(0)[:swatches, bands], DYES[:swatches] + 0.04, CENTRES_NM[bands])
    assert gap.offset == pytest.approx(0.04, abs=0.01)


def test_pale_swatches_in_uneven_light_feign_no_gloss():
    pale = 0.6 + 0.3 * DYES[:12]
    for seed in range(20):
        lighting = np.random.default_rng(seed).normal(1, 0.01, (12, 1))
        seen = lighting * (0.6 + 0.3 * responses(seed)[:12])
        assert level_gap(seen, pale, CENTRES_NM).offset < GLOSS_LIMIT


@pytest.mark.parametrize("shift_nm", [0, -1, 2])
def test_a_wavelength_error_is_found_as_far_as_the_filters_allow(shift_nm):
    references = materials.as_referenced(DYES, shift_nm=shift_nm)
    found = [wavelength_shift(responses(seed), references, CENTRES_NM) for seed in range(20)]
    errors_nm = np.array([each.nm - shift_nm for each in found])
    assert abs(errors_nm.mean()) < 0.2
    assert errors_nm.std() == pytest.approx(np.mean([each.doubt_nm for each in found]), rel=0.4)
    if shift_nm in (0, 2):
        assert sum(each.is_clear for each in found) == pytest.approx(10 * shift_nm, abs=1)
