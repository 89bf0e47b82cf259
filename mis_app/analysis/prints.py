"""The colours of a print, each a patch with a mask."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import cv2
import numpy as np

from calibration.arrays import Floats, Mask
from calibration.colorimetry import delta_e, to_lab
from calibration.corrections.blocks import block_size_px
from calibration.corrections.flare import tail_spread
from calibration.errors import DataError
from calibration.pixels.regions import UNLABELLED, Labels, Region, region_statistics
from calibration.pixels.thumbnail import thumbnail
from calibration.segmentation.prints import apply_recipe, pair_colours, split_print
from calibration.segmentation.tint import half_width_px, neighbours_tint
from mis_app.analysis.backing import find_backing
from mis_app.analysis.evenness import near_a_border, only, spread
from mis_app.analysis.field import Field
from mis_app.analysis.patches import Located
from mis_app.analysis.reconstruction import interpolation
from mis_app.records.causes import Cause, Why
from mis_app.records.patches import Patch
from mis_app.records.pixel_mask import PixelMask
from mis_app.records.recipe import ColourShape, Layout, Recipe
from mis_app.records.spectra import Spectra
from mis_app.records.spectral_image import SpectralImage

# In CMC, the tint that is taken off a fine line. It is an estimate, so a large one is not trusted.
_NOTED_TINT, _UNUSABLE_TINT = 0.2, 1.0
# Above this share of its neighbours, over all bands, the profile may hide most of the tint.
_LOST_IN_BLUR = 0.04
# The setup sees the blur's tail only from 1.5 mm outwards, so on a narrow colour this much of
# it may be left, or taken off twice. Where that is worth more than this CMC, there is no verdict.
_TAIL_LEFT, _UNUSABLE_DOUBT = 0.3, 0.5
# What is left of either widens the uncertainty: these shares of them, as standard deviations.
_TAIL_DOUBT, _TINT_DOUBT = 0.25, 0.1
_NOTICEABLE_SHARE = 0.01
# Two colours have changed places if that fits the standard's layout this much better each: as if
# their shapes were 1.8 times as wide or as large. Another crop changes shares, but hardly shapes.
_CHANGED_PLACES = 0.6


def print_patches(
    field: Field, drawn: Region | None, references: Spectra | None, recipe: Recipe
) -> Located:
    image, backing = field.image, None
    if drawn:
        area, within = drawn, field.labels_of([drawn]) >= 0
        rows, columns, inside = area.mask(image.shape)
    else:
        # A print's ground surrounds its motifs, so here a backing is never suspected.
        backing = find_backing(field, recipe.backing or "none")
        backing = backing if backing and backing.declared else None
        area, within = field.outline(backing.pixels if backing else None)
        rows, columns = field.rows, field.columns
        inside = field.enlarged(within, rows, columns)
    lab, px_per_mm = field.rough_lab(rows, columns, inside), image.rough_px_per_mm
    if recipe.palette:
        split = apply_recipe(lab, px_per_mm, recipe.palette, inside)
    else:
        split = split_print(lab, px_per_mm, recipe.count, inside)
    coarse = field.placed(
        np.where(inside & (split.labels < 0), split.recipe.count, split.labels), rows, columns, 2
    )
    shapes = _shapes(coarse, field.px_per_mm * 2)
    matrix = interpolation(image.centres_nm)
    patches, colours, seen_lab, tints = [], [], [], []
    around = _light_around(image)
    for colour, share in enumerate(split.shares):
        if (core := split.cores == colour).any():
            colours.append(colour)
            mean = region_statistics(image.bands, rows, columns, core)[0]
            fine = colour in split.fine
            own = mean - neighbours_tint(image.bands, rows, columns, core) if fine else mean
            seen_lab.append(to_lab(matrix @ own))
            tints.append(float(delta_e(seen_lab[-1], to_lab(matrix @ mean))))
            contrast = around(rows, columns, core) - own
            tail = image.blur_tail * contrast
            half_px = shapes[colour][0] * px_per_mm / 2 if colour in shapes else math.inf
            half_px = half_width_px(image.bands, rows, columns, core) if fine else half_px
            blurred_in = _blurred_in(image, half_px)
            # Close stripes and crossings hide a wide blur from their profile.
            unread = np.sign(contrast) * (blurred_in * abs(contrast) - abs(mean - own)).clip(0)
            is_lost = blurred_in.mean() > _LOST_IN_BLUR
            lefts = _TAIL_LEFT * tail + unread, _TAIL_LEFT * tail - unread
            doubt = max(delta_e(seen_lab[-1], to_lab(matrix @ (own + left))) for left in lefts)
            taken_off = (mean - own) / np.maximum(mean, 0.01)
            patches.append(
                Patch(
                    name=f"Colour {colour + 1}",
                    region=area,
                    mask=PixelMask.of(rows, columns, core),
                    area_share=share,
                    shape=shapes.get(colour),
                    fine=fine,
                    thin=bool(is_lost or tints[-1] > _UNUSABLE_TINT or doubt > _UNUSABLE_DOUBT),
                    stray=_TAIL_DOUBT * float(np.abs(tail).mean()),
                    tint_left=_TINT_DOUBT * float(np.sqrt(np.mean(taken_off**2))),
                )
            )
    if not patches:
        raise DataError("None of the print's colours was found. Check the sample and the standard.")
    if set(colours) <= set(split.cramped) and any(patch.thin for patch in patches):
        # With no wide ground, a colour's neighbours are never seen unmixed.
        patches = [patch.model_copy(update={"thin": True}) for patch in patches]
    foreign = float(1 - sum(split.shares))
    # A foreign colour counts against the evenness of the colour that it lies in.
    numbers = np.full(split.recipe.count + 2, UNLABELLED, np.int16)
    numbers[colours] = np.arange(len(colours))
    nearest = spread(numbers[coarse])
    # A fine line is labelled narrower than its blur.
    steep = field.steep.repeat(2, axis=0).repeat(2, axis=1)
    blurred = near_a_border(nearest, 5) | (near_a_border(nearest, 10) & steep)
    blurred |= near_a_border((coarse < 0).astype(np.int16), 5)
    cores = field.placed(split.cores, rows, columns, 2)
    clean = (cores >= 0) & ~np.isin(cores, split.cramped)
    extents = only(nearest, (coarse >= 0) & (clean | ~blurred))
    located = Located(
        tuple(patches),
        (Why.FOREIGN_COLOURS(share=foreign),) * (foreign > _NOTICEABLE_SHARE),
        palette=split.recipe,
        colours=tuple(colours),
        extents=field.extents(extents),
        coverage=field.coverage(~within if drawn else backing.pixels if backing else None),
        backing=backing.colour if backing else None,
    )
    if references:
        choices = pair_colours(seen_lab, to_lab(references.reflectance))
        located = _paired(located, choices, references, recipe.layout)
    tinted = [p.name for p, tint in zip(located.patches, tints, strict=True) if tint > _NOTED_TINT]
    remarks = (Why.TINTED_LINES(names=tinted, delta_e=max(tints)),) * bool(tinted)
    return replace(
        located, remarks=located.remarks + remarks + (Why.REGIONS_DRAWN(),) * bool(drawn)
    )


def _blurred_in(image: SpectralImage, half_px: float) -> Floats:
    """Its neighbours' share in the middle of a line, in each band, by the setup's blur."""
    return np.array([math.erfc(half_px / 2**0.5 / px) for px in image.blur_px] or [0.0])


def _light_around(image: SpectralImage) -> Callable[[slice, slice, Mask], Floats]:
    """What the blur's tail draws on in each band, for the pixels of a mask."""
    step_px = block_size_px(image.shape)
    blocks = np.moveaxis(thumbnail(image.bands, step_px, len(image.bands)), 2, 0)
    spread_out = np.array([tail_spread(band) for band in blocks])

    def mean_over(rows: slice, columns: slice, pixels: Mask) -> Floats:
        places = np.flatnonzero(pixels)
        y, x = np.divmod(places[:: 1 + len(places) // 2000], pixels.shape[1])
        y = np.minimum((y + rows.start) // step_px, blocks.shape[1] - 1)
        x = np.minimum((x + columns.start) // step_px, blocks.shape[2] - 1)
        return np.asarray(spread_out[:, y, x].mean(axis=1, dtype=float))

    return mean_over


def layout_of(patches: Sequence[Patch]) -> Layout | None:
    """None unless they are the colours of a print."""
    layout = tuple(patch.shape for patch in patches if patch.shape)
    return layout if len(layout) == len(patches) > 1 else None


def _shapes(labels: Labels, px_per_mm: float) -> dict[int, ColourShape]:
    inner: Mask = ~near_a_border(np.pad(labels, 1, constant_values=UNLABELLED), 1)[1:-1, 1:-1]
    depth_px = cv2.distanceTransform(inner.view(np.uint8), cv2.DIST_L2, 3)[::2, ::2] + 1
    _, pieces, boxes, _ = cv2.connectedComponentsWithStats(inner.view(np.uint8), connectivity=4)
    sides_px = np.sqrt([1, *boxes[1:, cv2.CC_STAT_AREA]]).take(np.asarray(pieces[::2, ::2], int))
    some, shapes = labels[::2, ::2], {}
    borders = np.bincount(labels[~inner] + 1, minlength=labels.max() + 2)[1:]
    for colour in np.unique(some).tolist():
        width_px, side_px = np.percentile(
            [depth_px[some == colour], sides_px[some == colour]], 90, axis=1
        ).tolist()
        # A ground takes part in nearly every border, so it has half of their pixels.
        is_ground = borders[colour] > max(0.35 * borders.sum(), 1.2 * np.sort([0, *borders])[-2])
        shapes[colour] = 2 * width_px / px_per_mm, side_px / px_per_mm, bool(is_ground)
    return shapes


def _paired(
    located: Located, choices: tuple[int | None, ...], references: Spectra, layout: Layout | None
) -> Located:
    patches, remarks = list(located.patches), list(located.remarks)
    for index, choice in enumerate(choices):
        if choice is not None:
            reference = references.records[choice]
            changes = {"name": reference.name, "reference": reference}
            patches[index] = patches[index].model_copy(update=changes)
    if spare := choices.count(None):
        remarks.append(Why.SPARE_COLOURS(count=spare))
    if missing := [name for index, name in enumerate(references.names) if index not in choices]:
        remarks.append(
            Why.MISSING_COLOURS(found=len(patches), count=len(references), names=missing)
        )
    elif layout and len(layout) == len(references):
        remarks += _changed_places([patches[choices.index(n)] for n in range(len(layout))], layout)
    return replace(located, patches=tuple(patches), remarks=tuple(remarks))


def _changed_places(patches: list[Patch], standard: Layout) -> list[Cause]:
    from scipy.optimize import linear_sum_assignment

    if (seen := layout_of(patches)) is None:
        return []
    ours, theirs = (np.c_[np.log(each[:, :2]), each[:, 2]] for each in np.array([seen, standard]))
    misfits = abs(ours[:, None] - theirs).sum(axis=2)
    own, best = linear_sum_assignment(misfits)
    gains = misfits[own, own] - misfits[own, best]
    moved = np.flatnonzero(gains > _CHANGED_PLACES)
    return [Why.CHANGED_PLACES(names=[patches[n].name for n in moved])] * (len(moved) > 1)
