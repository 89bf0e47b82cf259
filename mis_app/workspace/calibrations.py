"""Calibration records: their history, and which are in force for each booth."""

import json
import secrets
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from sqlalchemy import func, select

from calibration.models import Model
from mis_app.errors import InputError
from mis_app.formats.model_file import digest_of, read_model, write_model
from mis_app.formats.stored import StoredFormat, to_fields
from mis_app.records.booth import Booth
from mis_app.records.calibration import (
    Calibration,
    CheckedRecord,
    FailedCheck,
    KeptProfile,
    R,
    Record,
    Repeatability,
    Routine,
    Saved,
    Setup,
    Standardisation,
    StandardisationFacts,
    Training,
)
from mis_app.workspace import array_json
from mis_app.workspace.database import AnyRow
from mis_app.workspace.file_checksums import FileChecksums
from mis_app.workspace.local_database import LocalDatabase
from mis_app.workspace.tables import OWN_BOOTH, in_force, properties, records

CALIBRATION_RECORDS: dict[type[Record], StoredFormat[Any]] = {
    # Each title is also the kind in the record's row.
    Setup: StoredFormat(Setup, "setup"),
    Standardisation: StoredFormat(Standardisation, "standardisation"),
    Training: StoredFormat(Training, "model"),
    Repeatability: StoredFormat(Repeatability, "repeatability"),
    FailedCheck: StoredFormat(FailedCheck, "failed check"),
    KeptProfile: StoredFormat(KeptProfile, "profile"),
}


