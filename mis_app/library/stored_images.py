"""A stored result's capture and job, made again from its raw frames or its copy of the files."""

from collections.abc import Iterator
from dataclasses import replace

from mis_app.acquisition.sweep import replay_sweep
from mis_app.analysis.capture import Capture, NamedModel
from mis_app.analysis.file_capture import capture_of_files
from mis_app.analysis.job import Job
from mis_app.analysis.picture import quick_picture
from mis_app.errors import InputError
from mis_app.formats.images.opening import open_image
from mis_app.library.doubted_lots import mark_on
from mis_app.progress import Progress, unreported
from mis_app.records.frame import Frame
from mis_app.records.measurement import Measurement
from mis_app.records.spectra import Spectra
from mis_app.workspace.pictures import Srgb, StoredPicture, small_jpeg
from mis_app.workspace.raw_frames import read_frames
from mis_app.workspace.workspace import Workspace


def stored_capture(
    workspace: Workspace, result: Measurement, progress: Progress = unreported
) -> Capture:
    path, store = workspace.measurements.checked_frames_path(result.id), workspace.calibrations
    if not path.exists():
        cause = f"The raw frames of {result.id} {where_frames_are(result)}"
        raise InputError(
            f"{f'{result.id} is an imported batch' if result.batch else cause}, so it has results "
            "but no image. Its spectra, its table and its report can still be exported."
        )
    if not (result.setup_id and result.standardisation_id and result.model_id):
        named = NamedModel("", store.load_model(result.model_id)) if result.model_id else None
        capture = capture_of_files(open_image(path), named, progress)
        return replace(capture, conditions=result.conditions, withheld=result.withheld)
    ids = result.setup_id, result.standardisation_id, result.model_id
    calibration = store.load_calibration(ids)

    def reported() -> Iterator[Frame]:
        for done, frame in enumerate(read_frames(path)):
            progress(f"Opening {result.id}", min(1, done / (calibration.model.band_count + 3)))
            yield frame

    in_memory = workspace.images_in_memory
    in_memory[path] = image = in_memory.get(path) or replay_sweep(
        reported(), calibration.corrections
    )
    mark = mark_on(workspace, result)
    return Capture(
        image,
        calibration.model,
        result.conditions,
        result.simulated,
        result.withheld,
        remarks=(mark,) if mark else (),
        calibration=calibration,
    )


def where_frames_are(result: Measurement) -> str:
    """For a result whose frames are not here."""
    elsewhere = result.booth and not result.model_id
    return f"are on the booth {result.booth}, if it has kept them" if elsewhere else "were dropped"


def job_of(workspace: Workspace, result: Measurement) -> Job:
    if result.standard_id is None:
        records = tuple(dict.fromkeys(p.reference for p in result.patches if p.reference))
        references = Spectra(records) if records else None
    else:
        references = workspace.standards.get(result.standard_id, result.standard_revision).spectra
    return Job(
        result.standard,
        references,
        result.tolerance,
        result.lot,
        override=result.override,
        recipe=result.recipe,
        standard_id=result.standard_id,
        standard_revision=result.standard_revision,
        customer=result.customer,
        operator=result.operator,
    )


def stored_picture(workspace: Workspace, result: Measurement) -> StoredPicture | None:
    """The small picture that was kept, or else one drawn from the raw frames if they remain."""
    store = workspace.measurements
    if (kept := store.picture(result.id)) or not store.frames_path(result.id).exists():
        return kept
    srgb = drawn_picture(workspace, result)
    return StoredPicture(small_jpeg(srgb), srgb.shape[1])


def drop_frames(workspace: Workspace, result_id: str) -> int:
    """Delete its raw frames and its placements', and keep a picture. Returns the bytes freed."""
    store, freed_bytes = workspace.measurements, 0
    for each in [result_id, *(placement.id for placement in store.load(result_id).placements)]:
        if store.frames_path(each).exists() and not store.picture(each):
            store.add_picture(each, drawn_picture(workspace, store.load(each)))
        freed_bytes += store.drop_frames(each)
    return freed_bytes


def drawn_picture(workspace: Workspace, result: Measurement) -> Srgb:
    capture = stored_capture(workspace, result)
    return quick_picture(capture.image, capture.model, result.tolerance).srgb
