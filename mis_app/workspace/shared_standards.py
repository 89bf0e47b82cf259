"""A shared library's standards. The booth keeps a copy of each that it has used, for an outage."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property
from typing import TypeVar

from sqlalchemy import select

from mis_app.errors import InputError
from mis_app.records.standard import Standard
from mis_app.workspace.database import LibraryUnreachableError
from mis_app.workspace.local_database import LocalDatabase
from mis_app.workspace.shared_library import SharedLibrary
from mis_app.workspace.standard_search import StandardRow
from mis_app.workspace.standards import MOST_VALUES, StandardStore
from mis_app.workspace.tables import standard_colours, standard_revisions, standards

T = TypeVar("T")


class SharedStandardStore(StandardStore):
    def __init__(self, shared: SharedLibrary) -> None:
        super().__init__(shared.database, shared.local)
        self._folder = shared.local.path.parent / "copies" / shared.key

    def get(
        self, standard_id: int, revision: int | None = None, *, originals: bool = False
    ) -> Standard:
        found = self._asked(
            lambda store: StandardStore.get(store, standard_id, revision, originals=originals)
        )
        # What a transaction has read may yet be rolled back.
        if not self._database.is_writing:
            self._copy([standard_id])
        return found

    def find(self, name: str) -> Standard:
        return self._asked(lambda store: StandardStore.find(store, name))

    def search(
        self, text: str = "", limit: int = 200, *, retired: bool = False
    ) -> list[StandardRow]:
        return self._asked(lambda store: StandardStore.search(store, text, limit, retired=retired))

    def count(self) -> int:
        return self._asked(StandardStore.count)

    def refresh_copies(self) -> None:
        self._copy(row.id for row in self._copies.rows(select(standards.c.id)))

    def _asked(self, read: Callable[[StandardStore], T]) -> T:
        try:
            return read(self)
        except LibraryUnreachableError as outage:
            try:
                return read(StandardStore(self._copies, self._local))
            except InputError as error:
                message = f"This booth has no copy of that standard. {outage}"
                raise LibraryUnreachableError(message) from error

    @cached_property
    def _copies(self) -> LocalDatabase:
        self._folder.mkdir(parents=True, exist_ok=True)
        return LocalDatabase(self._folder)

    def _copy(self, standard_ids: Iterable[int]) -> None:
        wanted = list(standard_ids)
        for start in range(0, len(wanted), MOST_VALUES):
            some = standards.c.id.in_(wanted[start : start + MOST_VALUES])
            # After a restore, a number may mean another standard or revision, or none.
            query = select(*standards.c["id", "retired"], standard_revisions.c.checksum.label("of"))
            query = query.join(standard_revisions).where(some)
            with suppress(LibraryUnreachableError):
                changed = set(self._database.rows(query)) ^ set(self._copies.rows(query))
                for standard_id in {row.id for row in changed}:
                    self._replace(standard_id)

    def _replace(self, standard_id: int) -> None:
        own = {
            standards: standards.c.id == standard_id,
            standard_revisions: standard_revisions.c.standard == standard_id,
            standard_colours: standard_colours.c.standard == standard_id,
        }
        parts = {table: self._database.rows(select(table).where(its)) for table, its in own.items()}
        with self._copies.writing() as connection:
            for table, its in reversed(own.items()):
                connection.execute(table.delete().where(its))
            for table, rows in parts.items():
                if rows:
                    connection.execute(table.insert(), [row._asdict() for row in rows])
