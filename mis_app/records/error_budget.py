"""The error that a calibration states, and what it is made of.

Cards show only part of it. They all have one size and layout, and share their references' faults.
"""

import math
from dataclasses import dataclass
from enum import Enum

import numpy as np

from calibration.arrays import Floats
from calibration.colorimetry import delta_e, to_lab
from calibration.corrections.flare import Flare
from calibration.corrections.witness import WavelengthShift, level_change, level_gap, shifted
from calibration.models import Model
from mis_app.records.doubt import BoothDoubt

# Allowances for what the booth cannot measure on itself.
_FLARE_LEFT = 0.01
"""Of the halos and the ghost: a quarter of a white lies near by, and 4 % of its flare remains."""
_SPHERE_UNSEEN = 0.1
"""Of the sphere effect: the strip may miss a fifth, and samples differ by half a white."""
# Gaps between bands, and how much more other materials err than the cards; by trial with real dyes.
_GROWTH_BY_GAP_NM = (24, 40), (1, 4)
_EYE_IS_KEEN_NM = 420, 620


class ErrorSource(Enum):
    CARDS = "The model and the cards", "Train on more swatches, of the material that you measure."
    STRAY_LIGHT = "Stray light", "Clean the lens and the filters, and use a darker floor."
    MOTTLE = "The white board's mottle", "Use a more even board."
    SPHERE = "Light that samples send back", "Move the white strip nearer to the samples."
    LEVELS = (
        "Lightness on which references and the white tile disagree",
        "Measure the cards again with the specular excluded. Have the spectrophotometer, the "
        "white tile and the filters' blocking of infrared checked.",
    )
    WAVELENGTHS = (
        "Wavelengths on which references and filters disagree",
        "Have the spectrophotometer's wavelengths checked, and give each filter's measured centre.",
    )

    def __init__(self, title: str, remedy: str) -> None:
        self.title, self.remedy = title, remedy


@dataclass(frozen=True)
class ErrorBudget:
    parts: dict[ErrorSource, float]
    """Each as a mean CMC(2:1), the largest first."""
    doubt: BoothDoubt
    """What it adds to each patch's. The wavelengths cancel against the references' instrument."""

    @property
    def total(self) -> float:
        return math.hypot(*self.parts.values())

    def __str__(self) -> str:
        largest = next(iter(self.parts))
        return (
            f"The stated error is {self.total:.2f} CMC(2:1) on average. Its largest part: "
            f"{largest.title.lower()}. {largest.remedy}"
        )


def _growth_across_gaps(centres_nm: Floats) -> float:
    """Between two bands a model goes by the cards' dyes, which other materials do not share."""
    edges_nm = np.sort(np.r_[centres_nm, _EYE_IS_KEEN_NM].clip(*_EYE_IS_KEEN_NM))
    return float(np.interp(np.diff(edges_nm).max(), *_GROWTH_BY_GAP_NM))


def error_budget(
    model: Model,
    on_cards: float,
    responses: Floats,
    references: Floats,
    centres_nm: Floats,
    shift: WavelengthShift | None,
    flare: Flare,
    sphere_effect: float,
    mottle: float,
) -> ErrorBudget:
    """Each part is what it would do to the colours of the cards, whose responses are given."""
    spectra = model.predict(responses)

    def moved(to: Floats) -> float:
        return float(delta_e(to_lab(spectra), to_lab(to)).mean())

    # Filters that are off their centres can hide a shift of the references, as well as feign one.
    shift_nm = math.hypot(shift.nm, shift.doubt_nm) if shift else 0.0
    stray = _FLARE_LEFT * (flare.total - flare.veil)
    gap = level_gap(responses, references, centres_nm)
    on_cards *= _growth_across_gaps(centres_nm)
    parts = {
        ErrorSource.CARDS: on_cards,
        ErrorSource.STRAY_LIGHT: moved(model.predict(responses + stray)),
        ErrorSource.MOTTLE: moved(spectra * (1 + mottle)),
        ErrorSource.SPHERE: moved(spectra * (1 + _SPHERE_UNSEEN * np.abs(sphere_effect))),
        ErrorSource.LEVELS: moved(spectra - level_change(spectra, *gap)),
        ErrorSource.WAVELENGTHS: moved(shifted(spectra, shift_nm)),
    }
    doubt = BoothDoubt(
        level=math.hypot(mottle, _SPHERE_UNSEEN * sphere_effect),
        stray=stray,
        verified_size=model.report.times_held_out(on_cards),
        **gap._asdict(),
    )
    return ErrorBudget(dict(sorted(parts.items(), key=lambda part: -part[1])), doubt)
