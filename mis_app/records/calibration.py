"""The records of a calibration and of its checks. None changes once it is saved."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from functools import cached_property
from itertools import compress
from typing import Generic, TypeVar

import numpy as np
from pydantic import BaseModel, ConfigDict

from calibration.arrays import Floats, Mask, Pixels
from calibration.colorimetry import DAYLIGHT, Viewing, delta_e, to_lab
from calibration.corrections.bands import BandCorrector
from calibration.corrections.darks import Darks
from calibration.corrections.flare import Flare
from calibration.corrections.linearity import Linearity
from calibration.corrections.noise import BoothNoise
from calibration.corrections.radiometry import Radiometer
from calibration.corrections.registration import Registration
from calibration.corrections.trust import SweepJudge
from calibration.corrections.white import White
from calibration.corrections.witness import WavelengthShift, wavelength_shift
from calibration.models import Model
from drivers.camera import CameraInfo
from mis_app.records.booth import Booth
from mis_app.records.causes import Cause, Why
from mis_app.records.doubt import NamedProfile
from mis_app.records.error_budget import ErrorBudget, error_budget

VERIFICATION_LIMIT = 1.0
"""Mean CMC(2:1). Beyond it, the instrument's own error would use up a usual tolerance."""

HELD_OUT_LIMIT = 2.0
"""The same for training swatches that were held out, which a small card makes look worse."""

REPEATABILITY_LIMIT = 0.25
"""Mean ΔE*ab: a quarter of a usual tolerance."""

Identity = dict[str, str]
"""What a record is tied to, under names that read well in "The ... changed"."""


def booth_identity(booth: Booth) -> Identity:
    """The part that is known without the camera."""
    return {
        "filters": " ".join(f"{b.centre_nm:g}@{b.wheel}.{b.slot}" for b in booth.bands),
        "lamp": booth.lamp,
        "strip or trap": f"{booth.field.white_strip} {booth.field.black_trap}",
        "white tile": f"{booth.white_tile.serial} {booth.white_tile.reflectance}",
    }


def identify(booth: Booth, camera: CameraInfo) -> Identity:
    return {
        "camera": f"{camera.vendor} {camera.model} {camera.serial}",
        "picture size": f"{camera.shape[1]} x {camera.shape[0]}, {camera.full_scale} counts",
        "gain": f"{camera.gain}",
        "black level": f"{camera.black_level}",
    } | booth_identity(booth)


class Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", arbitrary_types_allowed=True)


class Record(Part):
    identity: Identity

    def changes(self, now: Identity) -> list[str]:
        return [aspect for aspect in self.tied_to() if self.identity[aspect] != now[aspect]]

    def tied_to(self) -> tuple[str, ...]:
        return tuple(self.identity)


class CheckedRecord(Record):
    """One with a check that can make a failed one good."""

    taken_after: int | None = None
    """The id of the newest record when the check was taken, which may be long before it is saved.
    None if it was saved at once. Ids keep their order though the computer's clock is set back."""


class Setup(Record):
    centres_nm: Floats
    linearity: Linearity
    flare: Flare
    sphere_effect: tuple[float, ...] | float
    """In each band, or one for all."""
    registration: Registration
    corner_shift_nm: float
    exposures_s: tuple[float, ...]
    board_reflectance: Floats
    """Against which each day's tile and board are checked."""
    green_responses: Floats
    """The green tile's first reading."""
    strip_centres_px: Floats
    strip_blur_px: float
    """Like the centres, for telling each day whether a filter or the focus has moved."""
    floor: Pixels
    """A small picture of the empty booth, so that its floor is never taken for a sample."""
    findings: dict[str, str]
    """What each step reported, by its title, for the certificate."""
    white_levels: tuple[float, ...] | None = None
    """The share of full scale that each exposure gave. Only a flash leaves them unequal."""
    flash: bool = False
    """The light in a frame does not depend on its exposure time."""
    noise: BoothNoise = BoothNoise()

    def tied_to(self) -> tuple[str, ...]:
        return "camera", "filters", "picture size"


class GreenCheck(Part):
    delta_e: float
    """ΔE*ab from the first reading."""
    limit: float
    temperature_c: float | None = None

    @property
    def passed(self) -> bool:
        return self.delta_e <= self.limit


