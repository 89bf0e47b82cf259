"""Keep what was measured as a standard."""

from collections.abc import Sequence

from mis_app.analysis.backing import lasting_backing
from mis_app.analysis.capture import Capture
from mis_app.analysis.job import Job
from mis_app.analysis.prints import layout_of
from mis_app.errors import InputError, RefusedError
from mis_app.library.doubted_lots import mark_on
from mis_app.library.ties import tie_to
from mis_app.records.causes import BACKING_QUESTIONS, Cause
from mis_app.records.measurement import Measurement
from mis_app.records.patches import UNUSABLE, PatchResult
from mis_app.records.spectra import Spectra, Spectrum
from mis_app.records.standard import Standard
from mis_app.workspace.search_words import name_key
from mis_app.workspace.workspace import Workspace


def keep_as_standard(
    workspace: Workspace,
    name: str,
    patches: Sequence[PatchResult],
    source: Capture | Measurement,
    settings: Job | Measurement,
    remarks: Sequence[Cause] = (),
) -> Standard:
    """`settings` has the tolerance and the recipe for its lots, and any override."""
    if source.withheld and not settings.override:
        raise InputError(f"This measurement cannot be a standard. {source.withheld}")
    if mark := mark_on(workspace, source):
        raise InputError(f"This measurement cannot be a standard. {mark}")
    if not patches:
        raise InputError("There is no colour to keep. Measure the standard, or draw a region.")
    if unclear := [each for each in remarks if each.kind in BACKING_QUESTIONS]:
        raise RefusedError(unclear[0])
    for patch in patches:
        if doubts := UNUSABLE.intersection(patch.flags):
            raise InputError(
                f"{patch.name} is {' and '.join(sorted(doubts))}, so it cannot be a standard. "
                "Measure it again."
            )
    records = tuple(
        Spectrum(
            name=patch.name,
            reflectance=patch.uncorrected or patch.reflectance,
            conditions=source.conditions,
            simulated=source.simulated,
            tie=tie_to(patch, source.conditions),
        )
        for patch in patches
    )
    recipe = settings.recipe.model_copy(
        update={
            "layout": layout_of(patches),
            "backing": lasting_backing(settings.recipe.backing, Spectra(records)),
        }
    )
    with workspace.database.writing():
        refuse_taken_name(workspace, name)
        return workspace.standards.add(name, Spectra(records), settings.tolerance, recipe=recipe)


def refuse_taken_name(workspace: Workspace, name: str) -> None:
    if not name.strip():
        raise InputError("A standard needs a name.")
    if workspace.standards.named([name_key(name)]):
        raise InputError(f"The library has a standard named {name!r} already. Choose another name.")
