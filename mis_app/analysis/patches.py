"""From regions of an image to reflectances, colours and verdicts."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from calibration.colorimetry import delta_e, to_lab
from calibration.pixels.regions import region_statistics
from calibration.segmentation.palette import Palette
from calibration.segmentation.tint import neighbours_tint
from mis_app.analysis.correcting import corrected
from mis_app.analysis.evenness import Extents
from mis_app.analysis.reconstruction import Reconstruction
from mis_app.qc.judging import judge_all
from mis_app.qc.other_errors import errors_of
from mis_app.records.causes import BARS_A_VERDICT, Cause
from mis_app.records.coverage import FieldCoverage
from mis_app.records.doubt import NO_BOOTH_DOUBT, BoothDoubt, Doubt, NamedProfile
from mis_app.records.judgement import Lab
from mis_app.records.patches import UNUSABLE, Flag, Patch, PatchResult
from mis_app.records.spectra import UNKNOWN_CONDITIONS, Conditions
from mis_app.records.spectral_image import SpectralImage
from mis_app.records.tolerance import Tolerance, Verdict


def measure_patches(
    image: SpectralImage,
    model: Reconstruction,
    patches: Sequence[Patch],
    profile: NamedProfile | None = None,
    conditions: Conditions = UNKNOWN_CONDITIONS,
) -> tuple[PatchResult, ...]:
    """Not judged yet."""
    field_rows, field_columns = image.sample_area.slices(image.shape)
    read = []
    for patch in patches:
        rows, columns, inside = patch.pixels(image.shape)
        mean, variance, count = region_statistics(image.bands, rows, columns, inside)
        if patch.fine and patch.mask:
            mean = mean - neighbours_tint(image.bands, rows, columns, inside)
        clipped = image.is_clipped(rows, columns, inside)
        on_field = all(
            field.start <= part.start and part.stop <= field.stop
            for field, part in ((field_rows, rows), (field_columns, columns))
        )
        doubts = {Flag.CLIPPED: clipped, Flag.OFF_FIELD: not on_field, Flag.THIN: patch.thin}
        read.append(
            PatchResult(
                **{field: getattr(patch, field) for field in Patch.model_fields},
                pixel_count=count,
                responses=mean.tolist(),
                variance=variance.tolist(),
                reflectance=(),
                lab=(0, 0, 0),
                flags=tuple(flag for flag, raised in doubts.items() if raised),
                judgement=None,
                verdict=None,
                evenness=getattr(patch, "evenness", None),
            )
        )
    return with_model(read, model, profile, conditions, image.doubt)


def with_model(
    patches: Sequence[PatchResult],
    model: Reconstruction,
    profile: NamedProfile | None = None,
    conditions: Conditions = UNKNOWN_CONDITIONS,
    booth: BoothDoubt = NO_BOOTH_DOUBT,
) -> tuple[PatchResult, ...]:
    """The reflectances of their responses, which are still to be judged."""
    if not patches:
        return ()
    responses = np.array([patch.responses for patch in patches])
    reflectance, uncorrected, errors = corrected(patches, model, profile, conditions, booth)
    doubts = {
        Flag.OUT_OF_RANGE: model.out_of_range(responses),
        Flag.ABOVE_ONE: reflectance.max(axis=1) > 1,
    }
    results = []
    for index, (patch, spectrum) in enumerate(zip(patches, reflectance.tolist(), strict=True)):
        flags = [flag for flag in patch.flags if flag not in doubts]
        flags += [flag for flag, raised in doubts.items() if raised[index]]
        changes = {
            "reflectance": tuple(spectrum),
            "uncorrected": uncorrected[index],
            "doubt": _with_neighbours(errors[index], patch),
            "flags": tuple(flags),
            "uniformity": None,
        }
        results.append(patch.model_copy(update=changes))
    return tuple(results)


def _with_neighbours(doubt: Doubt | None, patch: Patch) -> Doubt | None:
    """A standard that the booth has read as a print has the same tail in it."""
    if doubt is None or not (patch.stray or patch.tint_left):
        return doubt
    changes = {
        "neighbours": 0.0 if doubt.basis.is_relative else patch.stray,
        "tint": math.hypot(doubt.tint, patch.tint_left),
    }
    return doubt.model_copy(update=changes)


def judge_patches(
    patches: Sequence[PatchResult], tolerance: Tolerance, *, give_verdicts: bool
) -> tuple[PatchResult, ...]:
    """The same reflectances, with their colours, judgements and verdicts under this tolerance."""
    if not patches:
        return ()
    reflectance = np.array([patch.reflectance for patch in patches])
    standards = {
        index: patch.reference.reflectance
        for index, patch in enumerate(patches)
        if patch.reference and UNUSABLE.isdisjoint(patch.flags)
    }
    rows, doubts = list(standards), [patch.doubt for patch in patches if patch.doubt]
    errors = errors_of(reflectance, doubts) if len(doubts) == len(patches) else None
    tied = [doubts[row].basis.is_relative for row in rows] if errors else False
    judged = judge_all(
        list(standards.values()), reflectance[rows], tolerance, errors and errors[rows], tied
    )
    uncertainties = {row: each.primary.uncertainty for row, each in zip(rows, judged, strict=True)}
    if errors and (others := [row for row in range(len(patches)) if row not in standards]):
        figures = errors[others].uncertainty(tolerance.viewings[0], tolerance.formula)
        uncertainties |= zip(others, figures.tolist(), strict=True)
    judgements = dict(zip(standards, judged, strict=True))
    verdicts = {index: each.verdict for index, each in judgements.items() if give_verdicts}
    patches = _with_evenness(patches, tolerance)
    verdicts |= {index: Verdict.FAIL for index in verdicts if patches[index].unevenness(tolerance)}
    labs = to_lab(reflectance, tolerance.viewings[0]).tolist()
    return tuple(
        patch.model_copy(
            update={
                "lab": tuple(labs[index]),
                "judgement": judgements.get(index),
                "verdict": verdicts.get(index),
                "uncertainty": uncertainties.get(index),
            }
        )
        for index, patch in enumerate(patches)
    )


def _with_evenness(patches: Sequence[PatchResult], tolerance: Tolerance) -> list[PatchResult]:
    found = {index: patch.evenness for index, patch in enumerate(patches) if patch.evenness}
    pairs = np.reshape([(each.usual, each.odd) for each in found.values()], (-1, 2, 31))
    labs = (to_lab(pairs, viewing) for viewing in tolerance.viewings)
    worst = np.max([delta_e(lab[:, 0], lab[:, 1], tolerance.formula) for lab in labs], axis=0)
    judged = list(patches)
    for (index, each), figure in zip(found.items(), worst.tolist(), strict=True):
        evenness = each.model_copy(update={"delta_e": figure})
        judged[index] = patches[index].model_copy(update={"evenness": evenness})
    return judged


@dataclass(frozen=True)
class Located:
    """What to measure, and what was noticed on the way."""

    patches: tuple[Patch, ...]
    remarks: tuple[Cause, ...] = ()
    palette: Palette | None = None
    colours: tuple[int, ...] = ()
    """For a print: each patch's number in the palette."""
    extents: Extents | None = None
    """Without them, patches keep the evenness that they have."""
    coverage: FieldCoverage | None = None
    backing: Lab | None = None
    """The colour of the backing that was declared and found."""
    barred: bool = False
    """For a stored result that got no verdicts, whatever its remarks say."""

    @property
    def complete(self) -> bool:
        """False if it is not known what is what, so that no patch can be judged."""
        return not (self.barred or any(remark.kind in BARS_A_VERDICT for remark in self.remarks))
