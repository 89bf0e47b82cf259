"""What its neighbours have blurred into the core of a fine line.

The blur is read from the line itself, band by band, so it includes the focus on this sample and
the registration's interpolation. The profile across the line is matched to a bar under a Gaussian
blur or, out of focus, a disc. A lens with longer tails than those is corrected too little.
"""

import numpy as np
from numpy.typing import ArrayLike

from calibration.arrays import Floats, Mask, Pixels
from calibration.segmentation.palette import Indices

_REACHES_PX = 5, 7, 10, 14, 20, 28, 40, 56
# In half widths: further out, the next shape may begin.
_REACH = 1.67
_MOST_OFFSETS = 10
# The fit reads along rows and columns only, where whole pixels are equal steps.
_AXES = 2
_MOST_PIXELS, _ROUGH_PIXELS = 6000, 300
# A smaller step than this, as a share of the line's own light, may be its weave.
_WEAVE = 0.1
# Misfits that differ by less are not told apart, so the tint does not jump with noise.
_MISFIT = 5e-6
# How far one band's bar may differ from the others', as a share of its width.
_WIDTH_SPREAD = 0.01
_SHARPEST_PX = 0.5
# A dot takes in about this many times as much as a line that is as wide.
_DOT_OVER_LINE = 2.0


def neighbours_tint(responses: Pixels, rows: slice, columns: slice, core: Mask) -> Floats:
    """The part (bands,) of the core's mean that is not its own. Takes what `Region.mask` gives."""
    half_px = half_width_px(responses, rows, columns, core, _AXES)
    reach_px = max(_REACHES_PX[0], round(_REACH * half_px))
    offsets_px = np.linspace(0, reach_px, 1 + min(reach_px, _MOST_OFFSETS)).round().astype(np.intp)
    profile = _profile(responses, _some(rows, columns, core, _MOST_PIXELS), offsets_px, _AXES)
    rises = profile[:, 1:] - profile[:, :1]
    # The foot of the profile says most about what reaches the middle.
    weights = 3.0 ** (2 - 3 * offsets_px[1:-1] / max(half_px, 3)) * (5 / len(rises.T)) ** 0.5
    half_widths_px = half_px * np.geomspace(0.4, 1.3, 120)
    gaussians, discs = (_blurred_bars(half_widths_px, offsets_px, *e) for e in _lenses(half_px))
    (misfit, tints_per_rise), (misfit_with_discs, with_discs) = (
        _fit(rises, weights, half_widths_px, bars)
        for bars in (gaussians, np.concatenate([gaussians, discs], axis=1))
    )
    # A weave can mimic the flat floor that a disc leaves, so discs must fit clearly better.
    if misfit_with_discs < misfit / 2:
        tints_per_rise = with_discs
    own, rise = profile[:, 0].clip(0), rises[:, -1]
    roundness = _roundness(responses, _some(rows, columns, core, _ROUGH_PIXELS), 1.3 * half_px)
    tint = _borrowed(tints_per_rise, own, rise) * rise * (1 + (_DOT_OVER_LINE - 1) * roundness)
    return np.asarray(np.minimum(tint, own))


