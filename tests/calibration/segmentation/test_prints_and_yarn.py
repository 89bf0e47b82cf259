import os

import cv2
import numpy as np
import pytest
from pydantic import TypeAdapter

from calibration.colorimetry import delta_e, to_lab
from calibration.colorimetry.render import render
from calibration.errors import DataError
from calibration.segmentation.label_means import label_statistics
from calibration.segmentation.palette import Palette
from calibration.segmentation.prints import apply_recipe, pair_colours, split_print
from calibration.segmentation.uniformity import measure_uniformity
from calibration.segmentation.yarn import PixelKind, mask_sample
from simulators import materials, scenes

PRINTS = int(os.environ.get("MIS_TEST_PRINTS", "3"))
WHITE, BLACK = np.full(31, 0.85), np.full(31, 0.03)


def lab_of(cube):
    return render(cube, np.eye(31), np.zeros(31), np.zeros(31), want_lab=True).lab


def view(scene, px_per_mm=12, height_mm=30):
    """A blurred and noisy cube of a band across the scene, its L*a*b*, and the true labels."""
    painting = scene.paint((height_mm * px_per_mm, 100 * px_per_mm))
    labels, shade = (plane[:, 10 * px_per_mm :] for plane in (painting.labels, painting.shade))
    rng = np.random.default_rng(0)
    noise = rng.standard_normal(labels.size + 31_000, np.float32)
    cube = np.empty((31, *labels.shape), np.float32)
    for band, column in enumerate(painting.spectra.T.astype(np.float32)):
        light = cv2.GaussianBlur(column[labels] * shade, (0, 0), rng.uniform(0.55, 0.95))
        grain = noise[1000 * band :][: labels.size].reshape(labels.shape)
        cube[band] = light + grain * np.sqrt(light / 6000)
    return cube, lab_of(cube), labels


def distinct_dyes(count, seed):
    """A designer's colours: at least 8 ΔE*ab apart."""
    chosen = []
    for dye in materials.dye_recipes(80, 100 + seed):
        if all(np.linalg.norm(to_lab(dye) - to_lab(other)) > 8 for other in chosen):
            chosen.append(dye)
    return np.array(chosen[:count])


def core_colours(cube, split):
    return to_lab(label_statistics(cube, split.cores, split.recipe.count)[0])


@pytest.mark.parametrize("seed", range(PRINTS))
def test_a_print_with_half_millimetre_lines_gives_its_solid_colours(seed):
    count = 2 + 5 * seed % 11
    dyes = distinct_dyes(count, seed)
    cube, lab, truth = view(scenes.Print(dyes, pose=scenes.Pose(turn_deg=3 * seed)), 24, 36)
    split = split_print(lab, 24)
    shown = [dye for dye in range(count) if (truth == dye + 1).mean() > 0.002]
    assert split.recipe.count == len(shown)
    measured = core_colours(cube, split)
    pairs = list(pair_colours(measured, to_lab(dyes)))
    assert delta_e(to_lab(dyes[pairs]), measured).max() < 0.3
    assert split.shares == pytest.approx([(truth == dye + 1).mean() for dye in pairs], abs=0.012)


@pytest.fixture(scope="module")
def standard():
    dyes = distinct_dyes(5, 0)
    cube, lab, _ = view(scenes.Print(dyes))
    split = split_print(lab, 12)
    return dyes, lab, split, list(pair_colours(core_colours(cube, split), to_lab(dyes)))


def test_lines_of_six_pixels_are_found_and_marked_as_fine(standard):
    _, _, split, order = standard
    assert split.fine == (order.index(4),)


@pytest.mark.parametrize("has_black_spots", [False, True])
def test_a_black_hairline_is_a_colour_unless_the_print_has_it_already(has_black_spots):
    dyes = np.array([WHITE, *[BLACK] * has_black_spots, BLACK])
    _, lab, _ = view(scenes.Print(dyes, line_mm=0.25, pose=scenes.Pose(turn_deg=12)))
    split = split_print(lab, 12)
    assert split.recipe.count == 2 and (split.cores == 1).any()
    assert (apply_recipe(lab, 12, split.recipe).cores == 1).any()


def test_a_stored_recipe_keeps_its_order_on_an_off_shade_lot(standard):
    dyes, _, split, order = standard
    adapter = TypeAdapter(Palette)
    recipe = adapter.validate_json(adapter.dump_json(split.recipe))
    lot = materials.off_shade(dyes, 1) * 0.9
    cube, lab, _ = view(scenes.Print(lot, line_mm=1.5, pose=scenes.Pose(5, 3, 10)))
    measured = core_colours(cube, apply_recipe(lab, 12, recipe))
    assert delta_e(to_lab(lot[order]), measured).max() < 0.1


