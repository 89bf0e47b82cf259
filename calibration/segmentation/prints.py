"""Split a print into its colours."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike

from calibration.arrays import Floats, Mask, Pixels
from calibration.colorimetry import CIEDE2000, delta_e
from calibration.errors import DataError
from calibration.pixels.regions import UNLABELLED, Labels
from calibration.segmentation.hairlines import find_hairlines
from calibration.segmentation.labelling import (
    NO_COLOUR,
    Bytes,
    find_cores,
    keep_flattest,
    label_pixels,
)
from calibration.segmentation.palette import (
    MOST_COLOURS,
    MOST_PEAKS,
    Indices,
    Palette,
    distances,
    find_peaks,
    group,
    settle,
    split_widest,
)
from calibration.segmentation.tones import ToneImage, to_tones, tones_to_lab

MARGIN_MM = 0.5
_LEAST_AREA, _RARE_SHARE = 0.0005, 0.1
# A line with less of a core than this is all edge, and is read from the whole of it.
_LEAST_CORE_SHARE = 0.02
# A lens blurs by about a pixel; nearer than this to an edge, a light neighbour shows in a dark.
_CLEAN_MARGIN_PX = 3.5
# A poor lens blurs the ends of the spectrum this far.
_BLUR_REACH_MM, _BLUR_REACH_PX = 0.8, 4.2
# In tones: a lot may be this far off shade and still be taken for the recipe's colour.
_FURTHEST_SHIFT = 20.0
_SAME_COLOUR = 4.0


@dataclass(frozen=True)
class PrintSplit:
    """Maps hold each pixel's colour, or -1. The tuples have an entry for each colour."""

    labels: Labels
    cores: Labels  # the pixels to measure; a colour that the lot lacks has none
    shares: tuple[float, ...]  # of the area; less than 1 in all where colours are not in the recipe
    recipe: Palette
    fine: tuple[int, ...]  # colours so narrow that their neighbours may tint even their cores
    cramped: tuple[int, ...]  # those of them whose cores are within a few pixels of an edge


def split_print(
    lab: Pixels, px_per_mm: float, count: int | None = None, mask: Mask | None = None
) -> PrintSplit:
    """Split an L*a*b* image (height, width, 3), or the part in `mask`. The largest comes first."""
    if count is not None and not 1 <= count <= MOST_COLOURS:
        raise DataError(f"A print can be split into 1 to {MOST_COLOURS} colours, not {count}.")
    image = ToneImage.of(lab, px_per_mm, mask)
    samples, centres, shares, hairlines = _colours_in(image)
    if count is None and len(centres) > MOST_COLOURS:
        raise DataError(
            f"The region shows more than {MOST_COLOURS} colours. Give their number, or choose "
            "a smaller region."
        )
    colours = group(centres, shares, count or len(centres))
    while len(centres) < (count or 0):
        centres = split_widest(samples, centres)
        colours = np.arange(len(centres))
    labels, strays = label_pixels(image, samples, centres, colours, hairlines)
    least_px = _LEAST_AREA * np.count_nonzero(image.wanted)
    while (
        count is None and len(centres) > 1 and (unreal := _areas(labels)[colours] < least_px).any()
    ):
        # The blur between two close colours can make a peak, but it covers no area of its own.
        # One at a time, because a fine line that makes two peaks is real once it has only one.
        centres = np.delete(centres, np.flatnonzero(unreal)[-1], axis=0)
        colours = np.arange(len(centres))
        labels, strays = label_pixels(image, samples, centres, colours, hairlines)
    by_area = np.argsort(-_areas(labels)[: colours.max() + 1], kind="stable")
    renumbered = np.full(256, NO_COLOUR, np.uint8)
    renumbered[by_area] = np.arange(len(by_area))
    centres_lab = tuple(map(tuple, tones_to_lab(centres).tolist()))
    recipe = Palette(centres_lab, tuple(renumbered[colours].tolist()))
    return _finish(image, np.asarray(cv2.LUT(labels, renumbered), np.uint8), strays, recipe)


