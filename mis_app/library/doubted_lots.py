"""Mark the lots that were measured before a check of the booth failed."""

import json
from datetime import UTC, datetime
from typing import Any

from mis_app.analysis.capture import Capture
from mis_app.errors import InputError
from mis_app.library.new_lots import send_waiting
from mis_app.records.calibration import Saved, Standardisation
from mis_app.records.causes import Why
from mis_app.records.measurement import Measurement
from mis_app.workspace.properties import read_property, write_properties
from mis_app.workspace.workspace import Workspace

_MOST_LOTS = 10_000
_OWED = "lots to mark"


def with_later_failure(workspace: Workspace, result: Measurement, capture: Capture) -> Measurement:
    """For a sweep that is saved only after a later check has failed."""
    calibration, swept = capture.calibration, capture.conditions.date
    if calibration is None or swept is None:
        return result
    store, model_id = workspace.calibrations, calibration.training.id
    for failure in store.failed_checks(store.booth_of(model_id), calibration.standardisation.id):
        check = failure.record
        if failure.created >= swept and store.bears_on(check, model_id):
            remarks = (Why.BEFORE_FAILED_CHECK(check=check.step), *result.remarks)
            return result.model_copy(update={"remarks": remarks})
    return result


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
        for row in store.search(limit=_MOST_LOTS):
            if not (row.counts and row.measured) or (until and row.measured > until):
                continue
            if row.measured < since:
                break
            try:
                lot = store.load(row.id)
            except InputError:
                # A damaged lot, perhaps another booth's, must not leave the others unmarked.
                continue
            kinds = {remark.kind for remark in lot.remarks}
            if lot.standardisation_id == record_id and Why.BEFORE_FAILED_CHECK not in kinds:
                remarks = (Why.BEFORE_FAILED_CHECK(check=check), *lot.remarks)
                marked.append(store.amend(lot, remarks=remarks).id)
    return marked
