"""Correct one band's frame, and read the references that the frame carries."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numba
import numpy as np
from numpy.polynomial import Polynomial

from calibration.arrays import Counts, Floats, Mask, Pixels
from calibration.corrections.blocks import block_size_px, despeckled
from calibration.corrections.radiometry import Light, Radiometer
from calibration.corrections.registration import Registration
from calibration.corrections.white import FLAT_STEP, White, strip_outline
from calibration.pixels.mapped import put_away
from calibration.pixels.row_blocks import for_row_blocks
from calibration.pixels.shrinking import reduced

_STILL_FOR_0_1_0_PX = 0.3
_GHOST_SHAKE = 0.04
"""Of a ghost's strength: what the edge of a white one adds if it moves by a tenth of its blur."""
_SPECK_BLOCKS = 3
"""The length of a speck of dust with its blur: 2 mm, on a field of 100 mm."""


def smoothed(values: Floats, centres_nm: Floats, degree: int) -> Floats:
    degree = min(degree, len(centres_nm) // 4)
    if not degree:
        return np.full(len(values), values.mean())
    return np.asarray(Polynomial.fit(centres_nm, values, degree)(centres_nm))


def detail_size_px(shape: tuple[int, ...]) -> int:
    return max(1, block_size_px(shape) // 4)


def strip_range(blocks: Pixels) -> float:
    """From the strip's darkest part to its lightest. Specks of dust do not move its median.

    The strip is only a few blocks wide, so a speck is told by its length. Whatever crosses the
    whole strip counts, even if it is as short.
    """
    lines = blocks.T if len(blocks) > blocks.shape[1] else blocks
    steps = range(-_SPECK_BLOCKS, _SPECK_BLOCKS + 1)
    along = np.median([np.roll(lines, step, axis=1) for step in steps], axis=0)
    kept = despeckled(np.clip(along, lines.min(axis=0), lines.max(axis=0)))
    return float(np.ptp(np.percentile(kept, [3, 97])))


@dataclass(frozen=True, eq=False)
class BandReading:
    """What a frame says about the booth. Levels are relative to the standardisation."""

    band: int
    light: float
    strip_unevenness: float
    strip_growth: float
    strip_stretch: float
    strip_shift_px: Floats
    stray_light: float
    """In the trap, as a fraction of the white board."""
    trap_unevenness: float
    thumbnail: Pixels
    """Block means of the sample area, as fractions of the white board."""
    fill: float
    """The sample area's mean reflectance, as a fraction of the white board's."""
    clipped: Mask | None
    detail: Pixels | None = None
    """Like the thumbnail, but with its flare, and fine enough for stripes to make no moiré."""


@numba.njit(nogil=True, cache=True, fastmath=True, error_model="numpy")
def _flatten(
    pixels: Pixels, flare: Pixels, flat: Counts, veil: np.float32, gain: np.float32
) -> None:
    for y in range(pixels.shape[0]):
        for x in range(pixels.shape[1]):
            pixels[y, x] = (pixels[y, x] - flare[y, x] - veil) * gain / np.float32(flat[y, x])


@dataclass(frozen=True, eq=False)
class BandCorrector:
    radiometer: Radiometer
    white: White
    scale: Floats | None = None
    """The white board's reflectance in each band, from the certified tile."""
    registration: Registration | None = None

    @property
    def follows_shake(self) -> bool:
        return self.registration is not None

    @cached_property
    def _anchors_px(self) -> Floats | None:
        """Where each band sees the strip when the registration holds as it was measured."""
        if self.registration is None or (then_px := self.registration.strip_centres_px) is None:
            return None
        # The strip may have been moved, or marked again, since the setup.
        moved_px = np.median(self.white.fingerprints[:, 1:3] - then_px, axis=0)
        return np.asarray(then_px + moved_px)

    def _shake_px(self, band: int, strip_px: Floats) -> Floats:
        if self._anchors_px is not None:
            return np.asarray(strip_px - self._anchors_px[band])
        # A setup of 0.1.0 kept no anchors. Its lots must recompute as they were stored.
        shake_px = strip_px - self.white.bands[band].strip_outline[:2]
        return np.asarray(shake_px * (np.hypot(*shake_px) > _STILL_FOR_0_1_0_PX))

    def correct(
        self,
        band: int,
        counts: Counts,
        exposure_s: float,
        dark_drift_counts: float,
        out: Pixels | None,
        *,
        with_detail: bool = False,
    ) -> BandReading:
        """With no `out`, the frame is only read."""
        white = self.white.bands[band]
        light = self.radiometer.read(band, counts, exposure_s, dark_drift_counts)
        strip, trap, sample = (
            box.slices(light.blocks.shape)
            for box in (self.white.strip, self.white.trap, self.white.sample_area)
        )
        on_strip = light.blocks[strip] / white.blocks[strip]
        level = max(float(np.median(on_strip)), 1e-6)
        in_trap = light.blocks[trap] - level * white.blocks[trap]
        veil = float(np.median(in_trap))
        # The veil lies on the strip too. Something white over the trap is no veil, hence the cap.
        level -= min(veil / float(np.median(white.blocks[strip])), 0.05 * level)
        board = level * float(white.blocks[sample].mean())
        outline = strip_outline(light, self.white.strip)
        detail = None
        # Before the frame is developed, which changes its pixels.
        if with_detail:
            small = reduced(light.pixels, detail_size_px(light.pixels.shape))
            detail = (small[self.white.sample_area.slices(small.shape)] - veil) / board
        if out is not None:
            self._develop(band, light, level, veil, self._shake_px(band, outline[:2]), out)
        length = white.strip_length_px
        return BandReading(
            band=band,
            light=level * white.exposure_s / exposure_s,
            strip_unevenness=strip_range(on_strip) / level,
            strip_growth=outline[2] / white.strip_outline[2] - 1,
            strip_stretch=float(np.log(outline[3] / length)) if length else 0.0,
            strip_shift_px=outline[:2] - white.strip_outline[:2],
            stray_light=veil / board,
            trap_unevenness=float(np.ptp(np.percentile(in_trap, [2, 98]))) / board,
            thumbnail=(light.blocks[sample] - veil) / board,
            fill=(float(light.blocks[sample].mean()) - veil) / board,
            clipped=light.clipped,
            detail=detail,
        )

    def false_veils(self, readings: Sequence[BandReading], centres_nm: Floats) -> Floats:
        """The reflectance to give back to each band, given the readings of all in their order.

        A ghost shakes from frame to frame. Where its edge lies in the trap, that looks like a veil
        over the whole picture. But a true veil is much the same in neighbouring bands.
        """
        veils = np.array([reading.stray_light for reading in readings])
        most = _GHOST_SHAKE * np.array(self.radiometer.flare.ghosts or 0.0)
        false = np.clip(veils - smoothed(veils, centres_nm, 2), -most, most)
        return np.asarray(false * (1 if self.scale is None else self.scale))

    def _develop(
        self, band: int, light: Light, level: float, veil: float, shake_px: Floats, out: Pixels
    ) -> None:
        flat = self.white.bands[band].flat
        gain = np.float32((1 if self.scale is None else self.scale[band]) / (level * FLAT_STEP))
        for_row_blocks(
            len(out),
            lambda a, b: _flatten(
                light.pixels[a:b], light.flare[a:b], flat[a:b], np.float32(veil), gain
            ),
        )
        put_away(flat)
        if self.registration is None:
            out[:] = light.pixels
        else:
            flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            warp = self.registration.warps[band] + np.c_[np.zeros((2, 2)), shake_px]
            cv2.warpAffine(light.pixels, warp, out.shape[::-1], out, flags, cv2.BORDER_REPLICATE)