class CalibrationStore:
    """`booth` is always a key, such as `key_of` gives."""

    def __init__(self, database: LocalDatabase, folder: Path) -> None:
        self._database, self._folder = database, folder
        self._checksums = FileChecksums(database)
        self._in_memory: WeakValueDictionary[int, Saved[Standardisation]] = WeakValueDictionary()
        self._sharing: dict[tuple[int, int], bool] = {}

    def key_of(self, booth: Booth | None) -> str:
        """A booth with no id is the workspace's own, whose key no other workspace has."""
        if booth and booth.id:
            return f"booth {booth.id.casefold()}"
        query = select(properties.c.value).where(properties.c.name == OWN_BOOTH)
        return str(self._database.rows(query)[0].value)

    def add(
        self, booth: str, *added: Record, model: Model | None = None, in_force: bool = True
    ) -> list[int]:
        """All of them or none. A Training record comes with its model."""
        self._folder.mkdir(exist_ok=True)
        rows = []
        for record in added:
            form, created = CALIBRATION_RECORDS[type(record)], datetime.now(UTC)
            if isinstance(record, Standardisation):
                created = datetime.fromtimestamp(record.taken_s, UTC)
            stem = f"{created:%Y%m%d-%H%M%S}-{form.title}-{secrets.token_hex(4)}"
            if isinstance(record, Training):
                assert model is not None
                write_model(self._folder / f"{stem}.model", model)
            body = array_json.dump(form, record, self._folder / f"{stem}.npz")
            row = {"booth": booth, "kind": form.title, "created": created.isoformat()}
            rows.append(row | {"file_stem": stem, "body": body})
        files = (f"{row['file_stem']}{suffix}" for row in rows for suffix in (".npz", ".model"))
        checksums = self._checksums.measure(*(self._folder / file for file in files))
        with self._database.writing() as connection:
            self._checksums.keep(checksums)
            insert = records.insert().returning(records.c.id)
            ids = [connection.execute(insert, row).scalar_one() for row in rows]
            self.put_in_force(*ids if in_force else ())
        return ids

    def put_in_force(self, *record_ids: int) -> None:
        with self._database.writing() as connection:
            for row in connection.execute(
                select(records).where(records.c.id.in_(record_ids))
            ).all():
                place = {"booth": row.booth, "kind": row.kind}
                connection.execute(in_force.delete().filter_by(**place))
                connection.execute(in_force.insert(), place | {"record": row.id})

    def in_force(self, booth: str) -> tuple[int, int, int] | None:
        """The ids of the setup, the standardisation and the model."""
        # Every booth's, so that a damaged key is named and does not read as no calibration.
        rows = self._database.rows(select(in_force))
        ids = {row.kind: row.record for row in rows if row.booth == booth}
        if not ids.keys() >= {"setup", "standardisation", "model"}:
            return None
        return ids["setup"], ids["standardisation"], ids["model"]

    def history(self, booth: str, kind: type[Record]) -> list[tuple[int, datetime]]:
        """Newest first."""
        query = select(records.c.id, records.c.created).order_by(records.c.id.desc())
        query = query.filter_by(booth=booth, kind=CALIBRATION_RECORDS[kind].title)
        return [(row.id, datetime.fromisoformat(row.created)) for row in self._database.rows(query)]

    def failed_checks(self, booth: str, after_id: int = 0) -> list[Saved[FailedCheck]]:
        """Newest first."""
        form = CALIBRATION_RECORDS[FailedCheck]
        query = select(records).filter_by(booth=booth, kind=form.title)
        rows = self._database.rows(query.where(records.c.id > after_id).order_by(-records.c.id))
        return [
            Saved(row.id, datetime.fromisoformat(row.created), form.load(json.loads(row.body)))
            for row in rows
        ]

    def newest_id(self) -> int:
        with self._database.reading() as connection:
            return connection.scalar(select(func.max(records.c.id))) or 0

    def taken_after(self, kind: type[CheckedRecord], record_id: int) -> int:
        """Its check makes good no failure with a higher id than this."""
        stated: int | None = json.loads(self._row(kind, record_id).body).get("taken_after")
        return record_id if stated is None else stated

    def open_doubt(self, booth: str, ids: tuple[int, int, int]) -> Saved[FailedCheck] | None:
        """The latest failure that still stands against these records."""
        _, daily_id, model_id = ids
        good_until = {
            Routine.STANDARDISATION: self.taken_after(Standardisation, daily_id),
            Routine.VERIFICATION: self.taken_after(Training, model_id),
            Routine.REPEATABILITY: self._repeatable_after(booth),
        }
        for failure in self.failed_checks(booth, min(good_until.values())):
            check = failure.record
            if failure.id > good_until[check.routine] and self.bears_on(check, model_id):
                return failure
        return None

    def doubt_on_model(self, model_id: int) -> FailedCheck | None:
        """A failed verification that it shares, and has not been verified since."""
        since = self.failed_checks(self.booth_of(model_id), self.taken_after(Training, model_id))
        checks = (failure.record for failure in since if failure.record.blames_model)
        return next((check for check in checks if self.bears_on(check, model_id)), None)

    def bears_on(self, check: FailedCheck, model_id: int) -> bool:
        """Whether it casts doubt on what is measured with this model."""
        if not check.blames_model or model_id == check.model_id:
            return check.casts_doubt
        if (pair := (model_id, check.model_id)) not in self._sharing:
            ours, failed = (self.load(Training, each).record for each in pair)
            # An imported model has no cards, but may be a copy.
            self._sharing[pair] = ours.has_only_cards_of(failed) or (
                digest_of(self.load_model(model_id)) == digest_of(self.load_model(check.model_id))
            )
        return self._sharing[pair]

    def _repeatable_after(self, booth: str) -> int:
        form = CALIBRATION_RECORDS[Repeatability]
        rows = self._database.rows(select(records).filter_by(booth=booth, kind=form.title))
        tests = {row.id: form.load(json.loads(row.body)) for row in rows}
        passed = (
            n if t.taken_after is None else t.taken_after for n, t in tests.items() if t.passed
        )
        return max(passed, default=0)

    def booth_of(self, model_id: int) -> str:
        return str(self._row(Training, model_id).booth)

    def standardisation_facts(self, record_id: int) -> StandardisationFacts:
        body = json.loads(self._row(Standardisation, record_id).body)
        tree = to_fields(Standardisation, CALIBRATION_RECORDS[Standardisation].upgraded(body))
        return StandardisationFacts(**{key: tree[key] for key in StandardisationFacts.model_fields})

    def load(self, kind: type[R], record_id: int) -> Saved[R]:
        row = self._row(kind, record_id)
        arrays_path = self._checksums.checked(self._folder / f"{row.file_stem}.npz")
        record = array_json.load(CALIBRATION_RECORDS[kind], row.body, arrays_path)
        return Saved(record_id, datetime.fromisoformat(row.created), record)

    def load_model(self, record_id: int) -> Model:
        path = self._folder / f"{self._row(Training, record_id).file_stem}.model"
        return read_model(self._checksums.checked(path))

    def load_calibration(self, ids: tuple[int, int, int]) -> Calibration:
        """A standardisation is large, so one that is in memory already is not read again."""
        setup_id, daily_id, model_id = ids
        daily = self._in_memory.get(daily_id) or self.load(Standardisation, daily_id)
        self._in_memory[daily_id] = daily
        return Calibration(
            self.load(Setup, setup_id),
            daily,
            self.load(Training, model_id),
            self.load_model(model_id),
        )

    def _row(self, kind: type[Record], record_id: int) -> AnyRow:
        title = CALIBRATION_RECORDS[kind].title
        if rows := self._database.rows(select(records).filter_by(id=record_id, kind=title)):
            return rows[0]
        raise InputError(f"The workspace has no {title} record {record_id}.")
