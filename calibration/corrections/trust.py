"""Decide whether a sweep can be trusted.

The strip and the trap correct small changes. They must not be allowed to hide large ones. So a
frame is doubted when it lies beyond the booth's own noise, and by enough to change a colour.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import compress, pairwise

import numpy as np

from calibration.arrays import Floats, Mask
from calibration.corrections.bands import BandReading
from calibration.corrections.filter_order import mixed_up_in_sample
from calibration.corrections.noise import DEVIATIONS, BoothNoise, lamp_levels
from calibration.corrections.white import White

_STRIP_UNEVENNESS = 0.03
_STRIP_GROWTH = 0.1
STRAY_LIGHT_LIMIT = 0.004
_TRAP_UNEVENNESS = 0.01
_HARMLESS_CMC = 0.15
_CMC_PER_NM = 2.0
"""What a light grey moves at most, if 1 nm of its spectrum is missing."""
_LAMP_FADE_PER_FRAME = 0.03
_SPEAKS_AGAINST = 2.0
"""In standard deviations."""


class SweepFault(Enum):
    NO_LIGHT = auto()
    TRAP_LIT = auto()
    STRIP_COVERED = auto()
    WRONG_FILTER = auto()
    LAMP_FAILING = auto()
    LIGHT_JUMPED = auto()
    LAMP_CHANGED = auto()


@dataclass(frozen=True)
class Distrust:
    fault: SweepFault
    centres_nm: tuple[float, ...]
    """The bands that show it."""
    light: float
    """Against the standardisation, where the lamp has changed most."""


@dataclass(frozen=True, eq=False)
class SweepJudge:
    white: White
    centres_nm: Floats
    sphere_effects: Floats
    noise: BoothNoise

    @property
    def light_noise(self) -> Floats:
        return np.broadcast_to(self.noise.light, len(self.centres_nm))

    def light_limits(self, tolerated: float | None = None) -> Floats:
        """How far each band's light may lie from the others'. `tolerated` overrides the harm."""
        band_nm = max(np.ptp(self.centres_nm), 300) / max(len(self.centres_nm) - 1, 1)
        harmless = _HARMLESS_CMC / (_CMC_PER_NM * band_nm)
        return np.maximum(DEVIATIONS * self.light_noise, tolerated or harmless)

    def distrust(
        self, readings: Sequence[BandReading], light_change: float, tolerated: float | None
    ) -> Distrust | None:
        """The readings are in the order in which they were taken.

        One fault often fails several tests, so their order decides which cause is named.
        """
        bands = [reading.band for reading in readings]
        lamp = lamp_levels(readings, self.sphere_effects)
        log_lamp = np.log(np.maximum(lamp, 1e-6))
        usual = _lamp_colour(log_lamp, self.centres_nm[bands])
        excess = log_lamp - usual
        limits = self.light_limits(tolerated)[bands]
        out_of_line = np.abs(excess) > limits
        impostors, misshapen = self._other_filters(readings, excess, limits / DEVIATIONS)
        faded = _goes_one_way(np.diff(log_lamp), limits[1:]) and misshapen.sum() < 3
        strip_covered = np.array(
            [
                r.strip_unevenness > _STRIP_UNEVENNESS or abs(r.strip_growth) > _STRIP_GROWTH
                for r in readings
            ]
        )
        trap_lit = np.array(
            [
                abs(r.stray_light) > STRAY_LIGHT_LIMIT or r.trap_unevenness > _TRAP_UNEVENNESS
                for r in readings
            ]
        )
        # A frame that is far too bright or dim makes both references look wrong as well.
        well_lit = (lamp > 0.5) & (lamp < 1.15)
        changed = np.abs(np.expm1(usual)) > light_change
        tests = [
            (SweepFault.NO_LIGHT, np.full(len(lamp), lamp.max() < 0.02)),
            (SweepFault.TRAP_LIT, trap_lit & well_lit & ~impostors),
            (SweepFault.STRIP_COVERED, strip_covered & well_lit & ~impostors),
            (SweepFault.LAMP_FAILING, (out_of_line | impostors) & faded),
            (SweepFault.WRONG_FILTER, impostors | out_of_line & misshapen),
            (SweepFault.LIGHT_JUMPED, out_of_line),
            (SweepFault.LAMP_CHANGED, changed),
            (SweepFault.STRIP_COVERED, strip_covered),
            (SweepFault.TRAP_LIT, trap_lit),
        ]
        for fault, frames in tests:
            if frames.any():
                odd_nm = sorted(set(compress(self.centres_nm[bands].tolist(), frames)))
                return Distrust(fault, tuple(odd_nm), float(np.exp(usual[np.abs(usual).argmax()])))
        return None

    def twins(self) -> list[tuple[float, float]]:
        """Neighbouring filters that are too alike, on this booth, for the strip to show a swap."""
        return list(compress(pairwise(self.centres_nm.tolist()), self._is_like_the_next()))

    def _is_like_the_next(self) -> Mask:
        steps = np.diff(self.white.fingerprints, axis=0)
        apart = np.linalg.norm(
            steps / self._print_noise(self.light_limits()[1:] / DEVIATIONS), axis=1
        )
        return np.asarray(apart < DEVIATIONS + 1.5)

    def _swapped_twins(self, readings: Sequence[BandReading], seen: Floats, noise: Floats) -> Mask:
        """Two frames say more than each alone. Where they leave it open, the sample may tell."""
        frames = {reading.band: index for index, reading in enumerate(readings)}
        swapped, steps = np.zeros(len(readings), bool), np.diff(self.white.fingerprints, axis=0)
        if len(frames) < len(self.centres_nm):
            return swapped
        for first in np.flatnonzero(self._is_like_the_next()).tolist():
            both = [frames[first], frames[first + 1]]
            crossed = seen[both] - [steps[first], -steps[first]]
            better = ((seen[both] ** 2 - crossed**2) / noise[both] ** 2).sum(axis=1)
            pictures = [readings[frames[band]].thumbnail for band in sorted(frames)]
            swapped[both] |= better.sum() > DEVIATIONS**2 - 5 or (
                better.max() > -DEVIATIONS / 2 and mixed_up_in_sample(pictures, first)
            )
        return swapped

    def _print_noise(self, light_noise: Floats) -> Floats:
        # The sample's own flare moves the strip's edges a little, which the setup cannot learn.
        shift_px, stretch = np.hypot(self.noise.shift_px, 0.01), np.hypot(self.noise.stretch, 1e-4)
        of_strip = np.tile([shift_px, shift_px, stretch], (len(light_noise), 1))
        return np.column_stack([light_noise, of_strip])

    def _other_filters(
        self, readings: Sequence[BandReading], excess: Floats, light_noise: Floats
    ) -> tuple[Mask, Mask]:
        """Which frames look like another filter's, and which show a strip unlike their own.

        Each filter passes its own amount of light, and shifts and scales the strip in its own way.
        A shift that fits no other filter is a knock, which the registration undoes.
        """
        bands = [reading.band for reading in readings]
        shape = np.array([[*r.strip_shift_px, r.strip_stretch] for r in readings])
        seen = np.c_[excess, shape - np.median(shape, axis=0)]
        noise = self._print_noise(light_noise)
        prints = self.white.fingerprints
        apart = prints[None] - prints[bands][:, None]
        # A wheel that has lost steps may stop half way to the next filter.
        candidates = np.concatenate([apart, apart / 2], axis=1)
        misfits, own = ((seen[:, None] - candidates) / noise[:, None]) ** 2, (seen / noise) ** 2
        # Distant bands seldom have neighbouring slots, and so many half ways would fit any knock.
        # So these do not count against the light and the strip's length, which no knock changes.
        distant = np.abs(np.subtract.outer(bands, range(len(prints)))) > 1
        knocked = (misfits - own[:, None])[..., [0, 3]].sum(axis=2) > _SPEAKS_AGAINST**2
        misfits[np.c_[np.zeros_like(distant), distant] & knocked] = np.inf
        others = misfits.sum(axis=2).min(axis=1)
        impostors = (own.sum(axis=1) - others > DEVIATIONS**2 - 5) & (others < DEVIATIONS**2)
        return impostors | self._swapped_twins(readings, seen, noise), own[:, 1:].sum(axis=1) > 16


def _goes_one_way(steps: Floats, noise: Floats) -> bool:
    """A lamp fades over several frames. A wheel makes the light jump, and it may come back."""
    onward = steps * np.sign(steps.sum())
    largest = np.maximum(_LAMP_FADE_PER_FRAME + noise, onward.sum() / 2)
    swing = np.ptp(np.r_[0, np.cumsum(steps)])
    return bool(((onward > -noise) & (onward < largest)).all() and onward.sum() > 0.6 * swing)


def _lamp_colour(log_light: Floats, centres_nm: Floats) -> Floats:
    """A lamp reddens smoothly as it warms or ages: the line that most of the bands follow."""
    apart_nm = centres_nm[:, None] - centres_nm
    far = apart_nm > np.ptp(centres_nm) / 3
    slopes = (log_light[:, None] - log_light)[far] / apart_nm[far]
    trend = centres_nm * (np.median(slopes) if len(set(centres_nm)) > 5 else 0.0)
    return np.asarray(trend + np.median(log_light - trend))
