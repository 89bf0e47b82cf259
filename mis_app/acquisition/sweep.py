"""One measurement's frames: plan them, correct each as it lands, and check the whole."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from calibration.arrays import Pixels
from calibration.corrections.bands import BandReading
from calibration.corrections.darks import LitDarkError
from calibration.corrections.movement import Movement, movement_between, undo_creep
from calibration.corrections.passband import Stack, undo_passband_shift
from calibration.errors import DataError
from mis_app.acquisition.engine import Shot, sweep_order
from mis_app.acquisition.instrument import Instrument
from mis_app.errors import RefusedError
from mis_app.progress import Progress
from mis_app.records.booth import Booth, Limits
from mis_app.records.calibration import Corrections
from mis_app.records.causes import Cause, Why
from mis_app.records.frame import Frame
from mis_app.records.spectral_image import SpectralImage

_HARMLESS_CREEP = 0.0005
"""Of the frame's width: a tenth of the thinnest line that is measured, on a field of 100 mm."""
# White is at 82 % of full scale, so this leaves room for a reflectance of over 200 %.
_RETAKE_SHARE = 0.45
_FEWEST_CLIPPED = 1e-4
"""Of the sample area. Fewer are a glint or a new hot pixel, and not worth another frame."""


@dataclass(frozen=True, eq=False)
class Sweep:
    image: SpectralImage
    frames: tuple[Frame, ...]
    readings: tuple[BandReading, ...]
    """Of the frame that each band's pixels come from."""


def dark_shots(booth: Booth, exposures_s: list[float]) -> list[Shot]:
    """One dark, at the exposure that shows a leak best.

    Its level serves every band. The black trap takes up what depends on the exposure.
    """
    return [] if booth.darks.method == "cap" else [Shot(None, max(exposures_s))]


def band_shots(booth: Booth, exposures_s: list[float]) -> list[Shot]:
    return [Shot(band, exposures_s[band]) for band in sweep_order(booth)]


def sweep_shots(booth: Booth, exposures_s: list[float]) -> list[Shot]:
    """The first band is taken again at the end, which shows whether the sample lay still.

    Behind a shutter, the dark hides in the long move from one wheel to the next.
    """
    bands, dark_at = band_shots(booth, exposures_s), 0
    if booth.darks.method == "shutter":
        wheels = [booth.bands[band].wheel for band in sweep_order(booth)]
        dark_at = next((at for at, wheel in enumerate(wheels) if wheel != wheels[0]), 1)
    return [*bands[:dark_at], *dark_shots(booth, exposures_s), *bands[dark_at:], bands[0]]


