"""A result as it is stored. It never changes; recomputing adds a revision."""

from collections.abc import Iterable
from datetime import datetime

from pydantic import BaseModel, ConfigDict, Field

from mis_app import __version__
from mis_app.records.causes import BARS_A_PASS, Cause, Why
from mis_app.records.coverage import FieldCoverage
from mis_app.records.judgement import LampJudgement
from mis_app.records.patches import PatchResult
from mis_app.records.recipe import PLAIN, Recipe
from mis_app.records.spectra import Conditions
from mis_app.records.tolerance import Tolerance, Verdict

_LASTING = Why.BEFORE_FAILED_CHECK, Why.STANDARD_CHANGED


def _now() -> datetime:
    return datetime.now().astimezone()


class Placement(BaseModel):
    """One placement of an averaged sample. It is a stored measurement with frames of its own."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    id: str
    distance: float
    """Its ΔE from the average, in the patch where that is largest."""
    dropped: bool = False
    """Left out of the average by the operator."""


class Departure(BaseModel):
    """Who had a lot judged under another tolerance than its standard's, and why."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    by: str
    reason: str
    usual: Tolerance
    usual_verdict: Verdict | None

    def __str__(self) -> str:
        verdict = self.usual_verdict.upper() if self.usual_verdict else "no verdict"
        return (
            f"Under the standard's own tolerance: {verdict}. {self.by} chose another, because: "
            f"“{self.reason}”."
        )


class Measurement(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    id: str = Field(default="", exclude=True)
    """Given by the workspace."""
    revises: str | None = None
    placement_of: str | None = None
    """On a second or later placement, the id of the first. It and the average that follows it
    are both revisions of the lot's result, so lists and trends show the average alone."""
    placements: tuple[Placement, ...] = ()
    """On an average, its placements. Its picture, regions and masks are those of the first."""
    created: datetime = Field(default_factory=_now)
    software: str = __version__
    simulated: bool
    conditions: Conditions
    """Its date is that of the frames, which a revision keeps."""
    source: str = ""
    """The name of the file or folder that it was measured from. It then has no calibration."""
    batch: int | None = None
    """Its number among the batches that came in spectra files. It then has no image either."""
    booth: str = ""
    """Its name, in a shared library."""
    former_id: str = ""
    """In the workspace from which it was moved there."""
    setup_id: int | None = None
    standardisation_id: int | None = None
    model_id: int | None = None
    standard: str = ""
    standard_id: int | None = None
    """Set if the standard came from the library, with the revision that was used."""
    standard_revision: int | None = None
    customer: str = ""
    operator: str = ""
    lot: str = ""
    lot_counted: bool = False
    """The number was the standard's next, and nobody typed it."""
    tolerance: Tolerance
    departure: Departure | None = None
    """Set if that is not its standard's tolerance."""
    withheld: Cause | None = None
    """Why the calibration allowed no verdicts."""
    override: str | None = None
    """The operator's reason for taking verdicts all the same."""
    remarks: tuple[Cause, ...] = ()
    """What belongs beside the verdict, such as that the instruments differ."""
    recipe: Recipe = PLAIN
    """How the sample was split or masked, as a standard keeps it."""
    coverage: FieldCoverage | None = None
    patches: tuple[PatchResult, ...]

    @property
    def spread(self) -> float | None:
        """Of an average: the largest ΔE of a placement from it."""
        return max((each.distance for each in self.placements if not each.dropped), default=None)

    @property
    def verdict(self) -> Verdict | None:
        return overall_verdict(self.patches, self.remarks)

    @property
    def worst_delta_e(self) -> float | None:
        """Of any patch under any lamp."""
        return lamp.delta_e if (lamp := worst_lamp(self.patches)) else None

    @property
    def limit_of_worst(self) -> float:
        """The limit under the lamp of `worst_delta_e`."""
        lamp = worst_lamp(self.patches)
        return self.tolerance.limit_under(lamp.viewing) if lamp else self.tolerance.limit

    @property
    def is_within_limit(self) -> bool:
        """A lot that is too close to call gets a warning even if it reads above its limit."""
        judged = self.verdict in (Verdict.PASS, Verdict.WARN)
        return judged and (self.share_of_limit or 0) <= 1

    @property
    def share_of_limit(self) -> float | None:
        """The largest of any colour and any limit but that on evenness. Above 1, one is broken."""
        judgements = [patch.judgement for patch in self.patches if patch.judgement]
        return max((each.checks(self.tolerance)[0].share for each in judgements), default=None)

    @property
    def unevenness(self) -> float | None:
        """The largest in ΔE, if that is beyond the limit."""
        return max(filter(None, (p.unevenness(self.tolerance) for p in self.patches)), default=None)

    @property
    def was_judged(self) -> bool:
        return any(patch.verdict for patch in self.patches)

    @property
    def measured(self) -> datetime:
        return self.conditions.date or self.created

    @property
    def notes(self) -> tuple[str, ...]:
        """The remarks in words."""
        return tuple(map(str, self.remarks))

    @property
    def mark(self) -> Cause | None:
        return mark_among(self.remarks)

    @property
    def lasting_remarks(self) -> tuple[Cause, ...]:
        """Those on the booth's state, which hold however its frames are judged again."""
        return tuple(each for each in self.remarks if each.kind in _LASTING)

    def revision(self, **changes: object) -> "Measurement":
        """A new result, not yet stored, that takes this one's place in lists and trends."""
        fresh = {"id": "", "revises": self.id, "created": _now(), "software": __version__}
        return self.model_copy(update=fresh | {"former_id": ""} | changes)


def worst_lamp(patches: Iterable[PatchResult]) -> LampJudgement | None:
    lamps = (patch.judgement.worst for patch in patches if patch.judgement)
    return max(lamps, key=lambda lamp: lamp.delta_e, default=None)


def mark_among(remarks: tuple[Cause, ...]) -> Cause | None:
    """That a check of the booth failed after the sweep."""
    return next((each for each in remarks if each.kind is Why.BEFORE_FAILED_CHECK), None)


def overall_verdict(patches: Iterable[PatchResult], remarks: Iterable[Cause]) -> Verdict | None:
    """The worst. A lot can fail, but not pass, while some part of it could not be judged."""
    verdicts = {patch.verdict for patch in patches if patch.reference}
    verdicts |= {None for remark in remarks if remark.kind in BARS_A_PASS}
    for verdict in (Verdict.FAIL, None, Verdict.WARN, Verdict.PASS):
        if verdict in verdicts:
            return verdict
    return None
