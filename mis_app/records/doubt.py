"""How far a patch's spectrum may be from the reference instrument's, and what narrows that."""

import base64
from datetime import datetime
from enum import StrEnum
from typing import Annotated, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, PlainSerializer

from calibration.arrays import WAVELENGTHS_NM, Floats
from calibration.models import Profile, Report
from calibration.models.scatter import Scatter

_COUNT = len(WAVELENGTHS_NM)


def _packed(values: Floats, kind: str) -> str:
    return base64.b64encode(values.astype(kind).tobytes()).decode()


def _unpacked(text: str, kind: str) -> Floats:
    return np.frombuffer(base64.b64decode(text), kind).astype(np.float64)


def pack_scatter(scatter: Scatter) -> str:
    """The toe and then the curves, as 16-bit floats in Base64: every patch keeps a copy."""
    return _packed(np.append(scatter.toe, scatter.curves), "<f2")


def unpack_scatter(text: str) -> Scatter:
    values = _unpacked(text, "<f2")
    return Scatter(float(values[0]), values[1:].reshape(_COUNT, -1))


class Basis(StrEnum):
    """What links the booth's reading to the standard's instrument."""

    MODEL = "model"
    PROFILE = "profile"
    TIE = "tie"
    SAME_BOOTH = "same booth"

    @property
    def is_relative(self) -> bool:
        """The booth has read the standard's own swatch, so most of its error cancels."""
        return self in (Basis.TIE, Basis.SAME_BOOTH)

    @property
    def rests_on_the_cards(self) -> bool:
        return self is Basis.MODEL


class Remedy(StrEnum):
    PLACEMENTS = "placements"
    TIE = "tie"
    REFERENCE = "reference instrument"


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class BoothDoubt(_Frozen):
    """What a booth's calibration knows of errors that its training cards do not show."""

    level: float = 0.0
    """From the place in the field and the sample's size, as a fraction of the reflectance."""
    stray: float = 0.0
    """Light from what lies near by, in reflectance."""
    verified_size: float = 1.0
    """The model's error on this booth's cards, as a multiple of its held-out error."""
    offset: float = 0.0
    gain: float = 0.0
    tilt: float = 0.0
    """The `LevelGap` between the cards' references and the booth, which the model has learned."""


NO_BOOTH_DOUBT = BoothDoubt()


class Doubt(_Frozen):
    """It holds for any tolerance. Each figure is a standard deviation."""

    model: str
    """The digest of the model that gave the spectrum."""
    basis: Basis
    profile: str | None
    """The name of the standard's profile, whether or not it was used."""
    scatter: str
    size: float
    """A factor for the scatter."""
    level: float
    """From wrinkles and the way that the sample lies, as a fraction of the reflectance."""
    tint: float
    """From noise and flicker, as such a fraction at the ends of the spectrum."""
    gloss: float = 0.0
    """From another geometry, in reflectance."""
    mirrored: float = 0.0
    """No standard deviation: the most gloss that the standard's instrument sees and the booth does
    not. It is negative if only the booth includes the specular reflection."""
    gain: float = 0.0
    """From those, or from another instrument, as a fraction."""
    shift_nm: float = 0.0
    """Of another instrument's wavelengths."""
    brightener: float = 0.0
    """In reflectance at 440 nm."""
    neighbours: float = 0.0
    """Light from the other colours of a print, in reflectance."""
    booth: BoothDoubt = NO_BOOTH_DOUBT


class Tie(_Frozen):
    """How the booth read the physical swatch of a standard, before any correction."""

    reading: tuple[float, ...]
    model: str
    made: datetime


class NamedProfile(_Frozen):
    """A standard keeps its own copy, so that its results can always be worked out again."""

    name: str
    model: str
    made: Annotated[datetime, PlainSerializer(datetime.isoformat)]
    delta_e_before: float
    delta_e_after: float
    amounts: str | None
    swatches: str
    scatter: str
    specular: str | None = None
    """Of the spectra that it learned from. It holds for no standard with the other setting."""
    settling: float = 1.0

    @classmethod
    def of(cls, name: str, model: str, profile: Profile, specular: str | None) -> Self:
        return cls(
            name=name,
            specular=specular,
            model=model,
            made=datetime.now().astimezone(),
            delta_e_before=float(profile.delta_e_before.mean()),
            delta_e_after=profile.report.mean_delta_e,
            amounts=None if profile.amounts is None else _packed(profile.amounts, "<f4"),
            settling=profile.settling,
            swatches=_packed(profile.swatches, "<f4"),
            scatter=pack_scatter(profile.scatter),
        )

    def unpacked(self) -> Profile:
        """Without the errors of its single swatches."""
        amounts, swatches = (
            _unpacked(each or "", "<f4").reshape(-1, _COUNT)
            for each in (self.amounts, self.swatches)
        )
        return Profile(
            amounts if self.amounts else None,
            self.settling,
            swatches,
            unpack_scatter(self.scatter),
            np.array([self.delta_e_before]),
            Report((), np.array([self.delta_e_after]), (), None, np.empty(0), {}),
        )