class BandStack:
    """The latest frame of each band, corrected."""

    def __init__(self, corrections: Corrections) -> None:
        self._corrections = corrections
        shape = corrections.corrector.radiometer.darks.offset.shape
        self.bands: Pixels = np.zeros((len(corrections.centres_nm), *shape), np.float32)
        self.readings: dict[int, BandReading] = {}
        """Of the frames that the pixels come from, oldest first."""
        self._dark_drift_counts: dict[float, float] = {}
        self._first_band: int | None = None

    def add_dark(self, frame: Frame) -> None:
        radiometer = self._corrections.corrector.radiometer
        try:
            drift = radiometer.darks.drift_counts(
                frame.counts, frame.exposure_s, radiometer.full_scale
            )
        except DataError as error:
            raise RefusedError(str(error)) from error
        self._dark_drift_counts[frame.exposure_s] = drift

    def read(self, band: int, frame: Frame, *, keep: bool) -> BandReading:
        """With `keep`, the frame's pixels replace those of its band."""
        by_exposure = np.array(sorted(self._dark_drift_counts.items()) or [(0.0, 0.0)])
        drift = float(np.interp(frame.exposure_s, by_exposure[:, 0], by_exposure[:, 1]))
        out = self.bands[band] if keep else None
        # Only the band that a sweep repeats is worth the memory for its detail.
        if self._first_band is None:
            self._first_band = band
        reading = self._corrections.corrector.correct(
            band, frame.counts, frame.exposure_s, drift, out, with_detail=band == self._first_band
        )
        if keep:
            self.readings.pop(band, None)
            self.readings[band] = reading
        return reading

    def movement(self, before: BandReading, after: BandReading) -> Movement:
        white, noise = self._corrections.corrector.white, self._corrections.judge.light_noise
        return movement_between(before, after, white.bands[after.band], noise[after.band])

    def distrust(self, readings: Iterable[BandReading], limits: Limits) -> Cause | None:
        judge = self._corrections.judge
        if found := judge.distrust(list(readings), limits.light_change, limits.band_mismatch):
            bands = [f"{centre_nm:g}" for centre_nm in found.centres_nm]
            return Why[found.fault.name](bands=bands, light=found.light)
        return None

    def image(self) -> SpectralImage:
        """The passband shift is undone in place, so no more frames may come."""
        return self._image_from(self.bands)

    def _image_from(
        self, bands: Stack, step: float = 1.0, changed: Sequence[int] | None = None
    ) -> SpectralImage:
        corrections, centres_nm = self._corrections, self._corrections.centres_nm
        readings = [self.readings[band] for band in range(len(centres_nm))]
        undo_passband_shift(
            bands,
            centres_nm,
            corrections.corner_shift_nm,
            self.bands,
            step=step,
            offsets=corrections.corrector.false_veils(readings, centres_nm),
            changed=changed,
        )
        masks = [r.clipped for r in readings if r.clipped is not None]
        registration = corrections.corrector.registration
        return SpectralImage(
            self.bands,
            centres_nm,
            corrections.corrector.white.sample_area,
            reduce(np.logical_or, masks) if masks else None,
            registration.mm_per_px if registration else None,
        )


class SweepAssembly:
    """Makes a sweep's image from its frames, the same from the camera as from a file.

    A band's first frame gives its pixels, unless a shorter one follows. Any other frame of a band
    is a check on the first, and ends the sweep or its retakes.
    """

    def __init__(self, corrections: Corrections) -> None:
        self.stack, self._corrections = BandStack(corrections), corrections
        self.readings: list[BandReading] = []
        self.frame_count, self.moved = 0, False
        self._firsts: dict[int, BandReading] = {}
        self._first_at_s: dict[int, float] = {}
        self._kept_at_s: dict[int, float] = {}
        self._creep_px_per_s = np.zeros(2)
        self._image: SpectralImage | None = None
        self._shorter: list[BandReading] = []

    def add(self, frame: Frame) -> None:
        self.frame_count += 1
        if (band := frame.band) is None:
            self.stack.add_dark(frame)
            return
        first = self._firsts.get(band)
        keep = first is None or frame.exposure_s < 0.9 * self._corrections.exposures_s[band]
        self.readings.append(reading := self.stack.read(band, frame, keep=keep))
        if keep and first:
            self._shorter.append(reading)
        if keep:
            self._firsts.setdefault(band, reading)
            self._first_at_s.setdefault(band, frame.time_s)
            self._kept_at_s[band] = frame.time_s
        elif first:
            movement = self.stack.movement(first, reading)
            self.moved |= movement.changed
            crept = np.hypot(*movement.creep_px) > _HARMLESS_CREEP * frame.counts.shape[1]
            if crept and self._corrections.corrector.follows_shake:
                self._creep_px_per_s = movement.creep_px / (frame.time_s - self._first_at_s[band])

    def retakes(self) -> list[Shot]:
        """The bands in which the sample is clipped, shorter."""
        area = self._corrections.corrector.white.sample_area.slices(self.stack.bands.shape)
        return [
            Shot(band, _RETAKE_SHARE * self._corrections.exposures_s[band])
            for band, reading in self.stack.readings.items()
            if reading.clipped is not None and reading.clipped[area].mean() > _FEWEST_CLIPPED
        ]

    def distrust(self, limits: Limits, retakes: list[Shot]) -> Cause | None:
        """A clipped frame hides part of its own flare, so its retake answers for the trap."""
        retaken = {shot.band for shot in retakes} | {reading.band for reading in self._shorter}
        readings = (
            replace(each, stray_light=0.0, trap_unevenness=0.0)
            if each.band in retaken and each not in self._shorter
            else each
            for each in self.readings
        )
        return self.stack.distrust(readings, limits)

    def early_image(self) -> SpectralImage:
        """Once no more pixels will come. It is final unless the sample turns out to have crept."""
        self._image = self._image or self.stack.image()
        return self._image

    def final_image(self) -> SpectralImage:
        """The early image itself, if that still holds."""
        image = self.early_image()
        if not self._creep_px_per_s.any():
            return image
        middle_s = np.mean(list(self._kept_at_s.values()))
        for band, time_s in self._kept_at_s.items():
            undo_creep(image.bands[band], self._creep_px_per_s * (time_s - middle_s))
        return replace(image)


