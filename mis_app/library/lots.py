"""A lot's whole life: saving, numbering, revising, averaging, deciding and voiding.

Every front end calls these. Each rule is checked in the transaction that stores the outcome.
"""

from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from datetime import datetime

from mis_app.analysis.averaging import average, in_order_of, rejudged
from mis_app.analysis.backing import lasting_backing
from mis_app.analysis.capture import Capture, measurement_of
from mis_app.analysis.job import Evaluation, Job
from mis_app.analysis.picture import quick_picture
from mis_app.errors import InputError, RefusedError
from mis_app.formats.user_files import one_line
from mis_app.library import models
from mis_app.library.departures import accounted, with_usual_verdict
from mis_app.library.doubted_lots import with_later_failure
from mis_app.library.new_lots import add_new, counted
from mis_app.library.recomputing import under_model
from mis_app.library.stored_images import job_of
from mis_app.records.audit import Role
from mis_app.records.decision import Decision, Voiding
from mis_app.records.measurement import Measurement
from mis_app.records.tolerance import Tolerance, Verdict
from mis_app.workspace.measurement_files import FileColumns
from mis_app.workspace.measurement_ids import waiting_number
from mis_app.workspace.pictures import Srgb
from mis_app.workspace.workspace import Workspace


def save(
    workspace: Workspace,
    capture: Capture,
    job: Job,
    evaluation: Evaluation,
    picture: Srgb | None = None,
) -> Measurement:
    """A new lot. `picture` is the true-colour image, if that has been drawn already."""
    result = _accounted_result(workspace, capture, job, evaluation)
    result = with_later_failure(workspace, result, capture)

    def finished() -> Measurement:
        return _with_answer_kept(workspace, _with_file_model(workspace, result, capture), job)

    with _files(workspace, capture, result, picture) as files:
        stored = add_new(workspace, files, finished)
    if capture.frames:
        # Not by its id: an outage just now must not make a stored lot look unsaved.
        path = workspace.measurements.files.frames_file(files["file_stem"])
        workspace.images_in_memory[path] = capture.image
    return stored


def revise(
    workspace: Workspace,
    result_id: str,
    capture: Capture,
    job: Job,
    evaluation: Evaluation,
    picture: Srgb | None = None,
) -> Measurement:
    """The lot's own image, judged again with other regions, standard, tolerance or model."""
    result = _accounted_result(
        workspace, capture, job, evaluation, latest_result(workspace, result_id)
    )
    pictured = workspace.measurements.files.written((), picture, simulated=result.simulated)
    with pictured as files, _changing(workspace, result_id) as latest:
        _refuse_batch(latest)
        if latest.placements:
            raise InputError(f"{latest.id} is an average, and one image cannot take its place.")
        kept = {
            "revises": latest.id,
            "lot": latest.lot,
            "lot_counted": latest.lot_counted,
            "remarks": tuple(dict.fromkeys(latest.lasting_remarks + result.remarks)),
            "model_id": result.model_id or latest.model_id,
        }
        result = result.model_copy(update=kept)
        moved = (result.standard_id, result.standard) != (latest.standard_id, latest.standard)
        if moved and (latest.lot_counted or not latest.lot):
            result = counted(workspace, result)
        return workspace.measurements.add(_with_answer_kept(workspace, result, job), files)


def add_placement(workspace: Workspace, result_id: str, capture: Capture, job: Job) -> Measurement:
    """Returns the average of them all. It and the placement are revisions: the lot counts once."""
    shown = latest_result(workspace, result_id)
    _refuse_batch(shown)
    # Its standard as it was then, whatever has been tied or revised since.
    job = replace(
        job_of(workspace, shown), drawn=job.drawn, override=job.override, operator=job.operator
    )
    placement = with_later_failure(workspace, _result(capture, job, capture.evaluate(job)), capture)
    elsewhere = placement.setup_id and not shown.setup_id
    if elsewhere or (placement.simulated, bool(placement.source)) != (
        shown.simulated,
        bool(shown.source),
    ):
        raise InputError(f"{shown.id} was not measured on this booth. Measure it as a new lot.")
    in_order_of(shown.patches, placement.patches)
    store = workspace.measurements
    with _files(workspace, capture, placement) as files, _changing(workspace, result_id) as latest:
        links = {"revises": latest.id, "placement_of": _placement_ids(latest)[0]}
        placement = _with_file_model(workspace, placement.model_copy(update=links), capture)
        placement = accounted(workspace, placement, latest)
        return store.add(_averaged(workspace, latest, added=[store.add(placement, files)]))