def apply_recipe(
    lab: Pixels, px_per_mm: float, recipe: Palette, mask: Mask | None = None
) -> PrintSplit:
    """Split another lot, seen under the same illuminant, into the recipe's colours in its order."""
    image = ToneImage.of(lab, px_per_mm, mask)
    samples, peaks, _, hairlines = _colours_in(image)
    centres = to_tones(np.array(recipe.centres_lab, np.float32)).T.astype(np.float64)
    known, found = _assign(distances(centres, peaks), _FURTHEST_SHIFT)
    centres[known] = peaks[found]
    foreign = peaks[distances(peaks, centres).min(axis=1) > _SAME_COLOUR]
    centres = np.vstack([centres, foreign])
    if len(known) < len(recipe.colours):
        # Colours that the user split by hand share one peak.
        near = distances(samples, centres).min(axis=1) < 2 * _SAME_COLOUR
        centres = settle(samples[near], centres)
    colours = np.array([*recipe.colours, *[UNLABELLED] * len(foreign)])
    return _finish(image, *label_pixels(image, samples, centres, colours, hairlines), recipe)


def pair_colours(colours_lab: ArrayLike, standards_lab: ArrayLike) -> tuple[int | None, ...]:
    """Each colour's standard, each used once, at the least total ΔE; None if none is left."""
    colours, standards = np.reshape(colours_lab, (-1, 3)), np.reshape(standards_lab, (-1, 3))
    paired, chosen = _assign(delta_e(standards, colours[:, None], CIEDE2000), 1000)
    choices = dict(zip(paired.tolist(), chosen.tolist(), strict=True))
    return tuple(choices.get(colour) for colour in range(len(colours)))


def _colours_in(image: ToneImage) -> tuple[Floats, Floats, Floats, Floats]:
    """The even samples, every centre with its share, and those centres that are hairlines."""
    samples, roughness = image.even_samples()
    centres, shares = (found[:MOST_PEAKS] for found in find_peaks(samples, roughness))
    hairlines, their_shares = find_hairlines(image, samples, centres)
    centres, shares = np.vstack([centres, hairlines]), np.append(shares, their_shares)
    centres, shares = centres[:MOST_PEAKS], shares[:MOST_PEAKS]
    # A line can be flat enough to make a peak, and still too narrow to be labelled whole.
    if (is_rare := shares < _RARE_SHARE).any() and not is_rare.all():
        lines = find_hairlines(image, samples, centres[~is_rare])[0]
        is_line = is_rare & (distances(centres, lines) < 2 * _SAME_COLOUR).any(axis=1)
        # One that makes two peaks gets its area when the lesser is dropped.
        is_line &= (distances(centres, centres[is_rare]) < _FURTHEST_SHIFT).sum(axis=1) == 1
        hairlines = np.vstack([hairlines, centres[is_line]])
    return samples, centres, shares, hairlines


def _assign(costs: Floats, limit: float) -> tuple[Indices, Indices]:
    from scipy.optimize import linear_sum_assignment

    rows, columns = linear_sum_assignment(np.fmin(costs, limit))
    close = costs[rows, columns] < limit
    return rows[close], columns[close]


def _areas(labels: Bytes) -> Floats:
    return np.asarray(cv2.calcHist([labels], [0], None, [256], [0, 256]), np.float64).ravel()


def _finish(image: ToneImage, labels: Bytes, strays: Mask, recipe: Palette) -> PrintSplit:
    margin_px = max(MARGIN_MM * image.px_per_mm, _CLEAN_MARGIN_PX)
    cores, margins_px, depths_px = find_cores(labels, strays, margin_px)
    is_cramped = margins_px[: recipe.count] < _CLEAN_MARGIN_PX
    reach_px = max(_BLUR_REACH_MM * image.px_per_mm, _BLUR_REACH_PX)
    is_fine = is_cramped | (depths_px[: recipe.count] < reach_px)
    fine, cramped = (tuple(np.flatnonzero(each).tolist()) for each in (is_fine, is_cramped))
    for colour in cramped:
        if _areas(cores)[colour] < _LEAST_CORE_SHARE * _areas(labels)[colour]:
            cores[(labels == colour) & ~strays] = colour
        keep_flattest(image, cores, colour)
    maps = [image.enlarged(m, NO_COLOUR).view(np.int8).astype(np.int16) for m in (labels, cores)]
    shares = _areas(labels)[: recipe.count] / np.count_nonzero(image.wanted)
    return PrintSplit(maps[0], maps[1], tuple(shares.tolist()), recipe, fine, cramped)
