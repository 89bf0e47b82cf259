"""Choose rolls, sort them, and pack them."""

from collections.abc import Callable
from functools import reduce
from pathlib import Path

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QCompleter,
    QDoubleSpinBox,
    QFileDialog,
    QFormLayout,
    QLineEdit,
)

from mis_app.demo.rolls import measure_delivery
from mis_app.demo.station import DemoStation
from mis_app.errors import InputError
from mis_app.formats.roll_list import ListedRoll, RollList, length_of, read_roll_list
from mis_app.formats.spectra import read_spectra
from mis_app.gui.library.forms import ask
from mis_app.gui.library.tasks import Query
from mis_app.gui.row_table import Column, RowTable, Shown
from mis_app.gui.session import Session
from mis_app.gui.sorting.figures import SortFigures
from mis_app.gui.widgets import button, column, label, row
from mis_app.gui.worker import Task
from mis_app.gui.worksheet_page import WorksheetPage
from mis_app.library import rolls
from mis_app.library.packing_list import (
    GROUP_HEADINGS,
    ROLL_HEADINGS,
    PackingList,
    group_cells,
    group_ink,
    roll_cells,
)
from mis_app.library.roll_lengths import with_roll_list
from mis_app.library.wording import screen_colours
from mis_app.progress import Progress
from mis_app.qc.sorting import GroupFigures, RollFigures, sort_rolls
from mis_app.records.shade_sort import USUAL_LIMIT, ShadeSort
from mis_app.records.standard import Standard
from mis_app.workspace.worksheets import WorksheetRow

_TIPS = {
    "Roll": "Double-click to give its number and length.",
    "Taper": "Its place in the sequence.",
    "Step": "Its ΔE from the roll before it in the sequence.",
    "Side-centre": "The largest ΔE between a side's cutting and the centre's.",
    "Side-side": "The ΔE between the left and the right cutting.",
    "End-end": "The ΔE between the cuttings from its start and its end.",
    "Shipped": "How many of its rolls had shipped before.",
    "Widest pair": "The largest ΔE between two of its rolls, shipped ones included.",
}
# Narrow enough for the last column, which marks an uneven roll, to show on a screen 1366 px wide.
_WIDTHS_PX = {
    **{"Group": 52, "Length": 55, "Shipped": 64, "Widest pair": 86},
    **{"Side-centre": 86, "Side-side": 72, "End-end": 65, "Note": 58},
}
_MOST_NAMED = 8


def _columns(headings: tuple[str, ...], first_width: int) -> list[Column]:
    first, *others = headings
    return [
        Column(first, _TIPS.get(first, ""), first_width),
        *(Column(h, _TIPS.get(h, ""), _WIDTHS_PX.get(h, 48), figure=True) for h in others),
    ]


def _roll_row(each: RollFigures) -> Shown:
    return Shown(roll_cells(each), screen_colours([each.reflectance]), {"Note": "warn"})


def _group_row(group: GroupFigures) -> Shown:
    return Shown(group_cells(group), [group_ink(group.rolls[0].roll.group)])