def drop_placements(workspace: Workspace, result_id: str, numbers: Collection[int]) -> Measurement:
    """Average again without these, counted from 1, and with all the others."""
    with _changing(workspace, result_id) as latest:
        ids = dict(enumerate((placement.id for placement in latest.placements), 1))
        if not ids:
            raise InputError(f"{latest.id} is a single placement. Add another to average them.")
        if not set(numbers) <= set(ids):
            raise InputError(f"{latest.id} has placements 1 to {len(ids)}. Choose among those.")
        dropped = [ids[number] for number in numbers]
        return workspace.measurements.add(_averaged(workspace, latest, dropped=dropped))


def under_tolerance(workspace: Workspace, stored: Measurement, tolerance: Tolerance) -> Measurement:
    """What `change_tolerance` would store. It needs no image."""
    if stored.placements:
        return _averaged(workspace, stored, tolerance=tolerance)
    return rejudged(stored, tolerance)


def change_tolerance(
    workspace: Workspace, result_id: str, tolerance: Tolerance, departing: tuple[str, str] | None
) -> Measurement:
    with _changing(workspace, result_id) as latest:
        result = under_tolerance(workspace, latest, tolerance)
        return workspace.measurements.add(accounted(workspace, result, latest, departing))


def renumber(workspace: Workspace, result_id: str, lot: str) -> Measurement:
    if not (lot := one_line(lot)):
        raise InputError("A lot number cannot be empty. Type the right one.")
    with _changing(workspace, result_id) as latest:
        if lot == latest.lot:
            return latest
        return workspace.measurements.amend(latest, lot=lot, lot_counted=False)


def recompute(
    workspace: Workspace, result_id: str, model_id: int | None = None, method: str | None = None
) -> Measurement:
    """With this model, with one trained by this method, or else with the one in force."""
    store, old = workspace.measurements, latest_result(workspace, result_id)
    _refuse_batch(old)
    model_id, model = models.other_model(workspace, old, model_id, method)
    # Each placement is stored anew, so that dropping one later averages the same model's numbers.
    parts = [
        with_usual_verdict(under_model(workspace, store.load(each), model, model_id))
        for each in _placement_ids(old)
    ]
    with _changing(workspace, result_id):
        if not old.placements:
            return store.add(parts[0])
        link = {"placement_of": old.placements[0].id}
        parts = [store.add(part.model_copy(update=link)) for part in parts]
        dropped = [new.id for new, was in zip(parts, old.placements, strict=True) if was.dropped]
        averaged = average(old, parts, dropped, old.tolerance)
        return store.add(with_usual_verdict(averaged).model_copy(update={"model_id": model_id}))


def needs_reason(result: Measurement, accepted: bool) -> bool:
    """Whether a decision goes against the verdict, or accepts what is not known to be good."""
    return not result.is_within_limit if accepted else result.verdict is Verdict.PASS


def decide(
    workspace: Workspace, result_ids: Sequence[str], accepted: bool, by: str, note: str = ""
) -> Decision:
    """On all of them, or on none."""
    decision = Decision(accepted, workspace.signed(by), one_line(note), datetime.now().astimezone())
    if not decision.by:
        raise InputError("A decision needs the name of the person who takes it. Give yours.")
    with workspace.database.writing():
        for result in (latest_result(workspace, each) for each in result_ids):
            if needs_reason(result, accepted) and not decision.note:
                state = f"the verdict {result.verdict.upper()}" if result.verdict else "no verdict"
                action = "accept" if accepted else "reject"
                raise InputError(
                    f"{result.id} has {state}. To {action} it, give a reason as a note."
                )
            workspace.measurements.add_decision(result.id, decision)
    return decision


