"""How much a sound booth's frames differ from each other, learned at its setup."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from calibration.arrays import Floats
from calibration.corrections.bands import BandReading, smoothed

DEVIATIONS = 5.5
"""A limit in standard deviations. Good sweeps seldom reach it, even if those are known roughly."""


@dataclass(frozen=True)
class BoothNoise:
    """Standard deviations of what a frame reads against the standardisation.

    The defaults stand for a setup that did not measure them.
    """

    light: tuple[float, ...] = (0.0014,)
    """Relative, in each band or one for all."""
    shift_px: float = 0.05
    """Of the strip along each axis: the wheel's play and vibration."""
    stretch: float = 1.0
    """Of the strip's length, relative."""

    @property
    def shift_limit_px(self) -> float:
        return DEVIATIONS * self.shift_px


def lamp_levels(readings: Sequence[BandReading], sphere_effects: Floats) -> Floats:
    """The light in each frame, less what the sample itself sends back into the sphere."""
    return np.array(
        [r.light / (1 - sphere_effects[r.band] * (1 - min(r.fill, 1.5))) for r in readings]
    )


def fit_sphere_effects(sweeps: Sequence[Sequence[BandReading]], centres_nm: Floats) -> Floats:
    """The light that each band loses when a black replaces the white board.

    From sweeps of a mostly dark scene, each in the order of the bands.
    """
    lost = np.mean([[(1 - r.light) / (1 - r.fill) for r in sweep] for sweep in sweeps], axis=0)
    # A few sweeps say little about one band, but lamps and paints vary smoothly.
    return smoothed(lost, centres_nm, 2)


def learn_noise(
    sweeps: Sequence[Sequence[BandReading]], centres_nm: Floats, sphere_effects: Floats
) -> BoothNoise:
    """What all the bands of a sweep share is left out, as it is when a sweep is judged."""

    def variance(values: Floats) -> Floats:
        sizes = np.abs(values - np.median(values, axis=1, keepdims=True))
        # A fault during these sweeps must not be learned as the booth's habit.
        return np.asarray((sizes.clip(0, 6 * np.median(sizes)) ** 2).mean(axis=0))

    light = variance(np.log([lamp_levels(sweep, sphere_effects) for sweep in sweeps]))
    # No band is taken to be much steadier than the rest.
    light = np.maximum(smoothed(light, centres_nm, 1), 0.7 * light.mean())
    shift = variance(np.array([[r.strip_shift_px for r in sweep] for sweep in sweeps]))
    stretch = variance(np.array([[r.strip_stretch for r in sweep] for sweep in sweeps]))
    return BoothNoise(
        tuple(np.sqrt(light).tolist()), float(np.sqrt(shift.mean())), float(np.sqrt(stretch.mean()))
    )