class SortingPage(WorksheetPage[ShadeSort]):
    def __init__(self, session: Session) -> None:
        super().__init__(session, ShadeSort)
        self._file: Path | None = None
        self._lengths: list[RollList] = []
        self._packing: PackingList | None = None
        self._task: Task | None = None
        self._names, self._sorts = Query(session), Query(session)
        self.standard = QLineEdit(placeholderText="Type its name")
        self.source = label(style="faint", wrap=True)
        self.limit = QDoubleSpinBox(minimum=0.05, maximum=20, singleStep=0.05, value=USUAL_LIMIT)
        self.limit.setToolTip("The largest ΔE between two rolls of a group.")
        self.earlier, self.shipped = QComboBox(), QLineEdit(placeholderText="All, or such as A, C")
        self.earlier.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.earlier.setToolTip("New rolls join this sort's groups where they fit.")
        self.with_failed = QCheckBox("Also lots that failed")
        self.go = button("Sort", self.sort)
        self.go.setObjectName("primary")
        self.demo = button("Measure demo rolls", self._measure_demo, "36 more each time.")
        self.figures, self.rule = SortFigures(), label(style="faint", wrap=True)
        self.in_taper_order = QCheckBox("In taper order")
        self.groups = RowTable(_columns(GROUP_HEADINGS, 72), _group_row)
        self.rolls = RowTable(_columns(ROLL_HEADINGS, 112), _roll_row)
        self.rolls.empty_text = "Name a standard or choose a spectra file, then press Sort."

        form = QFormLayout()
        form.addRow("Standard", self.standard)
        form.addRow(
            row(
                button("Spectra file…", lambda: self._ask("Rolls to sort", self.use_file)),
                button("Lengths…", lambda: self._ask("Lot, Roll and Length", self.use_lengths)),
            )
        )
        form.addRow(self.source)
        form.addRow("Limit", self.limit)
        form.addRow("Join", self.earlier)
        form.addRow("Shipped", self.shipped)
        form.addRow("Operator", self.operator)
        form.addRow(self.with_failed)
        form.addRow(row(self.go, *[self.demo] * (session.has_booth and session.station.simulated)))
        below = row(self.rule, self.in_taper_order)
        below.setStretch(0, 1)
        body = column(self.figures, below, tables := row(self.groups, self.rolls))
        body.setStretchFactor(self.figures, 1)
        body.setStretchFactor(tables, 1)
        self.lay_out(form, body)
        self.setFocusProxy(self.standard)
        self._show_source()

        self.standard.textEdited.connect(self._standard_typed)
        self.standard.returnPressed.connect(self.sort)
        self.earlier.currentIndexChanged.connect(self._show_source)
        self.in_taper_order.toggled.connect(self._list_rolls)
        self.rolls.picked.connect(lambda: self.figures.ring(self.rolls.selected()))
        self.groups.clicked.connect(
            lambda: self.figures.ring([each for g in self.groups.selected() for each in g.rolls])
        )
        self.rolls.entered_row.connect(self._edit_roll)
        self.stored.model().modelReset.connect(self._list_earlier)

    def use_file(self, path: Path) -> None:
        self._file, self._lengths = path, []
        self.standard.clear()
        self._show_source()
        self.sort()

    def use_lengths(self, path: Path) -> None:
        self.banner.say(None)
        self.session.files.submit(
            lambda _: read_roll_list(path), self._add_lengths, self.banner.say
        )

    def sort(self) -> None:
        workspace, file, name = self.session.workspace, self._file, self.standard.text().strip()
        earlier, shipped, limit = (
            self.earlier.currentData(),
            self.shipped.text(),
            self.limit.value(),
        )
        with_failed, lengths = self.with_failed.isChecked(), [*self._lengths]
        file_notes: list[str] = []

        def work(progress: Progress) -> ShadeSort:
            if file:
                spectra = read_spectra(file)
                file_notes.extend(spectra.notes)
                gathered = rolls.rolls_in_file(spectra, file.stem)
            elif name:
                found = workspace.standards.find(name)
                gathered = rolls.rolls_of_standard(
                    workspace, found, progress, with_failed=with_failed
                )
            else:
                raise InputError("Type the name of a standard, or choose a spectra file.")
            gathered = gathered.model_copy(update={"limit": limit})
            if earlier:
                before = workspace.worksheets.load(ShadeSort, earlier)
                gathered = rolls.after_shipping(gathered, before, shipped)
            return sort_rolls(reduce(with_roll_list, lengths, gathered), progress)

        self.show_sheet(None)
        self._work_out(work, lambda: self.banner.say(" ".join(file_notes)))

    def show_stored(self, sheet: ShadeSort) -> None:
        self._work_out(lambda _: sheet)

    def show_sheet(self, sheet: ShadeSort | None, packing: PackingList | None = None) -> None:
        super().show_sheet(sheet)
        self._packing = packing
        self.figures.show_list(packing)
        self.groups.show_rows(packing.groups if packing else [])
        self.groups.setColumnHidden(len(GROUP_HEADINGS) - 1, not (sheet and sheet.follows))
        self.groups.setFixedWidth(self.groups.horizontalHeader().length() + 18)
        self._list_rolls()
        self.rule.clear()
        if sheet and packing:
            used = packing.headings()
            for index, heading in enumerate(ROLL_HEADINGS):
                self.rolls.setColumnHidden(index, heading not in used)
            step = f"The taper's largest step is {packing.largest_step:.2f}."
            self.rule.setText(f"{packing.rule}. {step}")
            self.say_notes([*map(str, sheet.remarks), *_left_out_in_words(sheet)])

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._suggest()

    def _work_out(
        self, work: Callable[[Progress], ShadeSort], then: Callable[[], None] = lambda: None
    ) -> None:
        def done(packing: PackingList) -> None:
            self.show_sheet(packing.sort, packing)
            then()

        if self._task:
            self._task.cancelled = True
        self.banner.say(None)
        self._task = self.session.files.submit(
            lambda progress: PackingList.of(work(progress)), done, self.banner.say
        )

    def _list_rolls(self) -> None:
        packing, tapered = self._packing, self.in_taper_order.isChecked()
        self.rolls.show_rows((packing.sequence if tapered else packing.by_group) if packing else [])

    def _list_earlier(self) -> None:
        def show(sorts: list[WorksheetRow]) -> None:
            chosen = self.earlier.currentData()
            self.earlier.clear()
            self.earlier.addItem("No earlier sort", None)
            for each in sorts:
                self.earlier.addItem(f"{each.id}: {each.title}", each.id)
            self.earlier.setCurrentIndex(max(0, self.earlier.findData(chosen)))

        self._sorts.ask(lambda workspace: workspace.worksheets.search(ShadeSort), show)

    def _standard_typed(self) -> None:
        self._file, self._lengths = None, []
        self._show_source()
        self._suggest()

    def _suggest(self) -> None:
        text = self.standard.text()

        def show(names: list[str]) -> None:
            completer = QCompleter(names, self.standard)
            completer.setCompletionMode(QCompleter.CompletionMode.UnfilteredPopupCompletion)
            self.standard.setCompleter(completer)
            if self.standard.hasFocus() and text and text not in names:
                completer.complete()

        self._names.ask(lambda w: [each.name for each in w.standards.search(text, 30)], show)

    def _show_source(self) -> None:
        said = [f"Rolls from {self._file.name}."] if self._file else []
        measured = {e[:2] for listed in self._lengths for e in listed.entries if e.length}
        said += [f"Lengths of {len(measured)} rolls."] * bool(self._lengths)
        self.source.setText(" ".join(said))
        self.source.setVisible(bool(said))
        joins = bool(self.earlier.currentData())
        self.limit.setDisabled(joins)
        self.shipped.setEnabled(joins)

    def _add_lengths(self, more: RollList) -> None:
        """A list that does not fit the sort on show is not kept for the next."""

        def keep() -> None:
            self._lengths.append(more)
            self._show_source()

        if sheet := self.sheet:
            self._work_out(lambda _: with_roll_list(sheet, more), keep)
        else:
            keep()

    def _edit_roll(self) -> None:
        for roll in [each.roll for each in self.rolls.selected()[:1]]:
            number, length = QLineEdit(roll.number), QLineEdit(f"{roll.length or ''}")
            if ask(self, "Roll", roll.name, "Set", {"Roll number": number, "Length": length}):
                try:
                    entry = number.text().strip(), length_of(length.text())
                except InputError as error:
                    self.banner.say(f"{roll.name}: {error}")
                else:
                    self._add_lengths(RollList((ListedRoll(roll.name, *entry),), clears=True))

    def _measure_demo(self) -> None:
        station = self.session.station
        assert isinstance(station, DemoStation)

        def done(delivery: tuple[Standard, RollList]) -> None:
            self.standard.setText(delivery[0].name)
            self._file, self._lengths = None, [delivery[1]]
            self._show_source()
            self.session.library_changed.emit()
            self.sort()

        self.session.free_booth()
        self.session.booth.submit(lambda p: measure_delivery(station, p), done, self.banner.say)

    def _ask(self, title: str, use: Callable[[Path], None]) -> None:
        if name := QFileDialog.getOpenFileName(self, title)[0]:
            use(Path(name))


def _left_out_in_words(sort: ShadeSort) -> list[str]:
    lines = []
    for why in dict.fromkeys(each.why for each in sort.left_out):
        names = [each.name for each in sort.left_out if each.why == why]
        more = f" and {len(names) - _MOST_NAMED} more" * (len(names) > _MOST_NAMED)
        lines.append(f"Left out {', '.join(names[:_MOST_NAMED])}{more}: {why}")
    return lines
