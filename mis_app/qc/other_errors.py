"""The errors that do not come from the model: the sample's lie, noise and other conditions."""

from collections.abc import Sequence
from operator import attrgetter

import numpy as np

from calibration.arrays import WAVELENGTHS_NM, Floats
from calibration.corrections.witness import level_change
from calibration.models.doubt import SpectralErrors
from calibration.models.smoothness import covariance_root, smooth_covariance
from mis_app.records.doubt import Doubt, unpack_scatter
from mis_app.records.spectra import Conditions

MOST_GLOSS = 0.045
"""What a smooth surface of refractive index 1.55 mirrors."""
BRIGHTENER_GLOW = np.exp(
    -0.5 * ((WAVELENGTHS_NM - 440) / np.where(WAVELENGTHS_NM < 440, 18, 32)) ** 2
)
OWN_TO_A_PLACEMENT = slice(0, 3)
"""Among the other errors: those that more placements average out."""

# These are what is usual for textiles and print. None was measured on this booth.
_ANOTHER_INSTRUMENT = {"gain": 0.004, "shift_nm": 0.4}
_ANOTHER_SETTING = _ANOTHER_INSTRUMENT | {"gain": 0.015}
_SHEEN = 0.004
_LIGHT_ENOUGH_TO_GLOW = 0.15
_LEAST_LEVEL, _LEAST_TINT = 0.002, 0.001
# How much of the variation over a patch is left in its mean when it is laid again.
_LEVEL_PER_VARIATION = 0.05
# Placements that differ by more than this show an uneven lot, which excuses nothing.
_MOST_FROM_LIE = 0.02

# The glow, and how its peak and width differ between brighteners. Dyes absorb it like any light.
_GLOW_CURVES = covariance_root(
    np.outer(BRIGHTENER_GLOW, BRIGHTENER_GLOW) * (0.7 + 0.3 * smooth_covariance(25)), 7
).T[:, None]
_TILT = np.linspace(-1, 1, len(WAVELENGTHS_NM))
_LIE_CURVES = np.column_stack([np.ones_like(_TILT), _TILT, 1.5 * _TILT**2 - 0.5])
_FIGURES = attrgetter(
    *("size", "level", "tint", "gloss", "mirrored", "gain", "shift_nm", "brightener"),
    *("booth.level", "booth.stray", "neighbours", "basis.is_relative"),
    *("basis.rests_on_the_cards", "booth.offset", "booth.gain", "booth.tilt"),
)


def lie_and_noise(responses: Floats, variance: Floats, pixels: Floats) -> tuple[Floats, Floats]:
    """Each patch's `level` and `tint`, from its (N, B) rough reflectances and their variance."""
    variation = np.median(np.sqrt(variance.clip(0)) / responses.clip(0.01), axis=1)
    level = np.hypot(_LEAST_LEVEL, _LEVEL_PER_VARIATION * variation)
    return level, np.hypot(_LEAST_TINT, variation / np.sqrt(pixels.clip(1)))


def lie_of_average(spectra: Floats, doubts: Sequence[Doubt]) -> dict[str, float]:
    """What is expected of the mean of (n, 31) placements, or what they show if that is more."""
    count, mean = len(spectra), spectra.mean(axis=0).clip(0.01)
    amounts = np.linalg.lstsq(_LIE_CURVES, (spectra / mean).T)[0]
    seen = np.minimum(amounts.var(axis=1) / max(count - 1, 1), _MOST_FROM_LIE**2)
    expected = np.mean([(each.level**2, each.tint**2) for each in doubts], axis=0) / count
    level, tint = np.sqrt(np.maximum(expected, [seen[0], seen[1:].mean()])).tolist()
    return {"level": level, "tint": tint}


def from_conditions(standard: Conditions, lot: Conditions) -> dict[str, float]:
    """Fields of a `Doubt`. A setting that is not known is not a difference, and all spheres count
    as one geometry."""
    fields = _ANOTHER_INSTRUMENT if standard.instrument not in (None, lot.instrument) else {}
    theirs, ours = standard.geometry, lot.geometry
    if theirs and ours and _is_sphere(theirs) != _is_sphere(ours):
        fields = _ANOTHER_SETTING | {"gloss": _SHEEN}
    if standard.specular and lot.specular and standard.specular != lot.specular:
        sign = 1 if standard.specular == "included" else -1
        fields = fields | _ANOTHER_SETTING | {"mirrored": sign * MOST_GLOSS}
    return fields


def _is_sphere(geometry: str) -> bool:
    return geometry.casefold().startswith(("d", "8/d", "0/d"))


def brightener_glow(spectra: Floats) -> Floats:
    """How much of (N, 31) spectra at 440 nm may be fluorescence. A brightener takes over half
    of the light at 400 nm, or else shows as a hump that pale blue paints and inks lack."""
    blue, green = spectra[:, 3:6].max(axis=1), spectra[:, 9:12].mean(axis=1)
    absorbs = (blue > 2 * spectra[:, 0]) & (blue > green)
    # A glow has died away by the green, where a blue dye's curve goes on falling.
    flank = spectra[:, 10] + 3 * (spectra[:, 10] - spectra[:, 12]).clip(0)
    # Titanium white has an edge too, which has ended by 410 nm.
    hump = (blue - spectra[:, 1] > 0.1) & (blue - flank > 0.03)
    brightened = (absorbs | hump) & (green > 0.45)
    # Unbrightened cloth is yellowish, so the glow is more than what stands above the green.
    return np.where(brightened, blue - 0.92 * green, 0.0)


def glow_between(standards: Floats, lots: Floats) -> Floats:
    """How much of their difference at 440 nm may be fluorescence. Under a dye, a brightener shows
    only there: as a hump that is gone at 400 nm and in the green, which dyes seldom make."""
    gaps = abs(standards - lots)
    hump, violet, beyond = gaps[:, 3:6].max(axis=1), gaps[:, 0], gaps[:, 12:].max(axis=1)
    least = np.max([0.04 * standards[:, 4], 3 * violet, 4 * beyond], axis=0)
    return np.where((hump > least) & (standards[:, 4] > _LIGHT_ENOUGH_TO_GLOW), hump, 0.0)


def errors_of(spectra: Floats, doubts: Sequence[Doubt]) -> SpectralErrors:
    """The doubts must share their scatter."""
    figures = np.array([_FIGURES(each) for each in doubts]).T[..., None]
    size, level, tint, gloss, mirrored, gain, shift_nm, glow = figures[:8]
    placed, stray, neighbours, relative, on_cards, *gap = figures[8:]
    # The standard's swatch had a place and neighbours of its own.
    both = np.sqrt(1 + relative)
    own = (
        each * curve * spectra
        for each, curve in zip((level, tint, tint), _LIE_CURVES.T, strict=True)
    )
    shared = (
        np.hypot(np.hypot(gloss, neighbours), both * stray) * (1 - spectra),
        np.hypot(gain, both * placed) * spectra,
        on_cards * level_change(spectra, *gap),
        shift_nm * np.gradient(spectra, WAVELENGTHS_NM, axis=1),
        *(glow * _GLOW_CURVES * spectra / spectra[:, 4:5].clip(0.01) if glow.any() else ()),
    )
    others = np.stack([*own, *(each for each in shared if each.any())], axis=1).mT
    # A surface cannot mirror more than the booth read where it is darkest.
    mirrored = np.maximum(mirrored, -spectra.min(axis=1, keepdims=True).clip(0))
    one_sided = mirrored * (1 - spectra) if mirrored.any() else None
    return SpectralErrors(spectra, unpack_scatter(doubts[0].scatter), size[:, 0], others, one_sided)
