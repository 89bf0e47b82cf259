"""The colours to compare: of a cloth, of each colour of a print, of a spot, and of each fibre."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from calibration.arrays import Floats, Mask, Pixels
from calibration.colorimetry.render import render
from calibration.pixels.regions import Region
from calibration.segmentation.palette import Palette
from calibration.segmentation.prints import PrintSplit, apply_recipe, split_print
from mis_app.analysis.area_colour import reflectance_of
from mis_app.analysis.capture import Capture
from mis_app.analysis.fastness.outlines import Outline, Overview
from mis_app.analysis.fastness.patchiness import is_patchy, thirds
from mis_app.analysis.fastness.strips import (
    Side,
    fibre_areas,
    lies_alike,
    points_to,
    runs_with,
    wool_is_last,
)
from mis_app.analysis.reconstruction import interpolation
from mis_app.errors import RefusedError
from mis_app.qc.grey_scales import staining_rating
from mis_app.records.causes import Why
from mis_app.records.fastness import CLOTHS, FIBRES, STRIPS, GreyScale

_INNER = 0.8
# In ΔE*ab from its median, for one part in twenty of a cloth.
_PLAIN = 6.0
# The same for one part in a hundred of a fibre: the floor, a label or a pen mark.
_FOREIGN_IN_FIBRE = 15.0
_MOST_FOREIGN, _FRINGE_SHARE, _LEAST_CORE_PX = 0.03, 0.005, 25
_SPOT_BLUR_MM, _SPOT_CORE = 1.0, 0.85
_CLEAN_RATING = 4.4
_MOST_SHRINKAGE = 0.1


@dataclass(frozen=True)
class ColourPair:
    name: str
    scale: GreyScale
    untested: Floats
    tested: Floats
    areas: tuple[Region, ...]


def plain_pair(
    capture: Capture, overview: Overview, untested: Outline, tested: Outline
) -> ColourPair:
    areas = untested.part(_INNER, _INNER), tested.part(_INNER, _INNER)
    if not untested.is_drawn and _spread(overview, areas[0], 95) > _PLAIN:
        raise RefusedError(Why.NOT_PLAIN())
    if not (untested.is_drawn or tested.is_drawn) and _spread(overview, areas[1], 95) > 2 * _PLAIN:
        raise RefusedError(Why.CLOTH_PATCHY(name=CLOTHS[1]))
    if role := _patchy_piece(overview, "change", CLOTHS, (untested, tested), areas):
        raise RefusedError(Why.CLOTH_PATCHY(name=role))
    return ColourPair("Cloth", "change", _of(capture, areas[0]), _of(capture, areas[1]), areas)


def print_pairs(capture: Capture, untested: Outline, tested: Outline) -> list[ColourPair]:
    """The untested piece's colours, from the largest, are looked for in the tested one."""
    image, areas = capture.image, (untested.part(0.9, 0.9), tested.part(0.9, 0.9))
    matrix, px_per_mm = interpolation(image.centres_nm), image.rough_px_per_mm
    palette: Palette | None = None
    colours, seen = [], []
    for area in areas:
        rows, columns, inside = area.mask(image.shape)
        bands = image.bands[:, rows, columns]
        lab = render(bands, matrix, np.zeros(len(matrix)), np.zeros(len(bands)), want_lab=True).lab
        assert lab is not None
        palette = palette or _without_fringes(split_print(lab, px_per_mm, None, inside))
        split = apply_recipe(lab, px_per_mm, palette, inside)
        cores = [split.cores == colour for colour in range(palette.count)]
        if min(map(np.sum, cores)) < _LEAST_CORE_PX or sum(split.shares) < 1 - _MOST_FOREIGN:
            raise RefusedError(Why.PRINTS_DIFFER())
        colours.append(
            [
                reflectance_of(capture, rows, columns, core, fine=colour in split.fine)
                for colour, core in enumerate(cores)
            ]
        )
        seen.append([(lab[core].mean(axis=0), _parts_of_colour(lab, core)) for core in cores])
    for (before, _), (after, parts) in zip(*seen, strict=True):
        if not tested.is_drawn and is_patchy("change", after, parts, before):
            raise RefusedError(Why.CLOTH_PATCHY(name=CLOTHS[1]))
    return [
        ColourPair(f"Colour {number}", "change", before, after, areas)
        for number, (before, after) in enumerate(zip(*colours, strict=True), 1)
    ]


def _parts_of_colour(lab: Pixels, core: Mask) -> list[Floats]:
    """The mean of each third of its pixels, from the top down and from left to right."""
    ways = lab[core], lab.swapaxes(0, 1)[core.T]
    return [part.mean(axis=0) for pixels in ways for part in np.array_split(pixels, 3)]


def _without_fringes(split: PrintSplit) -> Palette:
    """The edge of a fine line can pass for a second, nearly equal colour with hardly any area."""
    centres = np.array(split.recipe.centres_lab)
    shares = np.array(split.shares)[list(split.recipe.colours)]
    near = np.linalg.norm(centres[:, None] - centres, axis=2) < _PLAIN
    is_fringe = (shares < _FRINGE_SHARE) & (near & (shares > shares[:, None])).any(axis=1)
    kept = centres[~is_fringe].tolist()
    return Palette(tuple(map(tuple, kept)), tuple(range(len(kept))))