def test_a_wrong_colour_is_not_mixed_into_the_others(standard):
    dyes, _, split, order = standard
    lot = dyes.copy()
    lot[2] = BLACK
    cube, lab, truth = view(scenes.Print(lot, line_mm=1.5))
    applied = apply_recipe(lab, 12, split.recipe)
    errors = delta_e(to_lab(dyes[order]), core_colours(cube, applied))
    assert np.flatnonzero(~(errors < 0.1)).tolist() == [order.index(2)]
    assert 1 - sum(applied.shares) == pytest.approx((truth == 3).mean(), abs=0.01)


def test_merging_and_giving_the_count(standard):
    _, lab, split, _ = standard
    first, second, third, fourth, fifth = split.shares
    merged = apply_recipe(lab, 12, split.recipe.merged([1, 3]))
    assert merged.shares == pytest.approx([first, second + fourth, third, fifth], abs=1e-3)
    assert [split_print(lab, 12, count).recipe.count for count in (3, 6)] == [3, 6]


def test_the_stripes_of_a_real_jumper(shared_data):
    paths = sorted((shared_data / "scenes" / "cave_chart_and_stuffed_toy").glob("*.png"))
    cube = np.stack([cv2.imread(str(p), -1)[275:345, 270:360] for p in paths]) / np.float32(65535)
    _, a, b = core_colours(cube, split_print(lab_of(cube), 5, 3)).T
    red, yellow, blue = np.sort(np.degrees(np.arctan2(b, a)) % 360)
    assert red < 50 and 60 < yellow < 100 and 220 < blue < 320


@pytest.mark.parametrize("card", [WHITE, BLACK], ids=["white", "black"])
@pytest.mark.parametrize("seed", range(max(1, PRINTS // 2)))
def test_yarn_reads_as_its_solid_colour(card, seed):
    dye = materials.dye_recipes(seed + 1, 7)[seed]
    cube, lab, truth = view(scenes.Yarn(dye, card, pose=scenes.Pose(turn_deg=7 * seed)), 12, 20)
    found = mask_sample(lab, 12, card=tuple((to_lab(card) + 1).tolist()))
    assert delta_e(to_lab(dye), to_lab(cube[:, found.mask].mean(axis=1, dtype=float))) < 0.3
    assert (truth[found.mask] == 1).mean() > 0.999
    assert found.shares[PixelKind.BACKGROUND] == pytest.approx((truth == 0).mean(), abs=0.12)


def test_only_texture_tells_a_card_from_its_yarn():
    _, lab, truth = view(scenes.Yarn(materials.GREEN_TILE, WHITE), 12, 10)
    assert not mask_sample(lab, 12).certain
    assert (truth[mask_sample(lab, 12, card="lighter").mask] == 1).all()
    lab[..., 0] += (truth == 1) * np.random.default_rng(0).normal(0, 4, truth.shape)
    found = mask_sample(lab, 12)
    assert found.certain and (truth[found.mask] == 1).all()


def test_shadows_and_glints_on_pile_are_named():
    cube = np.tile(materials.GREEN_TILE.astype(np.float32)[:, None, None], (1, 100, 100))
    cube[:, 20:30, 20:60] *= 0.6
    cube[:, 70:73, 70:73] += 0.3
    kinds = mask_sample(lab_of(cube), 12).kinds
    expected = [PixelKind.SHADOW, PixelKind.GLINT, PixelKind.SAMPLE]
    assert [kinds[25, 40], kinds[71, 71], kinds[50, 50]] == expected


def test_uniformity_ignores_the_weave_and_sees_a_darker_side():
    green = materials.GREEN_TILE
    cube = view(scenes.Print(np.array([green, green])))[0][:, :, :648]
    assert measure_uniformity(cube, lambda mean, _: mean, 12).maximum < 0.15
    cube[:, :, :216] *= 0.9
    mask = np.ones(cube.shape[1:], bool)
    mask[:36] = False
    found = measure_uniformity(cube, lambda mean, _: mean, 12, mask)
    assert found.left_to_centre == pytest.approx(
        delta_e(to_lab(green), to_lab(0.9 * green)), abs=0.03
    )
    assert found.right_to_centre < 0.03 < found.mean < found.percentile_95 <= found.maximum
    assert np.isnan(found.delta_e).all(axis=1).tolist() == [True] + [False] * 9


def test_uniformity_averages_reflectance_not_lightness():
    cube = np.tile(np.float32([0.05, 0.8]), (31, 12, 18))
    found = measure_uniformity(cube, lambda mean, _: mean, 4)
    assert found.thirds_lab[:, 0] == pytest.approx(71.21, abs=0.01)


def test_regions_that_cannot_be_split_are_refused():
    grey = np.full((40, 40, 3), (50, 0, 0), np.float32)
    assert split_print(grey, 12).shares == (1.0,)
    with pytest.raises(DataError, match="only 1 colour"):
        split_print(grey, 12, 2)
    with pytest.raises(DataError, match="too few pixels"):
        split_print(grey, 12, mask=np.zeros((40, 40), bool))
    with pytest.raises(DataError, match="too few pixels"):
        split_print(grey * np.nan, 12)
    with pytest.raises(DataError, match="three blocks"):
        measure_uniformity(np.ones((31, 40, 40), np.float32), lambda mean, _: mean, 12)
