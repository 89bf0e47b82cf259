"""Interference filters pass bluer light towards the corners. Undo that with the slope."""

from collections.abc import Sequence
from functools import partial

import numba
import numpy as np
from numpy.typing import NDArray

from calibration.arrays import Floats, Pixels
from calibration.errors import DataError
from calibration.pixels.row_blocks import for_row_blocks

Stack = Pixels | NDArray[np.int16]
_NEIGHBOURS = 5


def slope_matrix(centres_nm: Floats) -> Floats:
    """From responses to their slope per nm: that of a polynomial through the nearest bands."""
    count = len(centres_nm)
    matrix = np.zeros((count, count))
    for band, centre_nm in enumerate(centres_nm):
        # Symmetric where possible: a one-sided polynomial of high order amplifies noise.
        reach = max(1, min(_NEIGHBOURS // 2, band, count - 1 - band))
        near = slice(max(0, band - reach), band + reach + 1)
        if len(centres_nm[near]) > 1:
            matrix[band, near] = np.linalg.inv(
                np.vander(centres_nm[near] - centre_nm, increasing=True)
            )[1]
    return matrix


def _off_axis_terms(shape: tuple[int, ...]) -> tuple[Floats, Floats]:
    """One term per row and one per column. Their sum is 0 in the centre and 1 in the corners."""
    y, x = (np.arange(size) - (size - 1) / 2 for size in shape[-2:])
    return y**2 / (y[0] ** 2 + x[0] ** 2), x**2 / (y[0] ** 2 + x[0] ** 2)


def off_axis(shape: tuple[int, ...]) -> Floats:
    by_row, by_column = _off_axis_terms(shape)
    return by_row[:, None] + by_column


def fit_corner_shift_nm(
    near: Floats, near_off_axis: float, far: Floats, far_off_axis: float, centres_nm: Floats
) -> float:
    """From the responses of one coloured tile near the centre and near a corner."""
    if far_off_axis - near_off_axis < 0.25:
        raise DataError(
            "The tile is too near its first place. Push it right into a corner of the picture."
        )
    slope = slope_matrix(centres_nm) @ (near + far) / 2
    # The two places differ in brightness, and in whether the glaze mirrors the camera's port.
    terms = np.c_[slope * (far_off_axis - near_off_axis), near, np.ones(len(near))]
    return float(np.linalg.lstsq(terms, far - near)[0][0])


@numba.njit(nogil=True, cache=True, fastmath=True)
def _undo(
    bands: Stack,
    step: np.float32,
    targets: NDArray[np.intp],
    slopes: Pixels,
    offsets: Pixels,
    by_row: Pixels,
    by_column: Pixels,
    out: Pixels,
    start: int,
    stop: int,
) -> None:
    count, _, width = bands.shape
    change = np.empty((count, width), np.float32)
    for y in range(start, stop):
        for band in targets:
            change[band] = 0
            for other in range(count):
                weight = slopes[band, other]
                if weight != 0:
                    for x in range(width):
                        change[band, x] += weight * np.float32(bands[other, y, x])
        for band in targets:
            offset = offsets[band]
            for x in range(width):
                shifted = (by_row[y] + by_column[x]) * change[band, x]
                change[band, x] = step * (np.float32(bands[band, y, x]) - shifted) + offset
            # Through `change`, because a loop whose arrays may overlap does not vectorise.
            for x in range(width):
                out[band, y, x] = change[band, x]


def undo_passband_shift(
    bands: Stack,
    centres_nm: Floats,
    corner_shift_nm: float,
    out: Pixels,
    *,
    step: float = 1.0,
    offsets: Floats | float = 0.0,
    changed: Sequence[int] | None = None,
) -> None:
    """`bands` are multiples of `step`, and may be `out` itself. `offsets` are added on the way.

    With `changed`, `out` is up to date but for what depends on those bands.
    """
    slopes = (corner_shift_nm * slope_matrix(centres_nm)).astype(np.float32)
    depends = (slopes != 0) | np.eye(len(slopes), dtype=bool)
    targets = np.flatnonzero((depends if changed is None else depends[:, changed]).any(axis=1))
    by_row, by_column = (term.astype(np.float32) for term in _off_axis_terms(bands.shape))
    added = np.full(len(slopes), offsets, np.float32)
    work = partial(_undo, bands, np.float32(step), targets, slopes, added, by_row, by_column, out)
    for_row_blocks(bands.shape[1], work)