class Standardisation(CheckedRecord):
    full_scale: int
    darks: Darks
    white: White
    board_reflectance: Floats
    green: GreenCheck
    taken_s: float
    """When the darks were taken, in seconds since 1970. A resumed setup is finished much later."""


class StandardisationFacts(Record):
    """What can be read of one without its large arrays."""

    green: GreenCheck
    taken_s: float


class Repeatability(CheckedRecord):
    delta_e: tuple[float, ...]
    """Each reading of the white tile, as its ΔE*ab from their mean."""

    @property
    def passed(self) -> bool:
        return bool(np.mean(self.delta_e) <= REPEATABILITY_LIMIT)


class Routine(StrEnum):
    STANDARDISATION = "standardisation"
    REPEATABILITY = "repeatability"
    VERIFICATION = "verification"


class FailedCheck(Record):
    """A step of a routine that failed. It is kept at once, whatever the operator does next."""

    routine: Routine
    step: str
    finding: str
    casts_doubt: bool
    """On the booth or the model, and not only on what was put in."""
    model_id: int
    green: GreenCheck | None = None
    marked_lots: tuple[str, ...] = ()

    @property
    def blames_model(self) -> bool:
        return self.casts_doubt and self.routine is Routine.VERIFICATION

    @property
    def cause(self) -> Cause:
        return Why.CHECK_FAILED(check=self.step, finding=self.finding, routine=self.routine.value)


class KeptProfile(Record):
    profile: NamedProfile


class MeasuredCard(Part):
    name: str
    swatch_names: tuple[str, ...]
    responses: Floats
    reflectance: Floats
    nominal: bool = False
    """The references are published ones, not measured from this card."""

    def errors(self, model: Model, viewing: Viewing = DAYLIGHT) -> Floats:
        measured = model.predict(self.responses)
        return delta_e(to_lab(self.reflectance, viewing), to_lab(measured, viewing))

    def only(self, wanted: Mask) -> "MeasuredCard":
        return self.model_copy(
            update={
                "swatch_names": tuple(compress(self.swatch_names, wanted)),
                "responses": self.responses[wanted],
                "reflectance": self.reflectance[wanted],
            }
        )


class Training(CheckedRecord):
    """What a model was made from and checked on. The model itself is a file beside it."""

    method: str
    held_out_delta_e: float
    cards: tuple[MeasuredCard, ...]
    verification: MeasuredCard | None
    imported_from: str | None = None
    """The name of the file, for a model that was not trained on this booth's cards."""

    def has_only_cards_of(self, other: "Training") -> bool:
        """By their references, so a card that was measured again is still the same card."""
        theirs = {row.tobytes() for card in other.cards for row in card.reflectance}
        known = [any(row.tobytes() in theirs for row in card.reflectance) for card in self.cards]
        return bool(known) and all(known)

    def wavelength_shift(self, centres_nm: Floats) -> WavelengthShift | None:
        if not self.cards:
            return None
        responses = np.vstack([card.responses for card in self.cards])
        return wavelength_shift(
            responses, np.vstack([c.reflectance for c in self.cards]), centres_nm
        )

    def error_on_cards(self, model: Model) -> float:
        # One verification card is few swatches, and may be lucky.
        verified = float(self.verification.errors(model).mean()) if self.verification else 0.0
        return max(self.held_out_delta_e, verified)

    def error_budget(
        self, model: Model, centres_nm: Floats, flare: Flare, sphere_effect: float, white: White
    ) -> ErrorBudget | None:
        """None for an imported model that has seen no card on this booth."""
        cards = [*self.cards, *filter(None, [self.verification])]
        if not cards:
            return None
        return error_budget(
            model,
            self.error_on_cards(model),
            np.vstack([card.responses for card in cards]),
            np.vstack([card.reflectance for card in cards]),
            np.asarray(centres_nm),
            self.wavelength_shift(centres_nm),
            flare,
            sphere_effect,
            white.mottle,
        )

    def distrust(self, model: Model, now: Identity) -> Cause | None:
        """Why this model may give no verdicts."""
        if changes := self.changes(now):
            return Why.MODEL_OUTDATED(changes=changes)
        if self.verification is None:
            return Why.MODEL_UNVERIFIED() if self.imported_from else None
        if (error := float(self.verification.errors(model).mean())) > VERIFICATION_LIMIT:
            return Why.MODEL_OFF(delta_e=error, limit=VERIFICATION_LIMIT)
        return None

    def tied_to(self) -> tuple[str, ...]:
        return "camera", "filters", "lamp"


