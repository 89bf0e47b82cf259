"""What the operator wants measured, and against what."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from calibration.colorimetry import Viewing
from calibration.errors import DataError
from mis_app.analysis.evenness import with_evenness
from mis_app.analysis.field import Field
from mis_app.analysis.locating import check_drawn, locate_patches
from mis_app.analysis.patches import Located, judge_patches, measure_patches
from mis_app.analysis.prints import print_patches
from mis_app.analysis.reconstruction import Reconstruction
from mis_app.analysis.uniformity import with_uniformity
from mis_app.analysis.yarn import yarn_patches
from mis_app.errors import InputError
from mis_app.records.causes import Cause, Why
from mis_app.records.measurement import overall_verdict
from mis_app.records.patches import Patch, PatchResult
from mis_app.records.recipe import Recipe
from mis_app.records.spectra import UNKNOWN_CONDITIONS, Conditions, Spectra
from mis_app.records.spectral_image import SpectralImage
from mis_app.records.standard import Standard
from mis_app.records.tolerance import Tolerance, Verdict


@dataclass(frozen=True)
class Job:
    standard: str = ""
    references: Spectra | None = None
    tolerance: Tolerance = field(default_factory=Tolerance)
    lot: str = ""
    """If it is empty, the lot gets the standard's next number when it is saved."""
    drawn: tuple[Patch, ...] | None = None
    """Regions that the operator has drawn or edited. Without them, the sample is looked for."""
    override: str | None = None
    """A reason for taking verdicts from a lapsed or failed standardisation."""
    recipe: Recipe = field(default_factory=Recipe)
    standard_id: int | None = None
    standard_revision: int | None = None
    customer: str = ""
    operator: str = ""
    departing: tuple[str, str] | None = None
    """Who chose this tolerance in place of the standard's, and why."""
    looking: Viewing | None = None
    """The lamp of the picture, if that is not the tolerance's first. It judges nothing."""

    @property
    def as_seen(self) -> Tolerance:
        """For pictures and swatches."""
        return (
            self.tolerance.model_copy(update={"viewings": (self.looking,)})
            if self.looking
            else self.tolerance
        )

    def against(self, standard: Standard) -> "Job":
        """A standard of the library brings its tolerance and its recipe."""
        return replace(
            self.against_spectra(standard.name, standard.spectra),
            tolerance=standard.tolerance,
            recipe=standard.recipe,
            standard_id=standard.id,
            standard_revision=standard.revision,
            customer=standard.customer,
        )

    def against_spectra(self, name: str, references: Spectra | None) -> "Job":
        """References from outside the library, with their file's tolerance or else the usual."""
        stated = references.records[0].tolerance if references else None
        return Job(
            name if references else "",
            references,
            stated or Tolerance(),
            self.lot,
            override=self.override,
            recipe=Recipe(kind=self.recipe.kind, block_mm=self.recipe.block_mm),
            operator=self.operator,
            looking=self.looking,
        )

    def locates_like(self, other: "Job") -> bool:
        """Whether the same image gives the same patches."""
        return (
            self.references == other.references
            and self.drawn == other.drawn
            and self.recipe.with_blocks(None) == other.recipe.with_blocks(None)
        )

    def judges_like(self, other: "Job") -> bool:
        """Whether the numbers of one may be shown beside the settings of the other."""
        return self.references == other.references and self.tolerance == other.tolerance


@dataclass(frozen=True)
class Evaluation:
    patches: tuple[PatchResult, ...]
    problem: Cause | None = None
    """Why there is nothing to judge, such as an empty booth or another card."""
    remarks: tuple[Cause, ...] = ()
    located: Located | None = None

    def recipe(self, job: Job) -> Recipe:
        """The job's, with the print's colours and the backing as they were found."""
        located = self.located or Located(())
        # "The surround" or "the lighter" would be something else in a later lot.
        answered = job.recipe.backing in ("surround", "lighter", "darker")
        lasting = None if answered else job.recipe.backing
        found = {
            "palette": located.palette or job.recipe.palette,
            "backing": located.backing or lasting,
        }
        return job.recipe.model_copy(update=found)

    @property
    def verdict(self) -> Verdict | None:
        return overall_verdict(self.patches, self.remarks)

    def merging(self, job: Job, rows: Sequence[int]) -> Recipe:
        """The recipe in which these of a print's patches, counted from 0, are one colour."""
        colours = self.located.colours if self.located else ()
        if len(set(rows)) < 2 or not set(rows) <= set(range(len(colours))):
            raise InputError(f"To merge, name two or more of the print's {len(colours)} colours.")
        recipe = self.recipe(job)
        assert recipe.palette is not None
        palette = recipe.palette.merged(colours[row] for row in rows)
        return recipe.model_copy(update={"palette": palette, "count": None, "layout": None})


def evaluate(
    image: SpectralImage,
    model: Reconstruction,
    job: Job,
    *,
    give_verdicts: bool,
    located: Located | None = None,
    conditions: Conditions = UNKNOWN_CONDITIONS,
) -> Evaluation:
    """`located` saves looking again for patches that are known."""
    try:
        if located is None:
            located = _locate(image, job)
            is_card = job.recipe.kind == "plain" and job.references and len(job.references) > 1
            if image.shows_strip and not (job.drawn or is_card):
                located = replace(located, remarks=(Why.STRIP_IN_VIEW(),))
        patches = measure_patches(image, model, located.patches, job.recipe.profile, conditions)
        if located.extents:
            patches = with_evenness(image, model, patches, located.extents, job.tolerance)
        judged = give_verdicts and located.complete
        patches = judge_patches(patches, job.tolerance, give_verdicts=judged)
    except DataError as error:
        return Evaluation((), Cause.of(error))
    remarks: tuple[Cause, ...] = ()
    if job.recipe.block_mm:
        patches, remarks = with_uniformity(
            image, model, patches, job.tolerance, job.recipe.block_mm
        )
    return Evaluation(
        patches, None, located.remarks + _not_judged(located, job.references) + remarks, located
    )


def _locate(image: SpectralImage, job: Job) -> Located:
    references, drawn, recipe = job.references, job.drawn, job.recipe
    if drawn == ():
        return Located(())
    if recipe.kind == "print":
        return print_patches(Field(image), drawn[-1].region if drawn else None, references, recipe)
    if recipe.kind == "yarn":
        return yarn_patches(Field(image), drawn, references, recipe.backing)
    if drawn:
        return check_drawn(Field(image), drawn)
    return locate_patches(image, references, recipe.backing)


def _not_judged(located: Located, references: Spectra | None) -> tuple[Cause, ...]:
    judged = {patch.reference for patch in located.patches}
    names = [each.name for each in (references.records if references else ()) if each not in judged]
    return (Why.COLOURS_NOT_JUDGED(names=names),) if names and judged and located.complete else ()
