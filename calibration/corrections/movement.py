"""Whether the sample lay still between two frames of one band."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from calibration.arrays import Floats, Pixels
from calibration.corrections.bands import BandReading, detail_size_px
from calibration.corrections.blocks import block_size_px
from calibration.corrections.white import WhiteBand

MOST_CREEP = 0.0025
"""Of the frame's width: half the thinnest line that is measured, on a field of 100 mm."""
# In blocks. A weave beats against the blocks, and must not count as a change.
_SMOOTHING = 1.5
_WIDE_BLOCKS = 15
_UNSEEN_CHANGE = 0.003
"""Of the light at one place. It is worth about 0.06 CMC(2:1)."""
_LIKE_DETAIL = 0.1
"""RMS, of the mean light. It is more than noise, or than a weave that creeps."""
_MOST_UNMATCHED = 0.25
"""Of the variance of the detail. Cloth stretches, so no one shift matches all of it."""


@dataclass(frozen=True, eq=False)
class Movement:
    creep_px: Floats
    """How far the sample went right and down, against the strip."""
    changed: bool
    """It went too far, or the two frames show different things."""


def movement_between(
    before: BandReading, after: BandReading, white: WhiteBand, light_noise: float
) -> Movement:
    """Fine stripes vanish in the blocks, or make a moiré that moves much further than they do.

    So they are also compared stripe by stripe. That clears a sample that only seems to have gone
    too far, if it lay still without the moiré too.
    """
    first, second = (cv2.GaussianBlur(r.thumbnail, (0, 0), _SMOOTHING) for r in (before, after))
    found = _compare(first, second, before, after, white, light_noise)
    if before.detail is None or after.detail is None:
        return found
    details, size_px = (before.detail, after.detail), detail_size_px(white.flat.shape)
    if _is_too_far(found.creep_px, white):
        reach = _SMOOTHING * block_size_px(white.flat.shape) / size_px
        smooth = (cv2.GaussianBlur(each, (0, 0), reach) for each in details)
        # Stripes come and go at the picture's edge.
        true_first, true_second = (cv2.resize(e, first.shape[::-1])[3:-3, 3:-3] for e in smooth)
        if _compare(true_first, true_second, before, after, white, light_noise).changed:
            return found
    elif found.changed or np.std(after.detail - before.detail) < _LIKE_DETAIL * first.mean():
        return found
    shake_px = after.strip_shift_px - before.strip_shift_px
    if (shift := _matching_shift(*details, shake_px / size_px)) is None:
        return replace(found, changed=True)
    creep_px = shift * size_px - shake_px
    return Movement(creep_px, _is_too_far(creep_px, white))


def _is_too_far(creep_px: Floats, white: WhiteBand) -> bool:
    return bool(np.hypot(*creep_px) > MOST_CREEP * white.flat.shape[1])


def _matching_shift(before: Pixels, after: Pixels, shift: Floats) -> Floats | None:
    """The nearest to this shift that lays one picture on the other, if any does."""
    inner = np.s_[8:-8, 8:-8]
    first, second = (
        np.asarray(cv2.GaussianBlur(e, (0, 0), 1), np.float32) for e in (before, after)
    )
    slopes = np.array([slope[inner].ravel() for slope in np.gradient(first)[::-1]])
    normal = slopes @ slopes.T
    # Nothing shows a shift along stripes, so none is assumed.
    normal += 0.02 * np.trace(normal) * np.eye(2)
    for _ in range(6):
        undo_creep(moved := second.copy(), shift)
        left = (moved - first)[inner].ravel()
        shift = shift - np.linalg.solve(normal, slopes @ left)
    return shift if left.var() < _MOST_UNMATCHED * first[inner].var() else None


def _compare(
    first: cv2.typing.MatLike,
    second: cv2.typing.MatLike,
    before: BandReading,
    after: BandReading,
    white: WhiteBand,
    light_noise: float,
) -> Movement:
    """From smoothed pictures of the two readings, in blocks."""
    # What lies beyond the sample area reaches its margin.
    inner = np.s_[2:-2, 2:-2]
    down, across = (slope[inner] for slope in np.gradient((first + second) / 2))
    level, change = np.maximum(first[inner], 0), (second - first)[inner]
    block_px = block_size_px(white.flat.shape)
    shake = (after.strip_shift_px - before.strip_shift_px) / block_px
    change += shake[0] * across + shake[1] * down
    # A clipped pixel does not follow the lamp, so it seems to change by as much as that did.
    clips = (level > 1) & (before.clipped is not None and after.clipped is not None)
    # The last two terms take up a change in the lamp's evenness.
    tilt = np.linspace(-1, 1, level.shape[1], dtype=np.float32)
    terms = np.array([across, down, level, level * tilt]).reshape(4, -1).astype(float)
    terms[:, clips.ravel()] = 0
    normal = terms @ terms.T + 1e-3 * np.eye(4)
    creep = -np.linalg.solve(normal, terms @ change.ravel())[:2]
    left = change + creep[0] * across + creep[1] * down
    # Cloth stretches, so one shift does not fit all of it.
    edge = cv2.dilate(np.hypot(across, down), np.ones((3, 3), np.uint8))
    anyway = 0.0003 + edge * (0.03 + np.hypot(*creep) / 2)
    anyway += clips * level * 1.5 * abs(after.light / before.light - 1)
    noise = 3 * white.block_noise * np.sqrt(level + 0.01)
    spots = np.abs(left) > anyway + noise + (_UNSEEN_CHANGE + light_noise / 2) * level
    # Room light comes and goes over wide areas, in which the noise averages out.
    widely = anyway + noise / _WIDE_BLOCKS + max(_UNSEEN_CHANGE, light_noise) * level
    wide = (_WIDE_BLOCKS, _WIDE_BLOCKS)
    areas = np.abs(cv2.blur(left, wide)) > cv2.blur(widely, wide)
    creep_px = creep * block_px
    return Movement(creep_px, _is_too_far(creep_px, white) or bool((spots | areas).mean() > 0.001))


def undo_creep(band: Pixels, creep_px: Floats) -> None:
    warp, flags = np.c_[np.eye(2), creep_px], cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    band[:] = cv2.warpAffine(band, warp, band.shape[::-1], None, flags, cv2.BORDER_REPLICATE)
