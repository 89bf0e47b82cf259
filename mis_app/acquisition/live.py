"""Sweep without stopping."""

from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass

import cv2
import numpy as np

from calibration.corrections.bands import BandReading
from mis_app.acquisition.instrument import Instrument
from mis_app.acquisition.sweep import BandStack, band_shots, dark_shots
from mis_app.records.calibration import Corrections
from mis_app.records.causes import Cause
from mis_app.records.frame import Frame
from mis_app.records.spectral_image import SpectralImage

_SWEEPS_BETWEEN_DARKS = 10
_MOST_FRAMES_UNSHOWN = 4
_STEP = 2.0**-13
"""Of reflectance: less than a pixel's noise, and 16 bits of it reach 400 %."""


@dataclass(frozen=True, eq=False)
class LiveBand:
    band: int
    image: SpectralImage | None
    """None until every band has landed, and while catching up. The next one reuses its memory."""
    settling: bool
    """The bands in hand may not all show the same scene."""
    problem: Cause | None


class _LiveStack(BandStack):
    """Also keeps each band from before the passband shift was undone, in half the memory."""

    def __init__(self, corrections: Corrections) -> None:
        super().__init__(corrections)
        self._steps = np.zeros(self.bands.shape, np.int16)
        self.unshown: list[int] = []

    def read(self, band: int, frame: Frame, *, keep: bool) -> BandReading:
        reading = super().read(band, frame, keep=keep)
        pixels = self.bands[band]
        cv2.addWeighted(pixels, 1 / _STEP, pixels, 0, 0, self._steps[band], cv2.CV_16S)
        self.unshown.append(band)
        return reading

    def image(self) -> SpectralImage:
        """More frames may come."""
        changed, self.unshown = self.unshown, []
        return self._image_from(self._steps, _STEP, changed)


def sweep_live(
    instrument: Instrument, corrections: Corrections, while_waiting: Callable[[], None]
) -> Generator[LiveBand]:
    booth, exposures_s = instrument.booth, corrections.exposures_s
    shots = dark_shots(booth, exposures_s) + band_shots(booth, exposures_s) * _SWEEPS_BETWEEN_DARKS
    stack = _LiveStack(corrections)
    count = len(booth.bands)
    # As in a single sweep, the first band must come round again before anything is certain.
    frames_to_settle = count + 1
    while True:
        with closing(instrument.capture(shots, while_waiting)) as captured:
            for frame in captured:
                if frame.band is None:
                    stack.add_dark(frame)
                    continue
                before = stack.readings.get(frame.band)
                reading = stack.read(frame.band, frame, keep=True)
                changed = before is not None and stack.movement(before, reading).changed
                # Settled once every band in hand matches the frame that it replaced.
                frames_to_settle = max(frames_to_settle - 1, count if changed else 0)
                image = problem = None
                behind = frame.more_waiting and len(stack.unshown) < _MOST_FRAMES_UNSHOWN
                if len(stack.readings) == count and not behind:
                    problem = stack.distrust(stack.readings.values(), booth.limits)
                    image = stack.image()
                yield LiveBand(frame.band, image, frames_to_settle > 0, problem)
                if problem and frames_to_settle == 0:
                    # A wheel that has lost its place stays lost until it is homed.
                    instrument.distrust_wheels()
                    frames_to_settle = count
                    break
