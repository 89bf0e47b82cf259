"""The library of standards. A change adds a revision, and earlier ones stay as they were."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from numpy.typing import ArrayLike
from pydantic_core import from_json
from sqlalchemy import bindparam, func, select

from mis_app.errors import InputError
from mis_app.formats.stored import from_tree
from mis_app.formats.user_files import one_line
from mis_app.records.recipe import PLAIN, Recipe
from mis_app.records.spectra import Spectra, Spectrum
from mis_app.records.standard import Standard
from mis_app.records.tolerance import Tolerance
from mis_app.workspace.batches import insert_batches
from mis_app.workspace.database import AnyRow, Database
from mis_app.workspace.search_words import name_key
from mis_app.workspace.standard_search import StandardRow, by_colour, by_name
from mis_app.workspace.standard_writing import (
    Prepared,
    StandardDraft,
    fingerprint,
    insert,
    prepare,
    standard_of,
)
from mis_app.workspace.tables import (
    imported_batches,
    retirements,
    standard_revisions,
    standards,
    time_now,
)

# Every engine takes this many values in one query.
MOST_VALUES = 2000
_NUMBER = re.compile(r"#(\d{1,15})", re.ASCII)


class Namesake(NamedTuple):
    id: int
    name: str
    customer: str
    fingerprint: bytes


class StandardStore:
    def __init__(self, database: Database, local: Database | None = None) -> None:
        """`local` is this booth's own database, if the standards are a shared library's."""
        self._database, self._local = database, local

    def add(
        self,
        name: str,
        spectra: Spectra,
        tolerance: Tolerance | None = None,
        customer: str = "",
        recipe: Recipe = PLAIN,
    ) -> Standard:
        draft = StandardDraft(name, spectra.records, tolerance or Tolerance(), customer, recipe)
        return self.get(*self.insert(prepare([draft])))

    def insert(self, prepared: Sequence[Prepared]) -> list[int]:
        with self._database.writing() as connection:
            return insert(connection, prepared)

    def add_batches(self, batches: dict[int, list[Spectrum]]) -> None:
        """By their standards' ids. Each becomes a result, unless its standard has it already."""
        with self._database.writing() as connection:
            insert_batches(connection, batches)

    def revise(
        self,
        standard_id: int,
        *,
        name: str | None = None,
        spectra: Spectra | None = None,
        tolerance: Tolerance | None = None,
        customer: str | None = None,
        recipe: Recipe | None = None,
        reason: str = "",
        seen: int | None = None,
    ) -> Standard:
        """What is not given stays, except that new spectra end the recipe made for the old.

        `seen` is the revision that the user had before them.
        """
        with self._database.writing():
            old = self.get(standard_id, originals=True)
            if seen:
                self.require_unchanged(standard_id, seen)
            draft = StandardDraft(
                old.name if name is None else name,
                (old.spectra if spectra is None else spectra).records,
                tolerance or old.tolerance,
                old.customer if customer is None else customer,
                recipe or (old.recipe if spectra is None else Recipe(profile=old.recipe.profile)),
                standard_id,
                reason,
            )
            return self.get(*self.insert(prepare([draft])))

    def get(
        self, standard_id: int, revision: int | None = None, *, originals: bool = False
    ) -> Standard:
        """Without `originals`, which only an export needs and every result would store again."""
        query = select(standard_revisions).filter_by(standard=standard_id)
        if revision is not None:
            query = query.filter_by(revision=revision)
        rows = self._database.rows(query.order_by(standard_revisions.c.revision.desc()).limit(1))
        if not rows:
            which = "" if revision is None else f"revision {revision} of "
            raise InputError(
                f"The library has no {which}standard #{standard_id}. Check the number."
            )
        return self._standard_of(rows[0], originals)

    def require_unchanged(self, standard_id: int, seen: int) -> None:
        if latest := self.changed_since(standard_id, seen):
            raise InputError(
                f"{self.get(standard_id, seen).name} was changed meanwhile, and is now at revision "
                f"{latest}. Yours was not stored. Look at that revision, and then try again."
            )

    def changed_since(self, standard_id: int, revision: int) -> int | None:
        """Its latest revision, unless that differs at most by what was said of its backing."""
        latest = self.get(standard_id)
        if latest.revision == revision:
            return None
        then, now = (
            (
                e.name,
                e.customer,
                e.spectra.records,
                e.tolerance,
                e.recipe.model_copy(update={"backing": None}),
            )
            for e in (self.get(standard_id, revision), latest)
        )
        return None if then == now else latest.revision

    def named(self, keys: Iterable[str]) -> dict[str, list[Namesake]]:
        """Those that are not retired, by these keys of their names."""
        wanted, found = list(set(keys)), defaultdict(list)
        query = select(*standards.c["name_key", *Namesake._fields]).filter_by(retired=False)
        for start in range(0, len(wanted), MOST_VALUES):
            some = standards.c.name_key.in_(wanted[start : start + MOST_VALUES])
            for key, *fields in self._database.rows(query.where(some)):
                found[key].append(Namesake(*fields))
        return found

    def find(self, name: str) -> Standard:
        """By its name in any letter case, or by its number, as in #12."""
        rows = self.named([name_key(name)])[name_key(name)][:10]
        if not rows and (number := _NUMBER.fullmatch(name.strip())):
            return self.get(int(number[1]))
        if not rows:
            alike = ", ".join(repr(row.name) for row in self.search(name, 5))
            remedy = f"Did you mean {alike}?" if alike else "Import it, or check the workspace."
            raise InputError(f"The library has no standard named {name!r}. {remedy}")
        if len(rows) > 1:
            choices = ", ".join(f"'#{row.id}' ({row.customer or 'no customer'})" for row in rows)
            raise InputError(
                f"Several standards are named {name!r}. Give the number instead: {choices}."
            )
        return self.get(rows[0].id)

    def search(
        self, text: str = "", limit: int = 200, *, retired: bool = False
    ) -> list[StandardRow]:
        """Names that start with the text, then whatever has its words in a name or customer."""
        with self._database.reading() as connection:
            return by_name(connection, text, limit, retired)

    def nearest(self, lab: ArrayLike, limit: int = 20) -> list[StandardRow]:
        """By CMC(2:1) from this D65/10° colour. Each colour of a card counts by itself."""
        with self._database.reading() as connection:
            return by_colour(connection, lab, limit)

    def get_many(self, standard_ids: Iterable[int], *, originals: bool = False) -> list[Standard]:
        wanted, found = list(standard_ids), dict[int, Standard]()
        latest = standards.c.revision == standard_revisions.c.revision
        query = select(standard_revisions).join(standards).where(latest)
        for start in range(0, len(wanted), MOST_VALUES):
            some = standards.c.id.in_(wanted[start : start + MOST_VALUES])
            found |= {
                r.standard: self._standard_of(r, originals)
                for r in self._database.rows(query.where(some))
            }
        return [found.get(each) or self.get(each) for each in wanted]

    def with_recipes(self) -> list[int]:
        query = select(standards.c.id).join(standard_revisions)
        latest = standards.c.revision == standard_revisions.c.revision
        rows = self._database.rows(query.where(latest, standard_revisions.c.recipe.is_not(None)))
        return [row.id for row in rows]

    def count(self) -> int:
        query = select(func.count(standards.c.id)).where(~standards.c.retired)
        return int(self._database.rows(query)[0][0])

    def retire(
        self, standard_ids: Iterable[int], *, retired: bool = True, reason: str = ""
    ) -> None:
        """Hide them from searches. Their revisions and their lots stay."""
        update = standards.update().filter_by(id=bindparam("each")).values(retired=retired)
        update = update.values(checksum=standards.c.checksum)
        act = {"retired": retired, "reason": one_line(reason), "created": time_now()}
        with self._database.writing() as connection:
            for each in standard_ids:
                connection.execute(update, {"each": each})
                connection.execute(retirements.insert(), act | {"standard": each})

    def imported_batches(self, standard_id: int) -> list[tuple[int, Spectrum]]:
        """As they came in their files, each with the standard's revision at that time."""
        query = select(imported_batches).filter_by(standard=standard_id)
        rows = self._database.rows(query.order_by(imported_batches.c.id))
        return [(row.revision, from_tree(Spectrum, from_json(row.spectrum))) for row in rows]

    def _standard_of(self, row: AnyRow, originals: bool) -> Standard:
        """A standard that 0.1.0 measured names only its booth, and most booths have one name.
        Unless it is in this workspace too, this booth's error does not cancel against it."""
        records = (standard := standard_of(row, originals)).spectra.records
        if originals or not self._local or not any(map(_names_only_a_booth, records)):
            return standard
        if self._local.rows(select(standards.c.id).filter_by(fingerprint=fingerprint(records))):
            return standard
        return replace(standard, spectra=Spectra(tuple(map(_of_another_booth, records))))


def _names_only_a_booth(record: Spectrum) -> bool:
    return not record.tie and (record.conditions.instrument or "").startswith("MIS ")


def _of_another_booth(record: Spectrum) -> Spectrum:
    if not _names_only_a_booth(record):
        return record
    named = {"instrument": f"Another {record.conditions.instrument}"}
    return record.model_copy(update={"conditions": record.conditions.model_copy(update=named)})