def _some(rows: slice, columns: slice, core: Mask, most: int) -> Indices:
    """(2, pixels): rows and columns in the image."""
    places = np.flatnonzero(core)
    y, x = np.divmod(places[:: 1 + len(places) // most], core.shape[1])
    return np.array([y + rows.start, x + columns.start])


def _roundness(responses: Pixels, pixels: Indices, reach_px: float) -> float:
    """1 for dots, which end in every direction, and 0 for lines."""
    changes = np.diff(_around(responses, pixels, (0, reach_px), 8), axis=2)[:, :, 0]
    outwards = np.tensordot(changes.mean(axis=(1, 2)), changes, 1)
    least, most = outwards.min(axis=0).mean(), outwards.max(axis=0).mean()
    return float(np.clip(least / most, 0, 1)) if most > 0 else 0.0


def _borrowed(tints_per_rise: Floats, own: Floats, rise: Floats) -> Floats:
    """Where the line hardly shows, its profile is the weave's, so the next bands speak for it."""
    clear = rise**4 / (rise**4 + (_WEAVE * own) ** 4 + 1e-20)
    bands = np.arange(len(own))
    near = clear / (1 + (16 * (bands[:, None] - bands) / len(own)) ** 2)
    return np.asarray(
        clear * tints_per_rise + (1 - clear) * (near @ tints_per_rise) / (near.sum(axis=1) + 0.01)
    )


def half_width_px(
    responses: Pixels, rows: slice, columns: slice, core: Mask, directions: int = 4
) -> float:
    """Where the profile across the line has half its height."""
    pixels = _some(rows, columns, core, _ROUGH_PIXELS)
    for reach_px in _REACHES_PX:
        offsets_px = np.arange(reach_px + 1)
        profile = _profile(responses, pixels, offsets_px, directions)
        heights = np.maximum.accumulate(np.abs(profile - profile[:, :1]).sum(axis=0))
        half_px = float(np.interp(heights[-1] / 2, heights, offsets_px))
        if heights[-1] > _WEAVE * profile[:, 0].sum() and _REACH * half_px < reach_px:
            break
    return max(half_px, 1.0)


def _profile(responses: Pixels, pixels: Indices, offsets_px: Indices, directions: int) -> Floats:
    """(bands, offsets): the mean that far from each pixel, in its steepest direction."""
    profiles = _around(responses, pixels, offsets_px, directions)
    steepest = np.abs(profiles - profiles[:, :, :1]).sum(axis=(0, 2)).argmax(axis=0)
    chosen = np.take_along_axis(profiles, steepest[None, None, None], axis=1)[:, 0]
    return np.asarray(chosen.mean(axis=2, dtype=float))


def _around(responses: Pixels, pixels: Indices, offsets_px: ArrayLike, directions: int) -> Pixels:
    """(bands, directions, offsets, pixels), each the mean of both sides."""
    (y, x), (_, height, width) = pixels, responses.shape
    angles = np.pi * np.arange(2 * directions).reshape(2, directions, 1, 1) / directions
    steps = np.array([np.sin(angles), np.cos(angles)]) * np.reshape(offsets_px, (-1, 1))
    down, across = np.rint(steps).astype(np.intp)
    sides = responses[:, (y + down).clip(0, height - 1), (x + across).clip(0, width - 1)]
    return np.asarray(sides.mean(axis=1))


def _lenses(half_px: float) -> list[tuple[Floats, Floats]]:
    """Gaussian deviations, alone and with a disc's radius. A Gaussian overstates a disc's tail."""
    blurs_px = np.geomspace(max(0.1 * half_px, _SHARPEST_PX), 1.2 * half_px, 100)
    softening, radii = np.meshgrid((0.13, 0.2), np.arange(0.4, 1.0, 0.02))
    return [(blurs_px, np.zeros(1)), (half_px * softening.ravel(), half_px * radii.ravel())]


def _blurred_bars(
    half_widths_px: Floats, offsets_px: Indices, blurs_px: Floats, radii_px: Floats
) -> Floats:
    """(widths, lenses, offsets): the share of its neighbours, from a bar's middle outwards."""
    from scipy.special import ndtr

    # The disc in strips (Chebyshev-Gauss quadrature).
    count = 9 if radii_px.any() else 1
    angles = np.pi * np.arange(1, count + 1) / (count + 1)
    x_px = offsets_px[:, None] + radii_px[:, None, None] * np.cos(angles)
    half_px, blur_px = half_widths_px[:, None, None, None], blurs_px[:, None, None]
    strips = ndtr((x_px - half_px) / blur_px) + ndtr((-x_px - half_px) / blur_px)
    return np.asarray(strips @ np.sin(angles) ** 2 * 2 / (count + 1))


def _fit(
    rises: Floats, weights: Floats, half_widths_px: Floats, outside: Floats
) -> tuple[float, Floats]:
    """The least misfit of these bars, and each band's tint over its last rise."""
    bar_rises = outside[..., 1:] - outside[..., :1]
    shapes, seen = weights * _shape(bar_rises), weights * _shape(rises)
    misfits = (shapes**2).sum(axis=2) - 2 * np.tensordot(seen, shapes, (1, 2))
    misfits += (seen**2).sum(axis=1)[:, None, None]
    # A bar that is lost in its blur looks like any other, so the sharp bands tell its width.
    contrast = rises[:, -1] ** 2
    by_width = contrast @ misfits.min(axis=2) / max(contrast.sum(), 1e-12)
    logs = np.log(half_widths_px)
    spreads = (logs - _likelihoods(by_width) @ logs) / _WIDTH_SPREAD
    misfits += (_MISFIT + misfits.min(axis=(1, 2), keepdims=True)) * spreads[:, None] ** 2 / 2
    likelihoods = _likelihoods(misfits.reshape(len(rises), -1))
    tint_per_rise = (outside[..., 0] / bar_rises[..., -1]).ravel()
    return float(by_width.min()), likelihoods @ tint_per_rise


def _likelihoods(misfits: Floats) -> Floats:
    likely = np.exp((misfits.min(axis=-1, keepdims=True) - misfits) / _MISFIT)
    return np.asarray(likely / likely.sum(axis=-1, keepdims=True))


def _shape(rises: Floats) -> Floats:
    """The same whatever the contrast. Roots give the small rises at the foot their due."""
    last = rises[..., -1:]
    shares = np.divide(rises[..., :-1], last, out=np.zeros_like(rises[..., :-1]), where=last != 0)
    return np.asarray(np.sqrt(shares.clip(0, 1)))
