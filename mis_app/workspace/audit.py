"""Who changed, overruled or voided what. It is read from the records, so none can be left out."""

import heapq
from collections.abc import Callable, Generator, Iterator
from datetime import datetime
from typing import Any

from pydantic_core import from_json
from sqlalchemy import Connection, Select, and_, case, func, or_, select

from mis_app.records.audit import Act, AuditEntry, Change
from mis_app.records.measurement import Measurement
from mis_app.workspace.database import AnyRow, Database
from mis_app.workspace.measurement_ids import id_of
from mis_app.workspace.result_search import FIRST_REVISION
from mis_app.workspace.standard_writing import tolerance_of
from mis_app.workspace.tables import (
    decisions,
    measurements,
    retirements,
    standard_revisions,
    standards,
    tolerance_templates,
    voidings,
)

_LOT = measurements.c["simulated", "standard", "lot", "verdict"]
_STAMPS = "stamped_by", "stamped_at"


def audit_entries(
    database: Database, load: Callable[[str], Measurement]
) -> Generator[AuditEntry, None, None]:
    """Newest first. `load` gives a result by its id."""
    with database.reading() as connection:
        sources = (
            _of_standards(connection),
            _of_retirements(connection),
            _of_templates(connection),
            _of_results(connection, load),
            _of_decisions(connection),
            _of_voidings(connection),
        )
        yield from heapq.merge(*sources, key=lambda entry: entry.created, reverse=True)


def _of_standards(connection: Connection) -> Iterator[AuditEntry]:
    new, old = standard_revisions.c, (earlier := standard_revisions.alias()).c
    parts = "name", "customer", "tolerance"
    query = select(
        *new["standard", "revision", "created", "reason", *parts, *_STAMPS],
        *(old[part].label(f"old_{part}") for part in parts),
        # Both, where they differ at all: a standard of one colour has its name in its spectrum.
        case((old.spectra != new.spectra, old.spectra)).label("old_spectra"),
        case((old.spectra != new.spectra, new.spectra)).label("spectra"),
        old.recipe.is_distinct_from(new.recipe).label("new_recipe"),
    ).outerjoin(earlier, and_(old.standard == new.standard, old.revision == new.revision - 1))
    for row in _newest_first(connection, query):
        subject = f"{row.name} (#{row.standard}, revision {row.revision})"
        if row.revision == 1:
            yield _entry(row, Act.ADDED, subject, reason=row.reason)
            continue
        yield _entry(
            row,
            Act.CHANGED,
            subject,
            *_changed("name", row.old_name, row.name),
            *_changed("customer", row.old_customer, row.customer),
            *_changed("tolerance", tolerance_of(row.old_tolerance), tolerance_of(row.tolerance)),
            *[Change("spectra or their tie")]
            * (_colours(row.old_spectra) != _colours(row.spectra)),
            *[Change("recipe")] * row.new_recipe,
            reason=row.reason,
        )


def _colours(spectra: str | None) -> list[dict[str, Any]]:
    records: list[dict[str, Any]] = from_json(spectra or "[]")
    return [records[0] | {"name": ""}] if len(records) == 1 else records


def _of_retirements(connection: Connection) -> Iterator[AuditEntry]:
    for row in _newest_first(connection, select(retirements, standards.c.name).join(standards)):
        act = Act.RETIRED if row.retired else Act.RESTORED
        yield _entry(row, act, f"{row.name} (#{row.standard})", reason=row.reason)


def _of_templates(connection: Connection) -> Iterator[AuditEntry]:
    for row in _newest_first(connection, select(tolerance_templates)):
        change = Change("tolerance", after=tolerance_of(row.tolerance)) if row.tolerance else None
        yield _entry(row, Act.TEMPLATE, row.name, change or Change("removed"), by=row.saved_by)


