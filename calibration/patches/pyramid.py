"""The image at a few small sizes, as log colour, so that dark and light edges count alike."""

from dataclasses import dataclass

import cv2
import numpy as np

from calibration.arrays import Floats, Pixels
from calibration.pixels.thumbnail import thumbnail

# Leaves a dozen pixels to each of 1,300 swatches.
_WORKING_SIDE_PX = 540
_LEAST_SIDE_PX = 450
_LEVELS = 4
_CHANNELS = 4
# Added before the logarithm, as a share of the channel's mean, so that noise in blacks stays small.
_PEDESTAL = 0.15


@dataclass(frozen=True)
class Level:
    log_colour: Pixels  # (height, width, channels)
    step_px: float  # the width of one of its pixels in the full image

    def to_image(self, points: Floats) -> Floats:
        return (points + 0.5) * self.step_px - 0.5

    def sample(self, points_px: Floats) -> Pixels:
        """Colours (n, m, channels) at points (n, m, 2) of the full image."""
        where = ((points_px + 0.5) / self.step_px - 0.5).astype(np.float32)
        colours = cv2.remap(
            self.log_colour,
            where[..., 0],
            where[..., 1],
            cv2.INTER_LINEAR,
            None,
            cv2.BORDER_REPLICATE,
        )
        return np.atleast_3d(np.asarray(colours, np.float32))


def build_pyramid(bands: Pixels) -> list[Level]:
    """Finest first; each level is half as wide as the one before."""
    factor = max(1, min(max(bands.shape[1:]) // _WORKING_SIDE_PX, min(bands.shape[1:]) // 16))
    small = np.asarray(thumbnail(bands, factor, _CHANNELS))
    small[~((small > 0) & (small < np.inf))] = 0
    step_px = float(factor)
    if max(small.shape) < _LEAST_SIDE_PX:
        small, step_px = _resized(small, 2), step_px / 2
    pedestals = _PEDESTAL * np.array(cv2.mean(small)[: small.shape[2]], np.float32) + 1e-12
    levels = []
    for _ in range(_LEVELS):
        rows = small.reshape(len(small), -1) + np.tile(pedestals, small.shape[1])
        levels.append(Level(np.log(rows, out=rows).reshape(small.shape), step_px))
        # Blurring first keeps a weave from folding into coarse stripes.
        small, step_px = _resized(np.asarray(cv2.blur(small, (3, 3))), 0.5), step_px * 2
    return levels


def _resized(image: Pixels, zoom: float) -> Pixels:
    return np.atleast_3d(np.asarray(cv2.resize(image, None, fx=zoom, fy=zoom), np.float32))
