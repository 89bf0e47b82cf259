"""A colour space for telling dyes apart, in which weave and folds move a colour very little.

Shade scales L* + 16, a* and b* alike, so a* and b* are divided by it and lightness counts for
less than half. One unit is about one ΔE*ab of chroma or hue in a light colour.
"""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from calibration.arrays import Floats, Mask, Pixels
from calibration.errors import DataError
from calibration.pixels.shrinking import reduced

# Six pixels to a line of half a millimetre.
_WORKING_PX_PER_MM = 11.5
_SAMPLES = 40_000
LINE_REACH_PX = 5
# A little blur moves a dark tone far, so the middle of a dark line is less flat.
_LINE_FLATNESS, _DARK_LINE_FLATNESS = 0.15, 0.3
# L* + 16 would be exact; the rest keeps noise in the blacks small.
_PEDESTAL = 28.0
_LIGHTNESS_SCALE, _CHROMA_SCALE = 7.2, 90.0


def to_tones(lab: Pixels) -> Pixels:
    """(3, ...) from L*a*b* (..., 3)."""
    tones = np.array(np.moveaxis(lab, -1, 0), np.float32, order="C")
    level = np.maximum(tones[0] + _PEDESTAL, 10)
    tones[0] = _LIGHTNESS_SCALE * np.sqrt(level)
    tones[1:] *= _CHROMA_SCALE / level
    return tones


def tones_to_lab(tones: Floats) -> Floats:
    """(n, 3) from (n, 3)."""
    level = (tones[:, :1] / _LIGHTNESS_SCALE) ** 2
    return np.hstack([level - _PEDESTAL, tones[:, 1:] * level / _CHROMA_SCALE])


@dataclass(frozen=True)
class ToneImage:
    """An image in tones, no finer than the work needs."""

    tones: Pixels  # (3, height, width)
    wanted: Mask
    factor: int  # pixels of the full image to one of these
    px_per_mm: float
    full_shape: tuple[int, int]

    @classmethod
    def of(cls, lab: Pixels, px_per_mm: float, mask: Mask | None) -> "ToneImage":
        height, width = lab.shape[:2]
        if not 0 < px_per_mm < np.inf:
            raise DataError("The image's scale in pixels per millimetre must be above zero.")
        if min(height, width) < 8 or (mask is not None and mask.shape != (height, width)):
            raise DataError("The region is too small, or its mask was made for another image.")
        factor = max(1, min(int(px_per_mm / _WORKING_PX_PER_MM), min(height, width) // 8))
        size = (width // factor, height // factor)
        small = np.array(reduced(lab, factor), np.float32)
        wanted = cv2.inRange(small, np.full(3, -1e4), np.full(3, 1e4)) > 0
        if not wanted.all():
            small[~wanted] = 0
        if mask is not None:
            wanted &= mask[factor // 2 :: factor, factor // 2 :: factor][: size[1], : size[0]]
        return cls(to_tones(small), wanted, factor, px_per_mm / factor, (height, width))

    @cached_property
    def places(self) -> NDArray[np.intp]:
        """The flat indices of the pixels that stand for all."""
        usable = cv2.erode(self.wanted.view(np.uint8), np.ones((3, 3), np.uint8))
        usable[[0, -1]] = usable[:, [0, -1]] = 0
        places = np.flatnonzero(usable)
        if len(places) < 36:
            raise DataError("The region holds too few pixels to tell colours apart. Enlarge it.")
        if len(places) > _SAMPLES:
            # At random, since a regular step could miss a regular stripe.
            places = places[np.sort(np.random.default_rng(0).integers(len(places), size=_SAMPLES))]
        return places

    def even_samples(self) -> tuple[Floats, float]:
        """Tones (n, 3) of pixels that lie on no edge, and how much texture and noise move them."""
        places, width, flat = self.places, self.tones.shape[2], self.tones.reshape(3, -1)
        middle = flat.take(places, axis=1)
        steps = np.array([1, width, width + 1, width - 1])
        around = np.array(
            [[flat.take(places + s, axis=1) for s in (step, -step)] for step in steps]
        )
        by_direction = np.sqrt(((around - middle) ** 2).sum(axis=2).max(axis=1))
        # Along an edge only texture and noise remain, even where the print is nearly all edges.
        usual = 2 * float(np.median(by_direction.min(axis=0)))
        roughness = by_direction[:2].max(axis=0)
        even = roughness <= max(2.5 * usual, 1.0, np.quantile(roughness, 0.25))
        # The middle of a fine line is never flat, but it is flat beside the steps on both sides.
        for step in (LINE_REACH_PX, LINE_REACH_PX * width):
            sides = np.array([flat.take(places + s, axis=1, mode="clip") for s in (step, -step)])
            dark = middle[0] < sides[:, 0].min(axis=0)
            flatness = np.where(dark, _DARK_LINE_FLATNESS, _LINE_FLATNESS)
            even |= roughness < flatness * np.linalg.norm(sides - middle, axis=1).min(axis=0)
        return ((around[:2].sum(axis=(0, 1)) + middle) / 5).T[even].astype(np.float64), usual

    def enlarged(self, small: np.ndarray, outside: int) -> np.ndarray:
        """A map at the full image's size; `outside` fills the odd last rows and columns."""
        zoom = self.factor
        large = cv2.resize(small, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_NEAREST)
        below, right = np.subtract(self.full_shape, large.shape).tolist()
        return cv2.copyMakeBorder(large, 0, below, 0, right, cv2.BORDER_CONSTANT, value=outside)