@dataclass(frozen=True, eq=False)
class Corrections:
    corrector: BandCorrector
    centres_nm: Floats
    sphere_effect: tuple[float, ...] | float
    noise: BoothNoise
    corner_shift_nm: float = 0.0
    flash: bool = False

    @property
    def judge(self) -> SweepJudge:
        by_band = np.broadcast_to(self.sphere_effect, len(self.centres_nm))
        return SweepJudge(self.corrector.white, self.centres_nm, by_band, self.noise)

    @property
    def exposures_s(self) -> list[float]:
        return [band.exposure_s for band in self.corrector.white.bands]


def corrections_of(setup: Setup, daily: Standardisation) -> Corrections:
    radiometer = Radiometer(daily.darks, setup.linearity, setup.flare, daily.full_scale)
    return Corrections(
        BandCorrector(radiometer, daily.white, daily.board_reflectance, setup.registration),
        np.asarray(setup.centres_nm),
        setup.sphere_effect,
        setup.noise,
        setup.corner_shift_nm,
        setup.flash,
    )


R = TypeVar("R", bound=Record)


@dataclass(frozen=True)
class Saved(Generic[R]):
    id: int
    created: datetime
    record: R

    @property
    def age(self) -> timedelta:
        return datetime.now(UTC) - self.created


@dataclass(frozen=True, eq=False)
class Calibration:
    setup: Saved[Setup]
    standardisation: Saved[Standardisation]
    training: Saved[Training]
    model: Model
    doubt: Saved[FailedCheck] | None = None
    """A failed check that no later one has made good."""

    @cached_property
    def error_budget(self) -> ErrorBudget | None:
        setup, white = self.setup.record, self.standardisation.record.white
        sphere_effect = float(np.mean(setup.sphere_effect))
        return self.training.record.error_budget(
            self.model, setup.centres_nm, setup.flare, sphere_effect, white
        )

    @cached_property
    def corrections(self) -> Corrections:
        """Holds working memory, so only one thread may use it."""
        return corrections_of(self.setup.record, self.standardisation.record)

    def needs_setup(self, now: Identity) -> Cause | None:
        """Why nothing can be measured until the full setup is run again."""
        if changes := self.setup.record.changes(now):
            return Why.SETUP_OUTDATED(changes=changes)
        return None

    def needs_standardising(self, now: Identity) -> Cause | None:
        """Why nothing can be measured until the booth is standardised."""
        if changes := self.standardisation.record.changes(now):
            return Why.STANDARDISATION_OUTDATED(changes=changes)
        return None

    def lapse(self, booth: Booth) -> Cause | None:
        """Why numbers get no verdict until the booth is standardised."""
        green, hours = self.standardisation.record.green, booth.limits.standardisation_hours
        if not green.passed:
            return Why.GREEN_FAILED(delta_e=green.delta_e, limit=green.limit)
        if self.doubt and self.doubt.record.routine is Routine.STANDARDISATION:
            return self.doubt.record.cause
        # An age below zero means that the computer's clock was set back.
        if not timedelta(minutes=-5) < self.standardisation.age < timedelta(hours=hours):
            return Why.LAPSED(hours=hours)
        return None

    def problem(self, booth: Booth) -> Cause | None:
        """Why there will be no verdicts, as far as that is known without the camera."""
        now = self.standardisation.record.identity | booth_identity(booth)
        reason = self.needs_setup(now) or self.needs_standardising(now)
        return reason or self.withholds_verdicts(booth, now)

    def withholds_verdicts(self, booth: Booth, now: Identity) -> Cause | None:
        reason = self.training.record.distrust(self.model, now) or self.lapse(booth)
        return reason or (self.doubt.record.cause if self.doubt else None)
