"""What the Sorting and Fastness pages share: the stored ones, saving, reports and exports."""

from collections.abc import Callable
from pathlib import Path
from typing import Generic, TypeVar

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QCheckBox, QLayout, QLineEdit, QWidget

from mis_app.gui.library.export_dialogs import ask_for_file, write_in_background
from mis_app.gui.library.forms import ask
from mis_app.gui.library.tasks import Query
from mis_app.gui.row_table import Column, RowTable, Shown
from mis_app.gui.session import Session
from mis_app.gui.widgets import STRETCH, Banner, button, column, label, panel, row
from mis_app.records.worksheet import Worksheet
from mis_app.workspace.documents import WORKSHEETS
from mis_app.workspace.worksheets import WorksheetRow

S = TypeVar("S", bound=Worksheet)
_SIDE_WIDTH_PX = 300
_COLUMNS = (
    Column("Stored", "Double-click one to open it.", 92),
    Column("Name", "With the day on which it was made, and the outcome."),
)


def _listed(sheet: WorksheetRow) -> Shown:
    about = sheet.title, f"{sheet.created:%Y-%m-%d}", sheet.outcome
    return Shown([sheet.id, ", ".join(filter(None, about))])


class WorksheetPage(QWidget, Generic[S]):
    def __init__(self, session: Session, kind: type[S]) -> None:
        super().__init__()
        self.session, self._kind = session, kind
        self.sheet: S | None = None
        self.banner = Banner()
        self.headline, self.notes = (
            label(style="heading", wrap=True),
            label(style="note", wrap=True),
        )
        self.operator = QLineEdit(placeholderText="Your name")
        self.operator.setText(str(session.settings.value("operator", "")))
        self.search = QLineEdit(placeholderText="Search what is stored")
        self.stored = RowTable(_COLUMNS, _listed)
        self.stored.empty_text = "Nothing is stored yet."
        self.save = button("Save", self.keep, "Store it as it is shown.")
        self.report = button("Report…", lambda: self._ask_for_file({"PDF": (".pdf", None)}))
        tables = {"Excel": (".xlsx", None), "CSV": (".csv", None)}
        self.export = button("Export…", lambda: self._ask_for_file(tables))
        self._listing, self._opening = Query(session), Query(session)
        self._saving = False
        self.search.textChanged.connect(self._list)
        self.stored.entered_row.connect(self._open_selected)

    def lay_out(self, controls: QLayout, body: QLayout) -> None:
        side = panel(column(controls, self.search, self.stored, margin=8, spacing=8))
        side.setFixedWidth(_SIDE_WIDTH_PX)
        top = row(self.headline, STRETCH, self.save, self.report, self.export)
        top.setStretch(0, 20)
        main = column(self.banner, top, self.notes, body)
        main.setStretchFactor(body, 1)
        self.setLayout(row(side, main, margin=8, spacing=8))
        self.show_sheet(None)

    def show_sheet(self, sheet: S | None) -> None:
        self.sheet = sheet
        self.save.setEnabled(bool(sheet and not sheet.id))
        self.save.setText(f"Saved as {sheet.id}" if sheet and sheet.id else "Save")
        for each in (self.report, self.export):
            each.setEnabled(sheet is not None)
        self.headline.setText(sheet.heading if sheet else "")
        self.say_notes([*map(str, sheet.remarks)] if sheet else [])

    def say_notes(self, notes: list[str]) -> None:
        self.notes.setText("\n".join(notes))
        self.notes.setVisible(bool(notes))

    def open_sheet(self, sheet_id: str) -> None:
        def load() -> None:
            self.banner.say(None)
            self._opening.ask(
                lambda workspace: workspace.worksheets.load(self._kind, sheet_id),
                self.show_stored,
                self.banner.say,
            )

        self.leave(load)

    @property
    def is_unstored(self) -> bool:
        return bool(self.sheet and not self.sheet.id)

    def as_measured(self) -> S | None:
        """What is on show, without any words that were typed for the next."""
        return self.sheet

    def forget(self) -> None:
        self.show_sheet(None)

    def leave(self, then: Callable[[], object]) -> None:
        """Offers to store what is on show. Nothing follows if the user backs out, or that fails."""
        if self._saving:
            self.session.saving.submit(lambda _: None, lambda _: self.leave(then))
            return
        if not self.is_unstored:
            then()
            return
        title, sheet = WORKSHEETS[self._kind].title, self.as_measured()
        named = f" as {sheet.title}".replace("&", "&&") if sheet and sheet.title else ""
        store = QCheckBox(f"Store it{named}")
        store.setChecked(True)
        state = "is not stored" if sheet else "is not finished, so it cannot be stored"
        fields = {"": store} if sheet else {}
        if not ask(self, title.capitalize(), f"The {title} on show {state}.", "Go on", fields):
            return
        if sheet and store.isChecked():
            self.keep_as_measured(lambda _: then())
        else:
            self.forget()
            then()

    def keep_as_measured(self, then: Callable[[S], object] = lambda sheet: None) -> None:
        if (sheet := self.as_measured()) is not self.sheet:
            self.show_sheet(sheet)
        self.keep(then)

    def show_stored(self, sheet: S) -> None:
        self.show_sheet(sheet)

    def keep(self, then: Callable[[S], object] = lambda sheet: None) -> None:
        """Store what is shown, unless it is stored already."""
        if (shown := self.sheet) is None or self._saving:
            return
        if shown.id:
            then(shown)
            return

        def done(stored: S) -> None:
            self._saving = False
            if self.sheet is shown:
                self.sheet = stored
                self.save.setText(f"Saved as {stored.id}")
                self.save.setEnabled(False)
            self._list()
            then(stored)

        def failed(message: str) -> None:
            self._saving = False
            self.banner.say(message)

        self._saving = True
        signed = shown.model_copy(update={"operator": self.operator.text().strip()})
        self.session.saving.submit(
            lambda _: self.session.workspace.worksheets.add(signed), done, failed
        )

    def write_to(self, path: Path) -> None:
        """Whatever leaves the lab is stored first."""

        def write(sheet: S) -> list[str] | None:
            from mis_app.reports.worksheet_files import export_worksheet, report_worksheet

            if path.suffix.lower() == ".pdf":
                return report_worksheet(self.session.workspace, sheet, path)[1]
            export_worksheet(sheet, path)
            return None

        self.keep(lambda sheet: write_in_background(self.session, path, lambda _: write(sheet)))

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._list()

    def _list(self) -> None:
        text = self.search.text()
        self._listing.ask(
            lambda workspace: workspace.worksheets.search(self._kind, text), self.stored.show_rows
        )

    def _open_selected(self) -> None:
        for chosen in self.stored.selected()[:1]:
            self.open_sheet(chosen.id)

    def _ask_for_file(self, choices: dict[str, tuple[str, None]]) -> None:
        if self.sheet and (
            chosen := ask_for_file(self, "Write", self.sheet.title or self._kind.prefix, choices)
        ):
            self.write_to(chosen[0])
