"""The six fibres of a multifibre strip, and which way round two strips lie."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from calibration.arrays import Floats
from calibration.colorimetry import to_lab
from calibration.pixels.regions import Region
from mis_app.analysis.fastness.outlines import Outline

Side = Literal["left", "right", "top", "bottom"]
_DIRECTIONS = {"left": (-1, 0), "right": (1, 0), "top": (0, -1), "bottom": (0, 1)}
# In b*: undyed wool is cream, and the other five are white.
_CREAMIER = 3.0
# A yellow stain on the first fibre alone can make the wrong way round fit √2 times better, and
# deep stains of several hues a little more.
_CLEARLY_BETTER = 2.0
# In L* units: what the booth's own error leaves of a perfect fit.
_FIT_NOISE = 0.1


def fibre_areas(strip: Outline) -> list[Region]:
    """Narrow enough to miss the selvedges and the threads between the fibres."""
    return [strip.part(0.6 / 6, 0.8, (number + 0.5) / 6) for number in range(6)]


def points_to(strip: Outline, side: Side) -> bool | None:
    """Whether its last fibre is at this side. None if it lies across that direction."""
    return _runs_along(strip, _DIRECTIONS[side])


def runs_with(strip: Outline, other: Outline) -> bool | None:
    """Whether their last fibres are at the same side. None if one lies across the other."""
    return _runs_along(strip, other.along / other.length)


def _runs_along(strip: Outline, direction: ArrayLike) -> bool | None:
    cosine = float(np.dot(strip.along, direction)) / strip.length
    return None if abs(cosine) < 0.5 else cosine > 0


def wool_is_last(untested: Floats) -> bool | None:
    """From (6, 31) reflectances. None if neither end is clearly the wool."""
    yellowness = to_lab(untested)[:, 2]
    for is_last, order in ((True, yellowness), (False, yellowness[::-1])):
        if order[-1] > order[:-1].max() + _CREAMIER:
            return is_last
    return None


def lies_alike(untested: Floats, tested: Floats) -> bool | None:
    """Whether the tested fibres look to be in the untested ones' order. None if the stain hides it.

    The right way round, the strips differ by more or less of about the same dye. The wrong way
    round, one end has lost the wool's cream colour and the other has gained it. Bleached wool and
    stained acetate do just that too, so the four fibres between them must agree with the ends.
    """

    def times_better(fitted: slice, counted: list[int]) -> float:
        alike, turned = (
            _misfit(untested[fitted], each[fitted])[counted].mean() + _FIT_NOISE**2
            for each in (tested, tested[::-1])
        )
        return float(np.sqrt(turned / alike))

    ends, middle = times_better(slice(None), [0, -1]), times_better(slice(1, -1), [0, 1, 2, 3])
    if ends > _CLEARLY_BETTER and middle > 1:
        return True
    return False if ends < 1 / _CLEARLY_BETTER else None


def _misfit(untested: Floats, tested: Floats) -> Floats:
    """For each fibre, the mean square in L* units of what one dye cannot explain."""
    before, after = (each.clip(0.005, 0.97) for each in (untested, tested))
    added = (1 - after) ** 2 / (2 * after) - (1 - before) ** 2 / (2 * before)
    middle = np.maximum(before, after)
    # The slope of L* against K/S, lessened where the stain is deep, since dyes shift in hue there.
    slope = 116 / 3 * after ** (-2 / 3) * 2 * after**2 / (1 - after * middle)
    weights = (slope / (1 + 0.2 * (slope * added).clip(0).max(axis=1, keepdims=True))) ** 2
    dye = np.ones(added.shape[1])
    for _ in range(20):
        amounts = ((weights * added) @ dye / (weights @ dye**2 + 1e-12)).clip(0)
        dye = (amounts @ (weights * added) / (amounts**2 @ weights + 1e-12)).clip(0)
    errors = weights * (added - np.outer(amounts, dye)) ** 2
    return np.asarray(errors.mean(axis=1))
