"""Measure the pieces of a fastness test, correct what was found, and keep the grades."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import cast, get_args

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtWidgets import QCheckBox, QComboBox, QFormLayout, QLineEdit

from mis_app.analysis.capture import Capture
from mis_app.analysis.fastness.grading import Grading, Marks, grade_picture
from mis_app.analysis.fastness.outlines import Overview
from mis_app.analysis.fastness.strips import Side
from mis_app.demo.fastness import scene_for_test
from mis_app.demo.stand_in import capture_of
from mis_app.demo.station import DemoStation
from mis_app.gui import theme
from mis_app.gui.fastness.picture import PiecesPicture
from mis_app.gui.row_table import Column, RowTable, Shown
from mis_app.gui.session import Session
from mis_app.gui.widgets import STRETCH, button, column, label, panel, row
from mis_app.gui.worker import Task, Worker
from mis_app.gui.worksheet_page import WorksheetPage
from mis_app.library.fastness_sheet import BASIS, GRADE_HEADINGS, grade_cells, picture_of
from mis_app.library.wording import screen_colours
from mis_app.progress import Progress
from mis_app.records.fastness import (
    CLOTHS,
    FIBRES,
    GRADES,
    PIECES,
    STRIPS,
    FastnessMethod,
    FastnessTest,
    Graded,
)

_KINDS = {
    "Cloths and strips": "washing",
    "Cloths only": "change",
    "Strips only": "staining",
    "Rubbing": "rubbing",
}
_WIDTHS_PX = (132, 66, 54, 72, 62, 56)
_COLUMNS = [
    Column(heading, "", width, figure=index > 1)
    for index, (heading, width) in enumerate(zip(GRADE_HEADINGS, _WIDTHS_PX, strict=False))
]
_NO_MARK, _FOUND = "nothing", "as found"


@dataclass(frozen=True, eq=False)
class _Seen:
    capture: Capture
    overview: Overview
    picture: str


def _grade_row(each: Graded) -> Shown:
    swatches = screen_colours([each.untested, each.tested])
    return Shown(grade_cells(each), swatches, {"Verdict": each.verdict, "Grade": each.verdict})


def _choice(*texts: str) -> QComboBox:
    box = QComboBox()
    box.addItems(texts)
    return box


class FastnessPage(WorksheetPage[FastnessTest]):
    def __init__(self, session: Session, open_image: Callable[[], Capture | None]) -> None:
        super().__init__(session, FastnessTest)
        self._open_image = open_image
        self._seen: _Seen | None = None
        self._marks = Marks()
        self._task: Task | None = None
        self._own_words: dict[str, str] = {}
        """Of the picture on show, before another lot was typed."""
        self._was_stored = False
        self.kind, self.multifibre = _choice(*_KINDS), _choice(*FIBRES)
        self.printed = QCheckBox("Colour by colour")
        self.change, self.staining = _choice(*GRADES), _choice(*GRADES)
        for required in (self.change, self.staining):
            required.setCurrentText("4")
        self.lot, self.customer = (
            QLineEdit(placeholderText="For the report", maxLength=200) for _ in range(2)
        )
        self.procedure = QLineEdit(placeholderText="Such as C06 A2S", maxLength=200)
        self.go = button("Measure", self.measure)
        self.go.setObjectName("primary")
        self.go.setEnabled(session.has_booth)
        self.use_image = button("Use open image", self._use_image, "The file open on Measure.")
        self.picture, self.grades = PiecesPicture(), RowTable(_COLUMNS, _grade_row)
        self.grades.setFixedWidth(sum(_WIDTHS_PX) + 4)
        self.mark = _choice(_NO_MARK)
        self.mark.setToolTip("Choose a piece. Then click it in the picture, or drag a box on it.")
        self.ends = {role: _choice(_FOUND, *get_args(Side)) for role in STRIPS}
        self._last_fibre = label(style="faint")

        form = QFormLayout()
        for title, field in {
            "Test": self.kind,
            "Print": self.printed,
            "Multifibre": self.multifibre,
            "Change, at least": self.change,
            "Staining, at least": self.staining,
            "Lot": self.lot,
            "Procedure": self.procedure,
            "Customer": self.customer,
            "Operator": self.operator,
        }.items():
            form.addRow(title, field)
        form.addRow(row(self.go, self.use_image))
        untested, tested = self.ends.values()
        self._end_row = panel(row(self._last_fibre, untested, "  of the tested", tested), "")
        clear = button("Clear marks", lambda: self._set_marks(Marks()))
        self._tools = panel(row("Mark", self.mark, self._end_row, clear, STRETCH, spacing=12), "")
        results = column(self.grades, label(BASIS, "faint", wrap=True))
        middle = row(self.picture, results)
        middle.setStretch(0, 1)
        self.lay_out(form, column(middle, self._tools))
        self.setFocusProxy(self.lot)
        self.forget()
        self._kind_chosen()

        self.kind.currentIndexChanged.connect(self._kind_chosen)
        self.multifibre.currentIndexChanged.connect(self._kind_chosen)
        self.printed.toggled.connect(self._grade)
        for box in (self.change, self.staining):
            box.currentIndexChanged.connect(self._grade)
        for box in self.ends.values():
            box.activated.connect(self._ends_chosen)
        for field in (self.lot, self.procedure, self.customer):
            field.textEdited.connect(self._words_edited)
        self.lot.editingFinished.connect(self._name_if_unnamed)
        self.mark.currentIndexChanged.connect(self._mark_chosen)
        self.picture.clicked.connect(lambda point, _: self._place(point))

    @property
    def method(self) -> FastnessMethod:
        return FastnessMethod.model_validate(
            {
                "kind": _KINDS[self.kind.currentText()],
                "multifibre": self.multifibre.currentText(),
                "printed": self.printed.isChecked() and self.printed.isEnabled(),
                "required_change": GRADES[self.change.currentText()],
                "required_staining": GRADES[self.staining.currentText()],
            }
        )

    def measure(self) -> None:
        station, method = self.session.station, self.method

        def capture(progress: Progress) -> Capture:
            if isinstance(station, DemoStation):
                return capture_of(station, scene_for_test(method), progress)
            return station.capture(progress)

        def look() -> None:
            self.session.free_booth()
            self._look(self.session.booth, capture)

        self._measure_next(look)

    @property
    def is_unstored(self) -> bool:
        """A picture that still has no grades counts too."""
        return super().is_unstored or bool(self._seen and not self._was_stored)

    def as_measured(self) -> FastnessTest | None:
        if self.sheet and not self.sheet.id and self._own_words.get("title"):
            return self.sheet.model_copy(update=self._own_words)
        return self.sheet

    def show_stored(self, sheet: FastnessTest) -> None:
        self.forget()
        self.picture.show_jpeg(sheet.picture, sheet.image_width)
        self.show_sheet(sheet)

    def show_sheet(self, sheet: FastnessTest | None) -> None:
        super().show_sheet(sheet)
        colour = theme.VERDICT_COLOURS.get(sheet.verdict or "") if sheet else None
        self.headline.setStyleSheet(f"color: {colour or theme.TEXT}; font-size: 20px")
        self.grades.show_rows(sheet.grades if sheet else ())
        self.picture.show_pieces(*((sheet.pieces, sheet.grades) if sheet else ((), ())))

    def _measure_next(self, look: Callable[[], None]) -> None:
        """Measuring the same lot again replaces its test."""
        if self.sheet and self._own_words.get("title", "") not in ("", self._typed()["title"]):
            self.leave(look)
        else:
            look()

    def keep(self, then: Callable[[FastnessTest], object] = lambda sheet: None) -> None:
        if self.sheet:
            self._own_words = {name: getattr(self.sheet, name) for name in self._typed()}
            self._was_stored = True
        super().keep(then)

    def forget(self) -> None:
        if self._task:
            self._task.cancelled = True
        self._seen, self._own_words, self._was_stored = None, {}, False
        self._set_marks(Marks())
        self._tools.setEnabled(False)
        self.banner.say(None)
        self.show_sheet(None)
        self.picture.show_hint(
            "Lay the pieces 5 mm apart, untested cloth on the left, and measure."
        )

    def _look(self, worker: Worker, get: Callable[[Progress], Capture]) -> None:
        def work(progress: Progress) -> _Seen:
            capture = get(progress)
            return _Seen(capture, Overview(capture.image), picture_of(capture))

        def done(seen: _Seen) -> None:
            self._seen, self._own_words = seen, self._typed()
            self._tools.setEnabled(True)
            self.picture.show_jpeg(seen.picture, seen.capture.image.shape[1])
            self._grade()

        self.forget()
        self._task = worker.submit(work, done, self.banner.say)

    def _use_image(self) -> None:
        if (capture := self._open_image()) and capture.files:
            self._measure_next(lambda: self._look(self.session.maths, lambda _: capture))
        else:
            self.banner.say("Open the image on the Measure page first.")

    def _grade(self) -> None:
        if not (seen := self._seen):
            return
        method, marks = self.method, self._marks

        def done(grading: Grading) -> None:
            self.banner.say(str(grading.problem or ""))
            if grading.test:
                words = self._own_words if self._was_stored else self._typed()
                self.show_sheet(grading.test.model_copy(update=words | {"picture": seen.picture}))
            else:
                self.picture.show_pieces(grading.pieces)

        if self._task:
            self._task.cancelled = True
        self.show_sheet(None)
        self._task = self.session.maths.submit(
            lambda _: grade_picture(seen.capture, seen.overview, method, marks),
            done,
            self.banner.say,
        )

    def _typed(self) -> dict[str, str]:
        fields = {"title": self.lot, "procedure": self.procedure, "customer": self.customer}
        return {name: field.text().strip() for name, field in fields.items()}

    def _words_edited(self) -> None:
        """Once a test is stored, what is typed is for the next one."""
        if self._was_stored:
            return
        if (typed := self._typed())["title"] == self._own_words.get("title"):
            self._own_words = typed
        if self.sheet and not self.sheet.id:
            self.show_sheet(self.sheet.model_copy(update=typed))

    def _name_if_unnamed(self) -> None:
        if self._seen and not (self._was_stored or self._own_words["title"]):
            self._own_words = self._typed()

    def _kind_chosen(self) -> None:
        roles = PIECES[self.method.kind]
        self.mark.clear()
        self.mark.addItems([_NO_MARK, *roles])
        self.mark.setMinimumWidth(130)
        for widget in (self.printed, self.change):
            widget.setEnabled(CLOTHS[0] in roles)
        self.staining.setEnabled(roles != CLOTHS)
        self.multifibre.setEnabled(STRIPS[0] in roles)
        self._end_row.setVisible(STRIPS[0] in roles)
        self._last_fibre.setText(f"{FIBRES[self.method.multifibre][-1]} end of the untested strip")
        self._grade()

    def _set_marks(self, marks: Marks) -> None:
        self._marks = marks
        self.mark.setCurrentIndex(0)
        for role, box in self.ends.items():
            box.setCurrentText(marks.last_ends.get(role, _FOUND))
        self._grade()

    def _ends_chosen(self) -> None:
        ends = {r: cast(Side, b.currentText()) for r, b in self.ends.items() if b.currentIndex()}
        self._set_marks(replace(self._marks, last_ends=ends))

    def _mark_chosen(self) -> None:
        self.picture.box.on_drag = self._dragged if self.mark.currentIndex() > 0 else None

    def _dragged(self, start: QPointF, end: QPointF, is_over: bool) -> None:
        self.picture.dragged_box.setRect(QRectF() if is_over else QRectF(start, end).normalized())
        if is_over:
            self._place(start, end)

    def _place(self, *points: QPointF) -> None:
        if self.mark.currentIndex() > 0:
            place = {self.mark.currentText(): tuple((each.x(), each.y()) for each in points)}
            self._set_marks(replace(self._marks, places={**self._marks.places, **place}))
