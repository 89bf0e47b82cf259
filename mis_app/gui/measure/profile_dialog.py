"""Learn a profile. The dialog stays open while the swatches are measured on the page behind it."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QDialog, QLineEdit, QWidget

from calibration.models import Profile
from calibration.models.pairs import FEWEST_COLOURS
from mis_app.gui import theme
from mis_app.gui.measure.controller import MeasureController
from mis_app.gui.plots import plot_widget
from mis_app.gui.widgets import STRETCH, Banner, button, column, label, row
from mis_app.library import profiles
from mis_app.library.ties import trusted_swatches
from mis_app.progress import Progress
from mis_app.records.spectra import Spectra
from mis_app.records.standard import Standard

T = TypeVar("T")
_SUGGESTED = 24
_STEPS = (
    "1. Take 12 to 24 swatches of one material that the customer's instrument has measured.",
    "2. Measure each swatch, or each card of them, against its standard. Add it here.",
    "3. Name the profile and save it.",
)


class ProfileDialog(QDialog):
    def __init__(self, controller: MeasureController, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("Learn a profile")
        self.resize(620, 560)
        self._controller, self._session = controller, controller.session
        job = controller.job
        self._standard_id, self._customer = job.standard_id, job.customer
        self._result_ids: list[str] = []
        self._learned: tuple[str, Profile, str | None] | None = None
        self.suggestion, self.outcome = label(style="faint", wrap=True), label(wrap=True)
        self.banner, self.name = Banner(), QLineEdit(job.customer)
        self.name.setPlaceholderText("Such as the material or the customer")
        self.for_customer = QCheckBox(
            f"Give it to every standard of {job.customer}".replace("&", "&&")
        )
        self.for_customer.setVisible(bool(job.customer))
        self._plot = plot_widget("Swatch", "Error, CMC(2:1)")
        self._plot.addLegend(colCount=2, offset=(-4, 1))
        self._bars = [
            pg.BarGraphItem(x=[], height=[], width=0.4, brush=colour, name=name)
            for name, colour in (("Before", theme.FAINT), ("After", theme.VERDICT_COLOURS["pass"]))
        ]
        for bars in self._bars:
            self._plot.addItem(bars)
        self.add = button("Add the lot on show", self._add)
        self.save = button("Save", self._save)
        self.save.setEnabled(False)
        choose, measure, finish = (label(step, wrap=True) for step in _STEPS)
        given = label(f"It is given to {job.standard}." * bool(job.standard_id), "faint")
        parts = choose, self.suggestion, measure, row(self.add, STRETCH), self.outcome, self._plot
        buttons = row(STRETCH, self.save, button("Close", self.reject))
        ending = finish, self.name, given, self.for_customer, self.banner, buttons
        self.setLayout(column(*parts, *ending, margin=14))
        self._suggest()

    def _suggest(self) -> None:
        workspace, customer = self._session.workspace, self._customer
        result, references = self._controller.keeper.on_show, self._controller.job.references
        model_id = result.model_id if result else None

        def work(_: Progress) -> str:
            standards = profiles.standards_of(workspace, customer) if customer else []
            own = tuple(record for each in standards for record in each.spectra.records)
            colours = Spectra(own) if own else references
            if not (model_id and colours and len(colours) > FEWEST_COLOURS):
                return "Include the darkest and the lightest, and strong colours of every hue."
            names = profiles.suggested(workspace, model_id, colours, _SUGGESTED)
            return f"These teach most, best first: {', '.join(names)}."

        self._run(work, self.suggestion.setText)

    def _add(self) -> None:
        workspace, result = self._session.workspace, self._controller.keeper.on_show
        if result is None:
            self.banner.say("There is no saved lot on show. Measure a swatch first.")
            return
        earlier = (each for each in self._result_ids if each not in (result.id, result.revises))
        ids = [*earlier, result.id]

        def work(_: Progress) -> tuple[int, tuple[str, Profile, str | None] | None]:
            count = sum(len(trusted_swatches(workspace.measurements.load(each))) for each in ids)
            return count, profiles.learn(workspace, ids) if count >= FEWEST_COLOURS else None

        # A set that cannot teach yet may do so with more swatches, so a usable lot stays in it.
        if result.was_judged and not (result.withheld or result.mark):
            self._result_ids = ids
        self._learned = None
        self.save.setEnabled(False)
        self._run(work, self._show)

    def _show(self, outcome: tuple[int, tuple[str, Profile, str | None] | None]) -> None:
        count, self._learned = outcome
        self.save.setEnabled(self._learned is not None)
        if self._learned is None:
            self.outcome.setText(f"Swatches so far: {count}. A profile needs {FEWEST_COLOURS}.")
            return
        profile = self._learned[1]
        self.outcome.setText("\n".join([profile.summary(), *profile.report.warnings()[:3]]))
        both = profile.delta_e_before, profile.report.trusted_delta_e
        for bars, errors, shift in zip(self._bars, both, (0.8, 1.2), strict=True):
            bars.setOpts(x=np.arange(len(errors)) + shift, height=errors)
        self._plot.setYRange(0, 1.2 * float(np.max(both)))

    def _save(self) -> None:
        workspace, name, learned = self._session.workspace, self.name.text(), self._learned
        own_id, customer = self._standard_id, self._customer * self.for_customer.isChecked()
        assert learned is not None

        def work(_: Progress) -> Standard | None:
            with workspace.database.writing():
                named = profiles.keep(workspace, name, *learned)
                others = profiles.standards_of(workspace, customer) if customer else []
                ids = {each.id for each in others} | ({own_id} if own_id else set())
                profiles.give(workspace, named, list(ids))
            return workspace.standards.get(own_id) if own_id else None

        def done(standard: Standard | None) -> None:
            self._session.library_changed.emit()
            self._session.said.emit(f"The profile {name} is saved.")
            if standard:
                self._session.standard_chosen.emit(standard)
            self.accept()

        self._run(work, done)

    def _run(self, work: Callable[[Progress], T], done: Callable[[T], object]) -> None:
        self.banner.say(None)
        task = self._session.saving.submit(work, done, self.banner.say)
        self.finished.connect(lambda: setattr(task, "cancelled", True))