def _of_results(connection: Connection, load: Callable[[str], Measurement]) -> Iterator[AuditEntry]:
    column, reasons = measurements.c, ("departure_reason", "override_reason")
    followed = "standard", "lot", "verdict", "first_limit", *reasons
    before = (
        func.lag(column[name])
        .over(partition_by=FIRST_REVISION, order_by=column.id)
        .label(f"old_{name}")
        for name in followed
    )
    query = select(*column["id", "simulated", "original", "created", *followed, *_STAMPS], *before)
    notable = (column[name].is_not(None) for name in ("original", "superseded_by", *reasons))
    query = query.where(or_(*notable), column.placement_of.is_(None))
    for row in _newest_first(connection, query):
        subject, result_id = _lot(row, row.id), id_of(row.id, row.simulated)
        departed = (row.departure_reason, row.first_limit) != (
            row.old_departure_reason,
            row.old_first_limit,
        )
        if row.departure_reason and departed and (departure := (lot := load(result_id)).departure):
            change = Change("tolerance", departure.usual, lot.tolerance)
            verdict = _changed("verdict", _said(departure.usual_verdict), _said(row.verdict))
            yield _entry(
                row,
                Act.DEPARTED,
                subject,
                change,
                *verdict,
                by=departure.by,
                reason=departure.reason,
            )
        elif row.original:
            changes = (
                *_changed("standard", row.old_standard, row.standard),
                *_changed("lot", row.old_lot, row.lot),
                *_changed("verdict", _said(row.old_verdict), _said(row.verdict)),
            )
            yield _entry(row, Act.REVISED, subject, *changes)
        if row.override_reason and row.override_reason != row.old_override_reason:
            by = load(result_id).operator
            yield _entry(row, Act.OVERRODE, subject, by=by, reason=row.override_reason)


def _of_decisions(connection: Connection) -> Iterator[AuditEntry]:
    verdict, accepted = func.coalesce(measurements.c.verdict, "fail"), decisions.c.accepted
    beyond = (verdict == "fail") | (measurements.c.share_of_limit > 1)
    query = select(decisions, FIRST_REVISION.label("first"), *_LOT).join(measurements)
    query = query.where((accepted & beyond) | (~accepted & (verdict == "pass")))
    seen = set()
    for row in _newest_first(connection, query, decisions.c.id):
        # A corrected lot number takes its decisions along.
        if (decision := (row.first, row.created, row.decided_by)) not in seen:
            seen.add(decision)
            change = Change(
                "verdict", _said(row.verdict), "accepted" if row.accepted else "rejected"
            )
            subject = _lot(row, row.measurement)
            yield _entry(row, Act.OVERRULED, subject, change, by=row.decided_by, reason=row.note)


def _of_voidings(connection: Connection) -> Iterator[AuditEntry]:
    for row in _newest_first(connection, select(voidings, *_LOT).join(measurements)):
        yield _entry(row, Act.VOIDED, _lot(row, row.original), by=row.voided_by, reason=row.reason)


def _newest_first(
    connection: Connection, query: Select[*tuple[Any, ...]], *then: Any
) -> list[AnyRow]:
    """Some times are stored with their local offset, so their text does not sort."""
    rows = connection.execute(query.order_by(*then)).all()
    return sorted(rows, key=lambda row: datetime.fromisoformat(row.created), reverse=True)


def _entry(
    row: AnyRow, act: Act, subject: str, *changes: Change, by: str = "", reason: str | None = None
) -> AuditEntry:
    return AuditEntry(
        act,
        subject,
        datetime.fromisoformat(row.created),
        by or row.stamped_by or "",
        reason or "",
        changes,
        row.stamped_by or "",
        datetime.fromisoformat(row.stamped_at) if row.stamped_at else None,
    )


def _changed(part: str, before: Any, after: Any) -> list[Change]:
    return [Change(part, before, after)] * (before != after)


def _said(verdict: str | None) -> str:
    return verdict.upper() if verdict else "none"


def _lot(row: AnyRow, number: int) -> str:
    lot = row.lot and f"lot {row.lot}"
    return ", ".join(filter(None, [id_of(number, row.simulated), row.standard, lot]))
