"""The frame round the pages. It imports little, so that it shows while the rest loads."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QMainWindow, QProgressBar, QStackedWidget, QTabBar, QWidget

from mis_app.errors import InputError
from mis_app.gui.ages import describe_age
from mis_app.gui.dropping import dropped_paths, images_and_spectra
from mis_app.gui.late_page import LATE_PAGES, LatePage
from mis_app.gui.manual import open_manual
from mis_app.gui.session import Session
from mis_app.gui.widgets import STRETCH, Banner, button, column, label, panel, row
from mis_app.gui.wizard.host import WizardHost
from mis_app.progress import Progress

if TYPE_CHECKING:
    from mis_app.gui.measure.page import MeasurePage
    from mis_app.gui.worksheet_page import WorksheetPage
    from mis_app.station import Station


W = TypeVar("W", bound="MainWindow")
_HEIGHT_WITH_FRAME_PX = 800


class MainWindow(QMainWindow):
    opened = Signal()
    """The station is open and the pages are built."""

    measure: "MeasurePage"
    successor: "MainWindow"

    def __init__(self) -> None:
        super().__init__()
        self.setWindowTitle("MIS")
        self.resize(1366, 768)
        self.setAcceptDrops(True)
        self.session = session = Session()
        self.settings = session.settings
        restored = self.restoreGeometry(self.settings.value("geometry", b""))  # type: ignore[arg-type]
        if not restored and self.screen().availableSize().height() < _HEIGHT_WITH_FRAME_PX:
            self.setWindowState(Qt.WindowState.WindowMaximized)
        self._starting = False
        self.late_pages: dict[str, LatePage] = {}

        self.tabs, self.pages, self.banner = QTabBar(), QStackedWidget(), Banner()
        self.tabs.setDrawBase(False)
        self.tabs.setExpanding(False)
        self.tabs.currentChanged.connect(self._turn_to)
        self.simulated = label(
            "SIMULATED", "badge", tip="These numbers come from a simulated booth."
        )
        self.simulated.hide()
        self.library_link = label()
        self.library_link.hide()
        self.calibrated = label()
        self.booth_error = label()
        self.calibrate = button("", self._calibrate, "Darks, white and the green tile.")
        self.calibrate.hide()
        self.manual = button("Help", lambda: open_manual(self), "The manual for this page (F1).")
        self.wizards = WizardHost(session, self.pages)
        self.wizards.active_changed.connect(self._wizard_shown)
        start_again = {"Start the setup again": lambda: session.setup_requested.emit(False)}
        self.wizards.resume_failed.connect(lambda why: self.banner.say(why, {**start_again}))
        status = row(
            self.simulated,
            self.calibrated,
            self.calibrate,
            self.booth_error,
            self.manual,
            spacing=18,
        )
        status.setContentsMargins(6, 3, 6, 3)
        header = panel(row(self.tabs, STRETCH, status))
        layout = column(header, self.banner, self.wizards, spacing=0)
        layout.setStretchFactor(self.wizards, 1)
        self.setCentralWidget(panel(layout, ""))

        self.activity, self.progress_bar = label(), QProgressBar()
        self.progress_bar.setFixedWidth(160)
        self.progress_bar.setTextVisible(False)
        self.cancel = button("Cancel", self.stop, "Stop the running task (Esc).")
        self.statusBar().setSizeGripEnabled(False)
        self.statusBar().setMinimumHeight(34)
        task = row(self.library_link, self.progress_bar, self.cancel, self.activity)
        task.setContentsMargins(6, 0, 0, 0)
        task.setStretchFactor(self.activity, 1)
        self.statusBar().addWidget(panel(task), 1)
        self.activity.setMinimumWidth(1)
        QShortcut(QKeySequence(Qt.Key.Key_Escape), self, self.stop)

        for worker in session.workers:
            worker.progressed.connect(self._show_progress)
            worker.busy_changed.connect(self._show_busy)
            worker.failed.connect(self.show_problem)
        session.said.connect(self._say)
        session.calibration_changed.connect(self._show_calibration)
        self._showing_progress = False
        self._show_busy()
        self._clock = QTimer(self, interval=30_000)
        self._clock.timeout.connect(self._show_calibration)
        self._clock.start()

    def open(self, open_station: Callable[[], "Station | None"]) -> None:
        """Without a station, `open_station` gives the session its workspace."""

        def load(progress: Progress) -> str | None:
            progress("Starting", 0.0)
            problem = None
            try:
                if station := open_station():
                    # Not on delivery, so that closing the window now still closes the station.
                    self.session.station, self.session.workspace = station, station.workspace
                    station.calibration()
            except InputError as error:
                if not hasattr(self.session, "workspace"):
                    raise
                problem = str(error)
            # Here, so that no page is the first to ask the server.
            self.session.workspace.shared  # noqa: B018
            return problem

        def failed(message: str) -> None:
            self.set_starting(False)
            self.show_problem(message)

        self.set_starting(True)
        self.session.booth.submit(load, self._build_pages, failed)

    def set_starting(self, starting: bool) -> None:
        """Until the booth is ready, a stray key must not cancel what would make it so."""
        self._starting = starting
        self.pages.setDisabled(starting)
        self._show_busy()
        self._show_calibration()
        self._focus_the_page()

    def replace_with(self, make: Callable[[], W]) -> W:
        """Pages are built for one booth, so another booth gets another window."""
        self._end()
        self.successor = window = make()
        window.show()
        self.close()
        return window

    def add_page(self, title: str, page: QWidget) -> None:
        self.pages.addWidget(page)
        number = self.tabs.addTab(title)
        QShortcut(
            QKeySequence(f"Ctrl+{number + 1}"), self, lambda: self.tabs.setCurrentIndex(number)
        )

    def show_page(self, page: QWidget) -> None:
        self.tabs.setCurrentIndex(self.pages.indexOf(page))

    def show_problem(self, message: str) -> None:
        self.banner.say(message, {"Dismiss": lambda: self.banner.say(None)})

    def stop(self) -> None:
        if self._starting:
            return
        if self.session.booth.busy or self.session.files.busy:
            self._say("Stopped.")
        self.session.files.cancel()
        self.session.free_booth()

    def closeEvent(self, event: QCloseEvent) -> None:
        if event.spontaneous() and self._unstored():
            event.ignore()
            # Qt ignores a close that is asked for during another.
            QTimer.singleShot(0, self._ask_and_close)
        else:
            self._end()
            super().closeEvent(event)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if self._shows_pages() and dropped_paths(event.mimeData()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        images, spectra = images_and_spectra(dropped_paths(event.mimeData()))
        if spectra:
            self.show_page(self.library)
            self.library.import_files(spectra)
        if images:
            self.session.open_requested.emit(images[0])

    def _unstored(self) -> dict[LatePage, "WorksheetPage[Any]"]:
        pages = self.late_pages.values()
        return {late: late.page for late in pages if late.page and late.page.is_unstored}

    def _ask_and_close(self) -> None:
        for late, page in self._unstored().items():
            self.show_page(late)
            page.leave(self._ask_and_close)
            return
        self.close()

    def _end(self) -> None:
        """What nobody was asked about is stored."""
        for page in self._unstored().values():
            page.keep_as_measured()
        self.settings.setValue("geometry", self.saveGeometry())
        self.session.close()

    def _shows_pages(self) -> bool:
        return self.tabs.count() > 0 and not self.wizards.view and not self._starting

    def _turn_to(self, index: int) -> None:
        self.pages.setCurrentIndex(index)
        if not self.tabs.hasFocus():
            self._focus_the_page()

    def _focus_the_page(self) -> None:
        if page := self.pages.currentWidget():
            page.setFocus()

    def _calibrate(self) -> None:
        if self.session.calibration:
            self.session.standardise_requested.emit()
        else:
            self.session.setup_requested.emit(True)

    def _wizard_shown(self, shown: bool) -> None:
        self.tabs.setEnabled(not shown)
        self.banner.say(None)
        self._show_calibration()
        if not shown:
            self._focus_the_page()

    def _build_pages(self, problem: str | None) -> None:
        from mis_app.gui.instrument.page import InstrumentPage
        from mis_app.gui.library.page import LibraryPage
        from mis_app.gui.measure.page import MeasurePage

        session = self.session
        self.measure = MeasurePage(session)
        self.add_page("Measure", self.measure)
        self.library = LibraryPage(session)
        self.add_page("Library", self.library)
        for signal in (session.standard_chosen, session.open_requested):
            signal.connect(lambda _: self.show_page(self.measure))
        if session.has_booth:
            self.simulated.setVisible(session.station.simulated)
            self.setWindowTitle(f"MIS - {session.station.booth.name}")
            self.instrument = InstrumentPage(session)
            self.add_page("Instrument", self.instrument)
            session.set_calibration(None if problem else session.station.calibration())
        if session.workspace.shared:
            from mis_app.gui.library_watch import LibraryWatch

            LibraryWatch(session, self.library_link)
        if problem:
            self.show_problem(problem)
        self.set_starting(False)
        self.opened.emit()
        self.late_pages = {title: LatePage(build) for title, build in LATE_PAGES.items()}
        for title, page in self.late_pages.items():
            self.add_page(title, page)

    def _show_progress(self, activity: str, fraction: float) -> None:
        self._showing_progress = True
        self.activity.setText(activity)
        self.progress_bar.setValue(round(100 * fraction))

    def _say(self, text: str) -> None:
        self._showing_progress = False
        self.activity.setText(text)

    def _show_busy(self) -> None:
        busy = self.session.booth.busy or self.session.files.busy
        self.progress_bar.setVisible(busy)
        self.cancel.setVisible(busy and not self._starting)
        if not busy and self._showing_progress:
            self._say("")

    def _show_calibration(self) -> None:
        calibration = self.session.calibration
        self.calibrate.setVisible(self._shows_pages())
        self.calibrate.setText("Standardise" if calibration else "Set up the booth")
        problem = calibration.problem(self.session.station.booth) if calibration else None
        urgent = self.session.has_booth and (problem or not calibration)
        self.calibrate.setObjectName("primary" if urgent else "")
        self.calibrate.style().polish(self.calibrate)
        if calibration is None:
            self.calibrated.setText("Not calibrated" if self.session.has_booth else "")
            self.booth_error.clear()
            return
        age = describe_age(calibration.standardisation.age.total_seconds())
        self.calibrated.setText(f"Calibrated {age}" + (": no verdicts" if problem else ""))
        self.calibrated.setToolTip(str(problem or "The time since the last standardisation."))
        budget = calibration.error_budget
        self.booth_error.setText(
            f"Readings are typically {budget.total:.2f} ΔE off"
            if budget
            else "Error unknown: the model is not verified"
        )
        self.booth_error.setToolTip(
            "How far the booth reads from a spectrophotometer, on cloth like its training cards. "
            "Other materials can be further off.\nEach lot shows its own uncertainty, under ±. "
            f"The model is “{calibration.training.record.method}”.\n{budget or ''}"
        )