def void(workspace: Workspace, result_ids: Sequence[str], by: str, reason: str) -> Voiding:
    """For a wrong measurement, not a bad lot. All of them, or none."""
    voiding = Voiding(workspace.signed(by), one_line(reason), datetime.now().astimezone())
    if not (voiding.by and voiding.reason):
        raise InputError("To void a result, give your name and the reason.")
    with workspace.database.writing():
        for result_id in result_ids:
            workspace.measurements.void(latest_result(workspace, result_id).id, voiding)
    return voiding


def latest_result(workspace: Workspace, result_id: str) -> Measurement:
    """Refuses any other: acting on an earlier revision would silently undo the later ones."""
    result = workspace.measurements.load(result_id)
    if workspace.measurements.voiding(result_id):
        raise InputError(f"{result.id} is void. Measure the lot again.")
    if later := workspace.measurements.superseded_by(result_id):
        raise InputError(f"{result.id} was revised as {later}. Use {later} instead.")
    if waiting_number(result.id):
        raise InputError(
            f"{result.id} is waiting for the shared library. Try again once it is sent."
        )
    if result.placement_of:
        raise InputError(f"{result.id} is one placement of {result.placement_of}. Use the lot.")
    return result


@contextmanager
def _changing(workspace: Workspace, result_id: str) -> Iterator[Measurement]:
    with workspace.database.writing():
        yield latest_result(workspace, result_id)


def _refuse_batch(result: Measurement) -> None:
    if result.batch:
        raise InputError(
            f"{result.id} is an imported batch, which another instrument measured. To have this "
            "booth's reading, measure it as a new lot."
        )


def _result(capture: Capture, job: Job, evaluation: Evaluation) -> Measurement:
    if evaluation.problem:
        raise RefusedError(evaluation.problem)
    return measurement_of(capture, job, evaluation)


def _accounted_result(
    workspace: Workspace,
    capture: Capture,
    job: Job,
    found: Evaluation,
    earlier: Measurement | None = None,
) -> Measurement:
    """Slow, so done before the transaction. The revisions that it reads never change."""

    def verdict_under(usual: Tolerance) -> Verdict | None:
        return capture.evaluate(replace(job, tolerance=usual), found.located).verdict

    return accounted(workspace, _result(capture, job, found), earlier, job.departing, verdict_under)


def _with_answer_kept(workspace: Workspace, result: Measurement, job: Job) -> Measurement:
    """What the operator says of the backing is asked once, so the standard keeps it."""
    backing = lasting_backing(result.recipe.backing, job.references)
    shared = workspace.shared
    may = not shared or (shared.role is Role.SUPERVISOR and shared.database.is_writing)
    if may and result.standard_id and isinstance(job.recipe.backing, str) and backing:
        recipe = workspace.standards.get(result.standard_id).recipe
        if recipe.kind != result.recipe.kind:
            recipe = recipe.of_kind(result.recipe.kind)
        # That one lot had no backing does not take back the one that was declared.
        if backing != recipe.backing and not (backing == "none" and recipe.backing):
            answered = recipe.model_copy(update={"backing": backing})
            workspace.standards.revise(
                result.standard_id, recipe=answered, reason="The backing was declared."
            )
    return result


def _files(
    workspace: Workspace, capture: Capture, result: Measurement, picture: Srgb | None = None
) -> AbstractContextManager[FileColumns]:
    if picture is None:
        picture = quick_picture(capture.image, capture.model, result.tolerance).srgb
    source = capture.files or capture.frames
    return workspace.measurements.files.written(source, picture, simulated=result.simulated)


def _with_file_model(workspace: Workspace, result: Measurement, capture: Capture) -> Measurement:
    if capture.file_model is None:
        return result
    return result.model_copy(update={"model_id": models.keep(workspace, capture.file_model)})


def _placement_ids(result: Measurement) -> list[str]:
    return [placement.id for placement in result.placements] or [result.id]


def _averaged(
    workspace: Workspace,
    latest: Measurement,
    *,
    added: Sequence[Measurement] = (),
    dropped: Collection[str] | None = None,
    tolerance: Tolerance | None = None,
) -> Measurement:
    """What is not given stays as it was."""
    placements = [*map(workspace.measurements.load, _placement_ids(latest)), *added]
    if dropped is None:
        dropped = [placement.id for placement in latest.placements if placement.dropped]
    return with_usual_verdict(average(latest, placements, dropped, tolerance or latest.tolerance))
