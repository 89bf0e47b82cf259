"""Give every pixel a colour, and find each colour's core, where no neighbour has blurred in."""

from functools import partial

import cv2
import numba
import numpy as np
from numpy.typing import ArrayLike, NDArray

from calibration.arrays import Floats, Mask, Pixels
from calibration.pixels.row_blocks import for_row_blocks
from calibration.segmentation.palette import Indices, distances, usual_reach
from calibration.segmentation.tones import ToneImage

Bytes = NDArray[np.uint8]
NO_COLOUR = 255
_SQUARE = np.ones((3, 3), np.uint8)
_REACH_PX = 3
# In tones: a hairline's colour changes with its width and with the blur, along its length.
_HAIRLINE_REACH = 25.0
_DEPTH_STEPS_PER_PX = 4
# A thin shape keeps at least this share of its pixels, the deepest ones.
_LEAST_CORE_SHARE = 0.2
# Fewer would favour the crests or the troughs of the weave, and more would take in more blur.
_FLATTEST_SHARE, _LEAST_FLAT_PIXELS = 0.3, 200


def label_pixels(
    image: ToneImage,
    samples: Floats,
    centres: Floats,
    colour_of_centre: Indices,
    hairlines: ArrayLike = (),
) -> tuple[Bytes, Mask]:
    """Each pixel's colour or `NO_COLOUR`, and which pixels are too far from it to be that dye."""
    limits = usual_reach(samples, centres).astype(np.float32)
    is_hairline = (distances(centres, np.reshape(hairlines, (-1, 3))) < 1).any(axis=1)
    limits[is_hairline] = _HAIRLINE_REACH
    narrow = np.ascontiguousarray(centres, np.float32)
    closest, strays = np.empty(image.wanted.shape, np.uint8), np.empty_like(image.wanted)
    for_row_blocks(len(closest), partial(_closest, image.tones, narrow, limits, closest, strays))
    unsure = _on_edge(closest)
    # A hairline is all edge, and would be given to its neighbours.
    for index in np.flatnonzero(is_hairline):
        unsure &= closest != index
    solid = np.where(unsure | strays, np.uint8(NO_COLOUR), closest)
    for_row_blocks(len(closest), partial(_settle_edges, image.tones, narrow, solid, closest))
    table = np.full(256, NO_COLOUR, np.uint8)
    table[: len(centres)] = colour_of_centre % 256
    return np.where(image.wanted, cv2.LUT(closest, table), np.uint8(NO_COLOUR)), strays


def _on_edge(colours: Bytes) -> Mask:
    return np.asarray(cv2.morphologyEx(colours, cv2.MORPH_GRADIENT, _SQUARE) > 0)


def find_cores(colours: Bytes, strays: Mask, margin_px: float) -> tuple[Bytes, Floats, Floats]:
    """Colours with their edges eroded. Then for each (256,), in pixels: the margin that it could
    afford, and how deep the middling pixel of its core lies."""
    inner = ~(_on_edge(colours) | strays)
    # Pixels on an edge have their centres half a pixel from it.
    depth_px = cv2.distanceTransform(inner.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5)
    depths = cv2.convertScaleAbs(np.minimum(depth_px, 60), alpha=_DEPTH_STEPS_PER_PX)
    counts = cv2.calcHist([colours, depths], [0, 1], None, [256, 256], [0, 256, 0, 256])
    counts[:, 0] = 0
    at_least = np.cumsum(counts[:, ::-1], axis=1)[:, ::-1]
    affordable = (at_least > _LEAST_CORE_SHARE * at_least[:, :1]).sum(axis=1) - 1
    least = np.clip(affordable, 1, np.clip(round((margin_px - 0.5) * _DEPTH_STEPS_PER_PX), 1, 240))
    deep = np.greater_equal(depths, cv2.LUT(colours, least.astype(np.uint8)))
    middling = (at_least > np.take_along_axis(at_least, least[:, None], 1) / 2).sum(axis=1) - 1
    margins_px, depths_px = np.array([least, middling]) / _DEPTH_STEPS_PER_PX + 0.5
    return np.where(deep, colours, np.uint8(NO_COLOUR)), margins_px, depths_px


def keep_flattest(image: ToneImage, cores: Bytes, colour: int) -> None:
    """Narrow a thin colour's core to the floor of its profile, which depth alone cannot find."""
    places, flat = np.flatnonzero(cores == colour), image.tones.reshape(3, -1)
    width, own = cores.shape[1], flat[:, places]
    around = [flat.take(places + step, axis=1, mode="clip") for step in (-1, 1, -width, width)]
    steps = np.linalg.norm(np.array(around) - own, axis=1).max(axis=0)
    order = np.argsort(steps, kind="stable")
    kept = max(_LEAST_FLAT_PIXELS, round(_FLATTEST_SHARE * len(places)))
    cores.flat[places[order[kept:]]] = NO_COLOUR


@numba.njit(nogil=True, cache=True, fastmath=True, forceinline=True)
def _squared(tones: Pixels, row: int, column: int, centres: Pixels, index: int) -> float:
    return float(
        (tones[0, row, column] - centres[index, 0]) ** 2
        + (tones[1, row, column] - centres[index, 1]) ** 2
        + (tones[2, row, column] - centres[index, 2]) ** 2
    )


@numba.njit(nogil=True, cache=True, fastmath=True)
def _closest(
    tones: Pixels, centres: Pixels, limits: Pixels, closest: Bytes, strays: Mask, top: int, end: int
) -> None:
    least = np.empty(closest.shape[1], np.float32)
    for row in range(top, end):
        least[:] = 1e30
        chosen = closest[row]
        for index in range(len(centres)):
            for column in range(len(least)):
                squared = np.float32(_squared(tones, row, column, centres, index))
                chosen[column] = index if squared < least[column] else chosen[column]
                least[column] = min(squared, least[column])
        for column in range(len(least)):
            strays[row, column] = least[column] > limits[chosen[column]] ** 2


@numba.njit(nogil=True, cache=True, fastmath=True)
def _settle_edges(
    tones: Pixels, centres: Pixels, solid: Bytes, closest: Bytes, top: int, end: int
) -> None:
    """A blur of two colours can look like a third, so an edge chooses among its neighbours."""
    height, width = solid.shape
    for row in range(top, end):
        for column in range(width):
            if solid[row, column] != NO_COLOUR:
                continue
            least, tried = 1e30, NO_COLOUR
            for y in range(max(row - _REACH_PX, 0), min(row + _REACH_PX + 1, height)):
                for x in range(max(column - _REACH_PX, 0), min(column + _REACH_PX + 1, width)):
                    if solid[y, x] != NO_COLOUR and solid[y, x] != tried:
                        tried = solid[y, x]
                        squared = _squared(tones, row, column, centres, tried)
                        if squared < least:
                            least, closest[row, column] = squared, tried
