"""The list of standards, searched by name or by colour, beside the one in hand."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QStackedWidget, QWidget

from mis_app.gui.library.export_dialogs import SPECTRA_CHOICES, ask_for_file, write_in_background
from mis_app.gui.library.forms import ask
from mis_app.gui.library.standard_panel import StandardPanel, choose_standard
from mis_app.gui.library.tasks import Query, change
from mis_app.gui.row_table import Column, RowTable, Shown
from mis_app.gui.session import Session
from mis_app.gui.widgets import STRETCH, button, column, label, row
from mis_app.library.colour_query import colour_named
from mis_app.progress import Progress
from mis_app.workspace.standard_search import StandardRow
from mis_app.workspace.workspace import Workspace

_MOST_LISTED, _MOST_NEAREST = 500, 50
_COLUMNS = (
    Column("Standard", "With its colours under D65."),
    Column("Customer", "Whose standard it is.", 100),
    Column("No.", "It tells standards of one name apart.", 60, figure=True),
    Column("ΔE", "CMC(2:1) from the colour that you gave, under D65/10°.", 50, figure=True),
)
_HINTS = ("Name or customer", "L* a* b*, a result's id or a standard")
_EMPTY = (
    "The library is empty.\n\nDrop a customer's QTX, CxF or CGATS file here, choose Import, or "
    "paste cells from a spreadsheet. A measured swatch can be saved as a standard on the Measure "
    "page."
)


def _shown(standard: StandardRow) -> Shown:
    distance = "" if standard.delta_e is None else f"{standard.delta_e:.2f}"
    return Shown(
        [standard.title, standard.customer, f"#{standard.id}", distance], standard.swatches
    )


class StandardsView(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._query = session, Query(session)
        self._wanted: int | None = None
        self.search = QLineEdit(placeholderText=_HINTS[0], clearButtonEnabled=True, maxLength=500)
        self.mode = QComboBox()
        self.mode.setToolTip("Search by name, or for the nearest colours under D65/10°.")
        self.mode.addItems(["By name", "By colour"])
        self.retired = QCheckBox("Retired")
        self.retired.setToolTip("List the retired standards instead.")
        self.table = RowTable[StandardRow](_COLUMNS, _shown)
        self.count = label(style="faint")
        self._export = button("Export…", self._ask_to_export, "Write the selected standards.")
        self._retire = button(
            "Retire", self.retire, "Retired standards are hidden; their lots stay."
        )
        self.panel, self._right = StandardPanel(session), QStackedWidget()
        self._nothing = label(style="faint")
        self._nothing.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._right.addWidget(self._nothing)
        self._right.addWidget(self.panel)
        left = QWidget()
        left.setFixedWidth(430)
        below = row(self._export, self._retire, self.retired, STRETCH, self.count)
        self.demo = button("Measure demo lots", self._measure_demo, "For a trend and a proposal.")
        demo = [self.demo] * (session.has_booth and session.station.simulated)
        left.setLayout(column(row(self.search, self.mode), self.table, below, *demo))
        self.setLayout(row(left, self._right, spacing=10))
        self.setFocusProxy(self.search)

        self.search.textChanged.connect(self._search_changed)
        self.search.returnPressed.connect(self.table.setFocus)
        self.mode.currentIndexChanged.connect(self._search_changed)
        self.retired.toggled.connect(self._search_changed)
        self.table.picked.connect(self._picked)
        self.table.entered_row.connect(self._choose)
        self.panel.nearest_requested.connect(self.find_nearest)
        self.panel.shown.connect(lambda: self._right.setCurrentIndex(bool(self.table.selected())))

    def refresh(self) -> None:
        text, retired = self.search.text().strip(), self.retired.isChecked()
        by_colour = bool(self.mode.currentIndex() and text)

        def read(workspace: Workspace) -> tuple[list[StandardRow], int]:
            store = workspace.standards
            if by_colour:
                return store.nearest(colour_named(workspace, text), _MOST_NEAREST), store.count()
            return store.search(text, _MOST_LISTED, retired=retired), store.count()

        def show(rows: Sequence[StandardRow], total: int, why_none: str = "") -> None:
            self.table.empty_text = why_none or (
                "No standard matches. Try fewer words."
                if text and total
                else "No standard has been retired."
                if retired
                else _EMPTY
            )
            self.count.setText("" if retired or by_colour else f"{len(rows):,} of {total:,}")
            self.table.setColumnHidden(len(_COLUMNS) - 1, not by_colour)
            self.table.show_rows(rows, lambda each: each.id == self._wanted)

        self._query.ask(read, lambda found: show(*found), lambda problem: show([], 0, problem))

    def go_to(self, standard_id: int, name: str) -> None:
        """Select it in the whole list, or search for it where the list is too long to hold all."""
        self.mode.setCurrentIndex(0)
        self.retired.setChecked(False)
        self.search.clear()

        def counted(total: int) -> None:
            self.search.setText(name if total > _MOST_LISTED else "")
            self._wanted = standard_id
            self.refresh()

        self._query.ask(lambda workspace: workspace.standards.count(), counted)

    def find_nearest(self, colour: str) -> None:
        self.mode.setCurrentIndex(1)
        self.search.setText(colour)

    def export(self, path: Path) -> None:
        ids, workspace = self._ids(), self._session.workspace

        def write(_: Progress) -> list[str]:
            from mis_app.library.exporting import export_standards

            return export_standards(workspace, ids, path)[1]

        write_in_background(self._session, path, write)

    def retire(self) -> None:
        ids, retiring = self._ids(), not self.retired.isChecked()
        which = f"{len(ids)} standards" if len(ids) > 1 else self.table.selected()[0].name
        action, field = self._retire.text(), QLineEdit()
        text = f"{action} {which}? The audit keeps the reason."
        if not ask(self, action, text, action, {"&Why": field}):
            return
        reason = field.text()

        def write(workspace: Workspace) -> str:
            workspace.standards.retire(ids, retired=retiring, reason=reason)
            return "Retired. Tick “Retired” to bring it back." if retiring else "Brought back."

        change(self._session, write)

    def _measure_demo(self) -> None:
        from mis_app.demo.decided_lots import demo_standard
        from mis_app.demo.station import DemoStation

        station = self._session.station
        assert isinstance(station, DemoStation)
        self._session.free_booth()
        self._session.booth.submit(
            lambda progress: demo_standard(station, progress),
            lambda standard: self.go_to(standard.id, standard.name),
        )

    def _ids(self) -> list[int]:
        return list(dict.fromkeys(standard.id for standard in self.table.selected()))

    def _search_changed(self) -> None:
        self._wanted = None
        self.search.setPlaceholderText(_HINTS[self.mode.currentIndex()])
        self.retired.setEnabled(not self.mode.currentIndex())
        if self.mode.currentIndex():
            self.retired.setChecked(False)
        self._retire.setText("Bring back" if self.retired.isChecked() else "Retire")
        self.refresh()

    def _picked(self) -> None:
        ids = self._ids()
        self._export.setEnabled(bool(ids))
        self._retire.setEnabled(bool(ids))
        if ids:
            self._wanted = ids[0]
            self.panel.load(ids[0])
        else:
            self._nothing.setText("A standard's curves, lots and trend are shown here.")
            self._right.setCurrentWidget(self._nothing)

    def _choose(self) -> None:
        for standard_id in self._ids()[:1]:
            choose_standard(self._session, standard_id)

    def _ask_to_export(self) -> None:
        first, *more = self.table.selected()
        name = "Standards" if more else first.name
        if chosen := ask_for_file(self, "Export standards", name, SPECTRA_CHOICES):
            self.export(chosen[0])