@contextmanager
def _doubting_the_opaque_slot(instrument: Instrument) -> Iterator[None]:
    """A wheel that has gone astray spoils the dark first, and would spoil every later one."""
    try:
        yield
    except RefusedError as error:
        if instrument.booth.darks.method != "opaque_slot" or not isinstance(
            error.__cause__, LitDarkError
        ):
            raise
        instrument.distrust_wheels()
        raise RefusedError(Why.OPAQUE_SLOT_MISSED()) from error


def take_sweep(
    instrument: Instrument,
    corrections: Corrections,
    progress: Progress,
    on_frame: Callable[[Frame], None] = lambda frame: None,
    meanwhile: Callable[[SpectralImage], None] = lambda image: None,
) -> Sweep:
    """From the dark on, bands are corrected while the wheel moves. Raises RefusedError if in doubt.

    `meanwhile` gets the image, mostly while the last frame is still on its way, and again if that
    frame changes it. It may work ahead, but must show nothing: the sweep can yet be refused.
    """
    booth, assembly = instrument.booth, SweepAssembly(corrections)
    frames: list[Frame] = []
    early: list[SpectralImage] = []

    def take(shots: list[Shot], *, may_retake: bool) -> list[Shot]:
        start, retakes = len(frames), []
        # One block goes back to the system when it is freed; separate frames stay in the heap.
        raw = np.empty((len(shots), *assembly.stack.bands.shape[1:]), np.uint16)

        def report() -> None:
            band = shots[min(len(frames) - start, len(shots) - 1)].band
            activity = "Darks" if band is None else f"{booth.bands[band].centre_nm:g} nm"
            progress(activity, len(frames) / (start + len(shots)))

        with (
            _doubting_the_opaque_slot(instrument),
            closing(instrument.capture(shots, report)) as captured,
        ):
            for index, frame in enumerate(captured):
                raw[index] = frame.counts
                # Frames are kept in the order in which they are corrected, so darks come first.
                at = 0 if frame.band is None else len(frames)
                frames.insert(at, replace(frame, counts=raw[index]))
                on_frame(frame)
                if all(shot.band is not None for shot in shots[index + 1 :]):
                    for each in frames[assembly.frame_count :]:
                        assembly.add(each)
                if index == len(shots) - 2:
                    retakes = assembly.retakes() if may_retake else []
                    if not retakes:
                        early.append(assembly.early_image())
                        meanwhile(early[0])
        if doubt := assembly.distrust(booth.limits, retakes):
            instrument.distrust_wheels()
            raise RefusedError(doubt)
        if assembly.moved:
            raise RefusedError(Why.SAMPLE_MOVED())
        return retakes

    shots = sweep_shots(booth, corrections.exposures_s)
    if retakes := take(shots, may_retake=not corrections.flash):
        take([*retakes, shots[-1]], may_retake=False)
    if (image := assembly.final_image()) is not early[0]:
        meanwhile(image)
    kept = assembly.stack.readings
    return Sweep(image, tuple(frames), tuple(kept[band] for band in sorted(kept)))


def replay_sweep(frames: Iterable[Frame], corrections: Corrections) -> SpectralImage:
    """The image of a stored sweep, which was checked when it was taken."""
    assembly = SweepAssembly(corrections)
    for frame in frames:
        assembly.add(frame)
    return assembly.final_image()
