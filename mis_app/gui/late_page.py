"""A page that is built when it is first shown, so that it does not slow the start."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from mis_app.gui.widgets import column

if TYPE_CHECKING:
    from mis_app.gui.worksheet_page import WorksheetPage


class LatePage(QWidget):
    def __init__(self, build: Callable[[Any], "WorksheetPage[Any]"]) -> None:
        """`build` takes the main window."""
        super().__init__()
        self._build = build
        self.page: WorksheetPage[Any] | None = None

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if self.page is None:
            self.page = self._build(self.window())
            self.setLayout(column(self.page))
            self.setFocusProxy(self.page)


def _sorting(window: Any) -> "WorksheetPage[Any]":
    from mis_app.gui.sorting.page import SortingPage

    return SortingPage(window.session)


def _fastness(window: Any) -> "WorksheetPage[Any]":
    from mis_app.gui.fastness.page import FastnessPage

    measuring = window.measure.controller
    return FastnessPage(window.session, lambda: measuring.view and measuring.view.capture)


LATE_PAGES = {"Sorting": _sorting, "Fastness": _fastness}
