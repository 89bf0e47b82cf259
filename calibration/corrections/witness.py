"""Check references against the booth's own responses, which rest on the white tile alone.

A model learns whatever is wrong with all its references, and a verification card shares it.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from calibration.arrays import WAVELENGTHS_NM, Floats

Level = Floats | float
GLOSS_LIMIT = 0.008
"""A glossy surface adds about 4 %. This much moves a black by over 2 CMC(2:1)."""
_FEWEST_BANDS = 4
_LARGEST_SHIFT_NM = 8.0
# How much darker and lighter than the booth sound references may be, in offset, gain and tilt.
# Stray light and leaks only add to what the booth sees. A thick tile lowers its scale, and a glossy
# one raises it.
_SOUND_LEVELS = np.array([(0.004, 0.0005), (0.05, 0.04), (0.005, 0.005)])
_FEWEST_SWATCHES = 4


@dataclass(frozen=True)
class WavelengthShift:
    """How far to the red the references' wavelengths are from the filters' nominal centres."""

    nm: float
    doubt_nm: float
    """Its standard error: each filter is itself a little off its centre."""

    @property
    def is_clear(self) -> bool:
        return abs(self.nm) > 3 * self.doubt_nm


class LevelGap(NamedTuple):
    """What references have on top of the booth's responses, beyond what a sound booth explains."""

    offset: float = 0.0
    gain: float = 0.0
    tilt: float = 0.0
    """More gain at 700 nm, and less at 400."""


def level_change(reflectance: Floats, offset: Level, gain: Level, tilt: Level) -> Floats:
    return np.asarray(offset + reflectance * (gain + tilt * np.linspace(-1, 1, 31)))


def _resampled(reflectance: Floats, at_nm: Floats, derivative: int = 0) -> Floats:
    from scipy.interpolate import CubicSpline

    spline = CubicSpline(WAVELENGTHS_NM, reflectance, axis=-1, bc_type="natural")
    return np.asarray(spline(at_nm, derivative))


def wavelength_shift(
    responses: Floats, reflectance: Floats, centres_nm: Floats
) -> WavelengthShift | None:
    """None if too few bands see the swatches' slopes to tell."""
    shifts_nm = []
    for seen, centre_nm in zip(responses.T, centres_nm, strict=True):
        if WAVELENGTHS_NM[1] < centre_nm < WAVELENGTHS_NM[-2]:
            value, slope, bend = (_resampled(reflectance, centre_nm, n) for n in range(3))
            # The other terms take up the filter's width, stray light and the sensor's curve.
            terms = np.c_[value, slope, bend, np.ones(len(seen)), (value - value.mean()) ** 2]
            gain, by_slope, *_ = np.linalg.lstsq(terms, seen)[0]
            if abs(by_slope) < _LARGEST_SHIFT_NM * gain:
                shifts_nm.append(-by_slope / gain)
    if len(shifts_nm) < _FEWEST_BANDS:
        return None
    doubt_nm = np.std(shifts_nm, ddof=1) / np.sqrt(len(shifts_nm))
    return WavelengthShift(float(np.mean(shifts_nm)), float(doubt_nm))


def level_gap(responses: Floats, reflectance: Floats, centres_nm: Floats) -> LevelGap:
    """No gap is found where the swatches or the bands are too few to tell."""
    inner = (centres_nm > WAVELENGTHS_NM[1]) & (centres_nm < WAVELENGTHS_NM[-2])
    if len(set(centres_nm[inner])) < 2 or len(responses) < _FEWEST_SWATCHES:
        return LevelGap()
    fits, doubts = [], []
    for seen, centre_nm in zip(responses.T[inner], centres_nm[inner], strict=True):
        value, slope, bend = (_resampled(reflectance, centre_nm, n) for n in range(3))
        # Errors grow with the light. The last two terms take up the filter's centre and width.
        weights = 1 / (value.clip(0) + 0.05)
        terms = np.c_[np.ones(len(seen)), value, slope, bend][:, : len(seen) - 2] * weights[:, None]
        inverse, gaps = np.linalg.pinv(terms), (value - seen) * weights
        fits.append((inverse @ gaps)[:2])
        variance = np.sum((gaps - terms @ inverse @ gaps) ** 2) / (len(seen) - terms.shape[1])
        doubts.append(np.sqrt(variance * np.sum(inverse[:2] ** 2, axis=1)))
    offsets, gains = np.transpose(fits)
    # A band in which all the swatches are alike says little of its gain.
    trust = 1 / (1e-9 + np.array(doubts)[:, 1])
    redness = (centres_nm[inner] - WAVELENGTHS_NM.mean()) / 150
    (tilt, _), covariance = np.polyfit(redness, gains, 1, w=trust, cov="unscaled")
    found = np.array([np.median(offsets), np.median(gains), tilt])
    sound = np.where(found < 0, *_SOUND_LEVELS.T)
    # A swatch errs alike in all bands, so that more bands do not narrow this.
    doubt = np.append(np.median(doubts, axis=0), np.sqrt(covariance[0, 0] * len(gains)))
    explained = np.hypot(sound, 2 * doubt)
    return LevelGap(*(np.sign(found) * np.sqrt((found**2 - explained**2).clip(0))).tolist())


def shifted(reflectance: Floats, by_nm: float) -> Floats:
    return _resampled(reflectance, WAVELENGTHS_NM + by_nm)
