"""The field at a few pixels to the millimetre, and where it shows the booth's bare floor."""

import cv2
import numpy as np

from calibration.arrays import Floats, Mask, Pixels
from calibration.pixels.thumbnail import thumbnail
from mis_app.records.spectral_image import SpectralImage

NEUTRAL_SPAN = 0.25
_PX_PER_MM = 3.0
_CHANNELS = 4
# Tones are logarithms, so that a step counts alike in lights and darks.
PEDESTAL = 0.01
# About 2.5 L* on a dark floor, for dust and wear. To refuse a sample is the safer mistake.
_WORN = 0.15
_ALIKE = 0.05
_SMOOTH = 0.001
_DARK = 0.15


def reduction(image: SpectralImage) -> int:
    return max(1, min(round(image.rough_px_per_mm / _PX_PER_MM), *image.shape))


def tones_of(bands: Pixels, factor: int) -> Pixels:
    """Rows x columns x a few channels."""
    small = thumbnail(bands, factor, _CHANNELS)
    return np.asarray(np.log(np.maximum(small, 0) + np.float32(PEDESTAL)), np.float32)


def light_of(tones: Pixels | Floats) -> Pixels:
    return np.asarray(np.exp(tones) - PEDESTAL, np.float32)


def floor_picture(empty_booth: SpectralImage) -> Pixels:
    """What the setup keeps."""
    return tones_of(empty_booth.bands, reduction(empty_booth))


def is_neutral(tone: Pixels | Floats) -> bool:
    return bool(tone.max() - tone.min() < NEUTRAL_SPAN)


class Surface:
    def __init__(self, tones: Pixels) -> None:
        self.tones: Pixels = np.asarray(cv2.GaussianBlur(tones, (0, 0), 1.5), np.float32).reshape(
            tones.shape
        )
        detail, middle = tones - self.tones, tones.shape[2] // 2
        # Weave moves all bands together. Noise moves each by itself.
        self._texture = detail[..., middle - 1] * detail[..., middle]

    def look(self, near: tuple[slice, slice], inside: Mask) -> tuple[Floats, float]:
        """The mean tone and the roughness of these pixels."""
        tone = np.array(cv2.mean(self.tones[near], inside.view(np.uint8))[: self.tones.shape[2]])
        texture = self._texture[near][inside]
        # Dust and scratches are few, and differ from one day to the next.
        most = np.quantile(abs(texture[:: len(texture) // 4000 + 1]), 0.9)
        return tone, float(np.sqrt(max(0, texture.clip(-most, most).mean())))


class Floor:
    """Known from the setup's picture, or marked in a file. Else it is dark, neutral and smooth."""

    def __init__(self, image: SpectralImage, seen: Surface) -> None:
        self._seen, self._empty = seen, None
        self.marked: Mask | None = None
        if image.bare_floor is not None:
            self.marked = (
                cv2.resize(image.bare_floor.astype(np.float32), seen.tones.shape[1::-1]) > 0.5
            )
        if image.floor is not None:
            top, left = (p.start // reduction(image) for p in image.sample_area.slices(image.shape))
            height, width = seen.tones.shape[:2]
            self._empty = Surface(image.floor[top : top + height, left : left + width])

    def shows(self, near: tuple[slice, slice], inside: Mask, *, at_edge: bool) -> bool:
        """An area that is cut off from the field's edge is floor only if it is a mark on it."""
        if self.marked is not None:
            return bool(self.marked[near][inside].mean() > 0.5)
        tone, roughness = self._seen.look(near, inside)
        if self._empty is None:
            return (
                at_edge and is_neutral(tone) and tone.max() < np.log(_DARK) and roughness < _SMOOTH
            )
        bare_tone, bare_roughness = self._empty.look(near, inside)
        distance = float(abs(tone - bare_tone).max())
        if not at_edge:
            usual = np.median(self._empty.tones[::8, ::8], axis=(0, 1))
            return distance < _ALIKE < float(abs(bare_tone - usual).max())
        smoother, rougher = sorted([roughness, bare_roughness])
        return distance < _WORN and rougher < 2 * smoother + _SMOOTH

    def tones(self, known: Mask) -> Pixels | None:
        """What the floor looks like, given some pixels that are known to show it, or none."""
        if self._empty is not None:
            return self._empty.tones
        seen = self._seen.tones
        rim = np.concatenate([seen[0], seen[-1], seen[:, 0], seen[:, -1]])
        tone = np.median(seen[known] if known.any() else rim, axis=0)
        return np.asarray(tone) if is_neutral(tone) and tone.max() < np.log(_DARK) else None

    def unchanged(self) -> Mask | None:
        """The pixels that are as light as in the empty booth."""
        if self._empty is None:
            return None
        return np.asarray(abs(self._seen.tones - self._empty.tones).max(axis=2) < _WORN)
