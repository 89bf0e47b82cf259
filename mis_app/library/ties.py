"""Tie a customer's digital standard to the booth's reading of its physical swatch."""

from collections.abc import Sequence

import numpy as np

from calibration.colorimetry import CMC, DAYLIGHT, delta_e, to_lab
from mis_app.errors import InputError, option_hint
from mis_app.library.lots import latest_result
from mis_app.qc.other_errors import BRIGHTENER_GLOW, MOST_GLOSS, brightener_glow, errors_of
from mis_app.records.doubt import Basis, Tie
from mis_app.records.measurement import Measurement
from mis_app.records.patches import PatchResult
from mis_app.records.spectra import Conditions, Spectra, Spectrum
from mis_app.records.standard import Standard
from mis_app.workspace.workspace import Workspace

# In CMC, beyond gloss, brighteners and the model's own error: what two instruments may differ by.
_MOST_DISAGREEMENT = 2.0
# What cloth and uncoated paper mirror at most.
_MATT_GLOSS = 0.005


def tie(workspace: Workspace, result_id: str, *, glossy: bool = False) -> Standard:
    """The result is of the standard's own swatch, measured as a lot of that standard. Gloss looks
    like a lighter shade, so only the operator can say that the swatch is `glossy`."""
    with workspace.database.writing():
        result = latest_result(workspace, result_id)
        if result.standard_id is None:
            raise InputError(
                f"{result.id} was not measured against a standard of the library. Choose the "
                "standard, and measure its swatch."
            )
        standard = workspace.standards.get(result.standard_id, originals=True)
        swatches = {
            patch.reference.reflectance: patch
            for patch in trusted_swatches(result)
            if patch.reference
        }
        records = []
        for record in standard.spectra.records:
            if (swatch := swatches.get(record.reflectance)) is None:
                raise InputError(
                    f"In {result.id}, {record.name} is missing, uneven or has no verdict. Lay it "
                    "flat and clean, and measure it again."
                )
            _refuse_another_colour(swatch, record, result.conditions, glossy)
            records.append(record.model_copy(update={"tie": tie_to(swatch, result.conditions)}))
        return _revised(workspace, standard, records, f"Tied to its swatch, {result.id}.")


def untie(workspace: Workspace, standard_id: int) -> Standard:
    with workspace.database.writing():
        standard = workspace.standards.get(standard_id, originals=True)
        records = [each.model_copy(update={"tie": None}) for each in standard.spectra.records]
        return _revised(workspace, standard, records, "Untied.")


def tie_to(swatch: PatchResult, conditions: Conditions) -> Tie | None:
    if swatch.doubt is None or conditions.date is None:
        return None
    reading = swatch.uncorrected or swatch.reflectance
    return Tie(reading=reading, model=swatch.doubt.model, made=conditions.date)


def trusted_swatches(result: Measurement) -> list[PatchResult]:
    """Its patches that have a standard, were judged and are even."""
    if doubt := result.withheld or result.mark:
        raise InputError(f"{result.id} cannot teach the booth. {doubt}")
    if not any(patch.doubt for patch in result.patches):
        raise InputError(f"{result.id} has no model, or is from MIS 0.1.0. Measure it again.")
    swatches = [
        patch
        for patch in result.patches
        if patch.verdict and not patch.unevenness(result.tolerance)
    ]
    if not swatches:
        raise InputError(
            f"{result.id} has no even swatch with a verdict. Choose the swatch's standard, lay "
            "it flat and measure it again."
        )
    return swatches


def _revised(
    workspace: Workspace, standard: Standard, records: Sequence[Spectrum], reason: str
) -> Standard:
    spectra = Spectra(tuple(records))
    return workspace.standards.revise(
        standard.id, spectra=spectra, recipe=standard.recipe, reason=reason
    )


def _refuse_another_colour(
    swatch: PatchResult, standard: Spectrum, conditions: Conditions, glossy: bool
) -> None:
    assert swatch.doubt is not None
    if swatch.doubt.basis is Basis.SAME_BOOTH:
        raise InputError(
            f"{standard.name} was measured on this booth, so it needs no tie. If its swatch has "
            "changed, save it as a new standard."
        )
    both = np.array([standard.reflectance, swatch.uncorrected or swatch.reflectance])
    theirs, ours = both
    gloss = np.linspace(0, MOST_GLOSS, 46) * (standard.conditions.specular != conditions.specular)
    added = gloss[:, None, None] * (1 - ours) * (-1 if conditions.specular == "included" else 1)
    glow = np.linspace(-1, 1, 21)[:, None] * brightener_glow(both).max() * BRIGHTENER_GLOW
    left = delta_e(to_lab(theirs), to_lab(ours + added + glow)).min(axis=1)
    if_matt = left[gloss <= _MATT_GLOSS].min()
    conditional = dict.fromkeys(["gloss", "mirrored", "gain", "shift_nm", "brightener"], 0.0)
    own = errors_of(ours[None], [swatch.doubt.model_copy(update=conditional)])
    most = _MOST_DISAGREEMENT + own.uncertainty(DAYLIGHT, CMC)[0]
    if left.min() > most:
        raise InputError(
            f"This swatch is {left.min():.1f} CMC(2:1) from {standard.name}, which is more than "
            "instruments differ by. It is another colour, so it was not tied. Measure the "
            "standard's own swatch."
        )
    if if_matt > most and not glossy:
        raise InputError(
            f"This swatch is {if_matt:.1f} CMC(2:1) from {standard.name}, so it was not tied. If "
            f"its surface is shiny, that explains it: tie it as glossy{option_hint('--glossy')}. "
            "If it is matt, it is another colour."
        )