def spot_pair(capture: Capture, overview: Overview, clean: Outline, rubbed: Outline) -> ColourPair:
    """The most deeply stained part of the rubbed cloth, be it a spot, a ring or a streak."""
    reference = clean.part(_INNER, _INNER)
    white = np.median(overview.lab[overview.within(reference)], axis=0)
    worst = overview.lab[_deepest(overview, reference, white)].mean(axis=0)
    if not clean.is_drawn and staining_rating(white, worst) < _CLEAN_RATING:
        raise RefusedError(Why.CLEAN_CLOTH_STAINED())
    spot = _deepest(overview, rubbed.part(0.85, 0.85), white).astype(np.uint8)
    full = spot.repeat(overview.factor, 0).repeat(overview.factor, 1) > 0
    tested = reflectance_of(capture, slice(0, full.shape[0]), slice(0, full.shape[1]), full)
    around = cv2.convexHull(cv2.findNonZero(cv2.dilate(spot, np.ones((3, 3), np.uint8))))
    outline = Region.polygon(overview.in_image(around.reshape(-1, 2).astype(float)))
    return ColourPair("Spot", "staining", _of(capture, reference), tested, (reference, outline))


def _deepest(overview: Overview, area: Region, white: Floats) -> Mask:
    inside = overview.within(area)
    stain = np.linalg.norm(overview.lab - white, axis=2) * inside
    blur_px = _SPOT_BLUR_MM * overview.image.rough_px_per_mm / overview.factor
    stain = cv2.GaussianBlur(stain, (0, 0), blur_px) * inside
    return np.asarray((stain >= _SPOT_CORE * stain.max()) & inside)


def oriented_strips(
    capture: Capture,
    overview: Overview,
    pieces: Mapping[str, Outline],
    multifibre: str,
    last_ends: Mapping[str, Side],
) -> dict[str, Outline]:
    """Both strips, each running from its first fibre to its last."""
    lengths = [pieces[role].length for role in STRIPS]
    if any(pieces[role].is_cut_off for role in STRIPS):
        raise RefusedError(Why.STRIP_CUT_OFF())
    if min(lengths) < (1 - _MOST_SHRINKAGE) * max(lengths):
        raise RefusedError(Why.STRIP_LENGTHS())
    oriented: dict[str, Outline] = {}
    has_wool = FIBRES[multifibre][-1] == "Wool"
    for role in STRIPS:
        strip, is_right = pieces[role], None
        if any(_spread(overview, area, 99) > _FOREIGN_IN_FIBRE for area in fibre_areas(strip)):
            raise RefusedError(Why.STRIP_UNEVEN(name=role))
        if role in last_ends:
            is_right = points_to(strip, last_ends[role])
        elif has_wool and not oriented:
            is_right = wool_is_last(_fibres(capture, strip))
        elif has_wool:
            is_right = _as_laid(capture, oriented[STRIPS[0]], strip)
        if is_right is None:
            fibre = FIBRES[multifibre][-1].lower()
            raise RefusedError(Why.ORDER_UNKNOWN(name=role, fibre=fibre))
        oriented[role] = strip if is_right else strip.turned()
    return oriented


def _as_laid(capture: Capture, untested: Outline, tested: Outline) -> bool | None:
    """Whether the tested strip's wool is last, if it lies as the untested one does.

    Colour may contradict that, but never turns a strip round: the test has changed its colours.
    """
    if (is_right := runs_with(tested, untested)) is None:
        return None
    laid = tested if is_right else tested.turned()
    looks_right = lies_alike(_fibres(capture, untested), _fibres(capture, laid))
    if looks_right is False:
        raise RefusedError(Why.STRIP_LOOKS_TURNED())
    return is_right if looks_right else None


def fibre_pairs(
    capture: Capture, overview: Overview, untested: Outline, tested: Outline, multifibre: str
) -> list[ColourPair]:
    pairs = []
    both = zip(fibre_areas(untested), fibre_areas(tested), strict=True)
    for name, areas in zip(FIBRES[multifibre], both, strict=True):
        if role := _patchy_piece(overview, "staining", STRIPS, (untested, tested), areas):
            raise RefusedError(Why.FIBRE_PATCHY(name=role, fibre=name.lower()))
        before, after = (_of(capture, area) for area in areas)
        pairs.append(ColourPair(name, "staining", before, after, areas))
    return pairs


def _patchy_piece(
    overview: Overview,
    scale: GreyScale,
    roles: Sequence[str],
    pieces: Sequence[Outline],
    areas: Sequence[Region],
) -> str | None:
    """A fibre is cut only along its strip, the way in which it could reach into the next."""
    labs = [overview.mean_lab(area) for area in areas]
    for index in (1, 0):
        parts = [*map(overview.mean_lab, thirds(areas[index], both_ways=scale == "change"))]
        if not pieces[index].is_drawn and is_patchy(scale, labs[index], parts, labs[1 - index]):
            return roles[index]
    return None


def _spread(overview: Overview, area: Region, percentile: float) -> float:
    lab = overview.lab[overview.within(area)]
    return float(np.percentile(np.linalg.norm(lab - np.median(lab, axis=0), axis=1), percentile))


def _of(capture: Capture, area: Region) -> Floats:
    return reflectance_of(capture, *area.mask(capture.image.shape))


def _fibres(capture: Capture, strip: Outline) -> Floats:
    return np.array([_of(capture, area) for area in fibre_areas(strip)])
