"""Mark the lots that were measured before a check of the booth failed."""

import json
from datetime import UTC, datetime
from typing import Any

from mis_app.analysis.capture import Capture
from mis_app.errors import InputError
from mis_app.library.new_lots import send_waiting
from mis_app.records.calibration import Saved, Standardisation
from mis_app.records.causes import Cause, Why
from mis_app.records.measurement import Measurement, mark_among
from mis_app.workspace.properties import read_property, write_properties
from mis_app.workspace.workspace import Workspace

_MOST_ROWS = 30_000
_OWED = "lots to mark"


def with_later_failure(workspace: Workspace, result: Measurement, capture: Capture) -> Measurement:
    """For a sweep that is saved only after a later check has failed."""
    if not result.mark and (mark := mark_on(workspace, capture)):
        return result.model_copy(update={"remarks": (mark, *result.remarks)})
    return result


def mark_on(workspace: Workspace, source: Capture | Measurement) -> Cause | None:
    """The mark that it has, or that it was given or is due since it was read."""
    if mark := mark_among(source.remarks):
        return mark
    if isinstance(source, Measurement):
        store, stored_id = workspace.measurements, source.id or source.revises
        latest_id = stored_id and store.superseded_by(stored_id)
        return store.load(latest_id).mark if latest_id else None
    return _due_mark(workspace, source)


def _due_mark(workspace: Workspace, capture: Capture) -> Cause | None:
    calibration, swept = capture.calibration, capture.conditions.date
    if calibration is None or swept is None:
        return None
    store, model_id = workspace.calibrations, calibration.training.id
    booth = store.booth_of(model_id)
    for failure in reversed(store.failed_checks(booth, calibration.standardisation.id)):
        if failure.created >= swept and store.bears_on(failure.record, model_id):
            checks = store.history(booth, Standardisation)
            vouched_for = any(number < failure.id and taken > swept for number, taken in checks)
            return None if vouched_for else Why.BEFORE_FAILED_CHECK(check=failure.record.step)
    return None


def mark_lots(workspace: Workspace, last_good: Saved[Standardisation], check: str) -> list[str]:
    """Each gets a revision with a remark, and keeps its verdict and decisions. Gives their ids.

    Lots that a shared library cannot be told of now are marked later.
    """
    try:
        return _marked(workspace, last_good.id, last_good.created, check, None)
    except InputError:
        if not workspace.shared:
            raise
    owed = [last_good.id, last_good.created.isoformat(), check, datetime.now(UTC).isoformat()]
    with workspace.local.writing():
        write_properties(workspace.local, {_OWED: json.dumps([*_owed(workspace), owed])})
    return []


def mark_lots_that_waited(workspace: Workspace) -> None:
    for owed in _owed(workspace):
        record_id, since, check, until = owed
        _marked(
            workspace,
            record_id,
            datetime.fromisoformat(since),
            check,
            datetime.fromisoformat(until),
        )
        with workspace.local.writing():
            rest = [each for each in _owed(workspace) if each != owed]
            write_properties(workspace.local, {_OWED: json.dumps(rest)})


def _owed(workspace: Workspace) -> list[list[Any]]:
    return list(json.loads(read_property(workspace.local, _OWED) or "[]"))


def _marked(
    workspace: Workspace, record_id: int, since: datetime, check: str, until: datetime | None
) -> list[str]:
    send_waiting(workspace)
    store, marked = workspace.measurements, []
    with workspace.database.writing():
        for row in store.search(limit=_MOST_ROWS, revised=True):
            # A placement may be much later than its lot, which has the date of the first.
            is_sweep = row.counts or (row.placement_of and not row.void)
            if row.imported or not (is_sweep and row.measured) or (until and row.measured > until):
                continue
            if row.measured < since:
                break
            try:
                lot = store.load(row.id)
                if lot.standardisation_id != record_id:
                    continue
                if latest_id := store.superseded_by(row.id):
                    lot = store.load(latest_id)
            except InputError:
                # A damaged lot, perhaps another booth's, must not leave the others unmarked.
                continue
            if not lot.mark:
                remarks = (Why.BEFORE_FAILED_CHECK(check=check), *lot.remarks)
                marked.append(store.amend(lot, remarks=remarks).id)
    return marked
