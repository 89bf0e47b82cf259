"""The corrections that need no white: dark, curve, hot pixels and the estimate of flare."""

from dataclasses import dataclass

import cv2
import numpy as np

from calibration.arrays import Counts, Mask, Pixels
from calibration.corrections.blocks import block_means
from calibration.corrections.darks import Darks, mend_hot_pixels
from calibration.corrections.flare import Flare
from calibration.corrections.linearity import Linearity, linearise
from calibration.pixels.mapped import put_away

CLIP_LEVEL = 0.98
"""Of full scale. Some sensors saturate just below their highest count."""


@dataclass(frozen=True, eq=False)
class Light:
    """One frame, proportional to light. Its pixels last until the radiometer reads the next."""

    pixels: Pixels
    """Flare included."""
    flare: Pixels
    blocks: Pixels
    """Block means, with the flare taken off."""
    clipped: Mask | None


class Radiometer:
    def __init__(self, darks: Darks, linearity: Linearity, flare: Flare, full_scale: int) -> None:
        self.darks, self.full_scale = darks, full_scale
        self._linearity, self.flare = linearity, flare
        # Reused: touching fresh memory would cost as much as the arithmetic.
        self._pixels = np.empty_like(darks.offset)
        self._flare_pixels = np.empty_like(darks.offset)

    def read(self, band: int, counts: Counts, exposure_s: float, dark_drift_counts: float) -> Light:
        pixels, darks = self._pixels, self.darks
        linearise(
            counts, exposure_s, darks, dark_drift_counts, self._linearity, self.full_scale, pixels
        )
        put_away(darks.offset)
        put_away(darks.counts_per_s)
        mend_hot_pixels(pixels, darks.hot_pixels)
        clipped = counts >= np.uint16(CLIP_LEVEL * self.full_scale)
        clipped.flat[darks.hot_pixels] = False
        blocks = block_means(pixels)
        flare = self.flare.of(blocks, band)
        cv2.resize(flare, pixels.shape[::-1], dst=self._flare_pixels)
        return Light(pixels, self._flare_pixels, blocks - flare, clipped if clipped.any() else None)
