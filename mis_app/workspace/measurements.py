"""Stored results and the decisions on them. `library.lots` has the rules for adding either."""

import zlib
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from pydantic_core import from_json
from sqlalchemy import select

from mis_app.errors import InputError
from mis_app.formats.user_files import naming, one_line
from mis_app.records.decision import Decision, Voiding
from mis_app.records.measurement import Measurement
from mis_app.workspace.database import AnyRow, Database
from mis_app.workspace.documents import RESULT
from mis_app.workspace.local_database import LocalDatabase
from mis_app.workspace.measurement_files import (
    FILE_COLUMNS,
    FileColumns,
    MeasurementFiles,
    new_stem,
)
from mis_app.workspace.measurement_ids import id_of
from mis_app.workspace.measurement_rows import deflated, listing, stored_time
from mis_app.workspace.pictures import Srgb, StoredPicture
from mis_app.workspace.result_search import (
    FIRST_REVISION,
    IS_BATCH,
    IS_VOID,
    ResultRow,
    find_results,
    has_id,
)
from mis_app.workspace.tables import decisions, measurement_bodies, measurements, voidings


class MeasurementStore:
    def __init__(self, database: Database, local: LocalDatabase) -> None:
        self._database, self.files = database, MeasurementFiles(database, local)

    def add(self, measurement: Measurement, files: FileColumns | None = None) -> Measurement:
        """Returns it with its id. A revision shares the files that it does not bring."""
        row = listing(measurement) | {"file_stem": new_stem()}
        body = deflated(measurement)
        files = dict(files or {})
        with self._database.writing() as connection:
            self.files.checksums.keep(files.pop("checksums", ()))
            if measurement.revises:
                revised = self._row(measurement.revises)
                row |= {column: getattr(revised, column) for column in FILE_COLUMNS}
                row["original"] = revised.original or revised.id
            if "file_stem" in files:
                row["copy_path"] = None
            insert = measurements.insert().returning(measurements.c.id)
            number = connection.execute(insert, row | files).scalar_one()
            connection.execute(
                measurement_bodies.insert(), {"measurement": number, "deflated_json": body}
            )
            # A placement does not stand for its lot: the average that follows it does.
            if measurement.revises and not measurement.placement_of:
                column, first = measurements.c, row["original"]
                earlier = ((column.id == first) | (column.original == first)) & (
                    column.id != number
                )
                # A decision was taken on what the colourist saw, so that revision stays in view.
                listed = column.listed & column.id.in_(select(decisions.c.measurement))
                connection.execute(
                    measurements.update().where(earlier).values(superseded_by=number, listed=listed)
                )
        return measurement.model_copy(update={"id": id_of(number, measurement.simulated)})

    def load(self, measurement_id: str) -> Measurement:
        with self._database.reading():
            row = self._row(measurement_id)
            bodies = self._database.rows(select(measurement_bodies).filter_by(measurement=row.id))
        with naming(f"{measurement_id} in {self._database.name}"):
            try:
                measurement = RESULT.load(from_json(zlib.decompress(bodies[0].deflated_json)))
            except (zlib.error, ValueError, IndexError) as error:
                raise InputError("is damaged. Restore a backup.") from error
        return measurement.model_copy(update={"id": id_of(row.id, row.simulated)})

    def search(
        self,
        text: str = "",
        limit: int = 200,
        *,
        standard_id: int | None = None,
        revised: bool = False,
    ) -> list[ResultRow]:
        """Newest first, by id, lot, standard, customer, operator, date or verdict.

        Imported batches are listed with their standard, and with all that `revised` adds.
        """
        return find_results(self._database, text, standard_id, limit, revised)

    def taken_at(self, moment: datetime) -> list[str]:
        """The results of one sweep, newest first."""
        query = select(measurements).filter_by(measured=stored_time(moment)).where(~IS_BATCH)
        rows = self._database.rows(query.order_by(measurements.c.id.desc()))
        return [id_of(row.id, row.simulated) for row in rows]

    def lot_numbers(self, standard_id: int | None, standard: str) -> Iterator[str]:
        """Of a standard's measured lots, from the last that was stored. Clocks play no part."""
        column = measurements.c
        query = select(column.lot).where(column.lot != "", ~IS_VOID, ~IS_BATCH)
        query = query.filter_by(standard_id=standard_id, superseded_by=None, placement_of=None)
        if standard_id is None:
            query = query.filter_by(standard=one_line(standard))
        query = query.order_by(FIRST_REVISION.desc())
        return (row.lot for row in self._database.rows(query))

    def calibration_summaries(self, measurement_id: str) -> dict[str, str]:
        """By their kind, of the records that another booth keeps."""
        return {}

    def superseded_by(self, measurement_id: str) -> str | None:
        row = self._row(measurement_id)
        return id_of(row.superseded_by, row.simulated) if row.superseded_by else None

    def amend(self, latest: Measurement, **changes: object) -> Measurement:
        """A revision whose figures stay, so that its decisions go along. In a transaction."""
        amended = self.add(latest.revision(**changes))
        for decision in self.decisions(latest.id):
            self.add_decision(amended.id, decision)
        self.unlist(latest.id)
        return amended

    def unlist(self, measurement_id: str) -> None:
        with self._database.writing() as connection:
            connection.execute(
                measurements.update().where(has_id(measurement_id)), {"listed": False}
            )

    def void(self, measurement_id: str, voiding: Voiding) -> None:
        """With all its revisions and placements."""
        row = {"voided_by": voiding.by, "reason": voiding.reason}
        row["created"] = voiding.created.isoformat()
        with self._database.writing() as connection:
            connection.execute(voidings.insert(), {"original": self._first(measurement_id), **row})

    def voiding(self, measurement_id: str) -> Voiding | None:
        query = select(voidings).filter_by(original=self._first(measurement_id))
        for row in self._database.rows(query):
            return Voiding(row.voided_by, row.reason, datetime.fromisoformat(row.created))
        return None

    def add_decision(self, measurement_id: str, decision: Decision) -> None:
        row = {"accepted": decision.accepted, "decided_by": decision.by, "note": decision.note}
        row["created"] = decision.created.isoformat()
        with self._database.writing() as connection:
            row["measurement"] = self._row(measurement_id).id
            connection.execute(decisions.insert(), row)

    def decisions(self, measurement_id: str) -> list[Decision]:
        """Oldest first."""
        query = select(decisions).filter_by(measurement=self._row(measurement_id).id)
        return [
            Decision(row.accepted, row.decided_by, row.note, datetime.fromisoformat(row.created))
            for row in self._database.rows(query.order_by(decisions.c.id))
        ]

    def decision(self, measurement_id: str) -> Decision | None:
        """The latest."""
        return next(reversed(self.decisions(measurement_id)), None)

    def picture(self, measurement_id: str) -> StoredPicture | None:
        return self.files.picture(self._row(measurement_id))

    def add_picture(self, measurement_id: str, picture: Srgb) -> None:
        self.files.add_picture(self._row(measurement_id), picture)

    def frames_path(self, measurement_id: str) -> Path:
        """Its raw frames, or the copy of the files that it was measured from."""
        return self.files.source_path(self._row(measurement_id))

    def checked_frames_path(self, measurement_id: str) -> Path:
        """For reading them: damaged ones are refused."""
        return self.files.checked_source(self._row(measurement_id))

    def drop_frames(self, measurement_id: str) -> int:
        """Delete the frames that it shares with its revisions. Returns the bytes freed."""
        return self.files.drop_source(self._row(measurement_id).file_stem)

    def _first(self, measurement_id: str) -> int:
        return int((row := self._row(measurement_id)).original or row.id)

    def _row(self, measurement_id: str) -> AnyRow:
        if rows := self._database.rows(select(measurements).where(has_id(measurement_id))):
            return rows[0]
        raise InputError(
            f"{self._database.name} has no measurement {measurement_id!r}. "
            "Check the id (such as M12, or SIM12 from the demo) and the workspace."
        )
