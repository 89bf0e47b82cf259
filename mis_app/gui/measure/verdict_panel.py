"""The selected patch: its swatches, its verdict in words, and where it lies in the tolerance."""

from functools import lru_cache
from html import escape

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame

from calibration.arrays import Floats
from calibration.colorimetry import Viewing
from mis_app.analysis.job import Job
from mis_app.analysis.patch_rows import describe_indices, shade_in_words
from mis_app.gui import theme
from mis_app.gui.plots import plot_widget
from mis_app.gui.swatches import swatch
from mis_app.gui.widgets import column, label, row
from mis_app.library.wording import swatch_colours
from mis_app.qc.ellipse import doubt_outline, lightness_limits, tolerance_ellipse
from mis_app.records.judgement import Judgement, Lab
from mis_app.records.patches import PatchResult
from mis_app.records.tolerance import Limited, Tolerance

_SWATCH_SIZE = (108, 62)


@lru_cache(16)
def _limits(lab: Lab, tolerance: Tolerance, viewing: Viewing) -> tuple[Floats, Floats]:
    return tolerance_ellipse(lab, tolerance, viewing), lightness_limits(lab, tolerance, viewing)


def _lamp_table(judgement: Judgement) -> str:
    rows = [
        ["", "ΔL*", "Δa*", "Δb*", "ΔC*", "ΔH*", "ΔE", "±" if judgement.primary.uncertainty else ""]
    ]
    for lamp in judgement.lamps:
        signed = lamp.delta_l, lamp.delta_a, lamp.delta_b, lamp.delta_c, lamp.delta_h
        name = escape(lamp.viewing.illuminant[:8])
        figures = (
            f"<b>{lamp.delta_e:.2f}</b>",
            f"{lamp.uncertainty:.2f}" if lamp.uncertainty else "",
        )
        rows.append([name, *(f"{value:+z.2f}" for value in signed), *figures])
    lines = ("".join(f"<td align=right>{cell}</td>" for cell in cells) for cells in rows)
    # At its full width, Qt cuts off the last digit.
    return f"<table width=98% cellspacing=0><tr>{'</tr><tr>'.join(lines)}</tr></table>"


def _unbroken(figures: list[str], between: str) -> str:
    return between.join(figure.replace(" ", "\u00a0") for figure in figures)


class VerdictPanel(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("panel")
        self.setFixedWidth(310)
        self._swatches = label(tip="The standard on the left, the batch on the right.")
        self._swatches.setFixedSize(*_SWATCH_SIZE)
        self.name, self.verdict = (
            label(),
            label(tip="The verdict, and the figure that decided it."),
        )
        self.words = label(wrap=True, tip="How the batch looks beside the standard.")
        self.indices = label(
            style="faint",
            wrap=True,
            tip="Strength is by K/S; metamerism is in ΔE*ab, the worst of the other lamps.",
        )
        self.differences = label(tip="Batch less standard. ± holds 19 times in 20.")
        self.indices.setStyleSheet("font-size: 11px")
        self.differences.setStyleSheet("font-size: 11px")
        self.differences.setTextFormat(Qt.TextFormat.RichText)
        for text in (self.name, self.verdict):
            text.setMinimumWidth(1)
        self._plot = plot_widget("Δa*, redder →", "Δb*, yellower →")
        self._plot.setToolTip(
            "The batch against the limit, under its worst lamp. Dashed: its doubt."
        )
        self._plot.setAspectLocked()
        for line in ({"x": 0}, {"y": 0}):
            self._plot.addLine(**line, pen=pg.mkPen(theme.SURROUND))
        self._limit = self._plot.plot(pen=pg.mkPen(theme.FAINT, width=1.5))
        self._doubt = self._plot.plot()
        self._point = self._plot.plot(pen=None, symbol="o", symbolSize=10, symbolPen="k")
        self._lightness = plot_widget("", "ΔL*, lighter →")
        self._lightness.setFixedWidth(72)
        self._lightness.hideAxis("bottom")
        self._lightness_limit = self._lightness.plot(pen=pg.mkPen(theme.FAINT, width=5))
        self._lightness_doubt = self._lightness.plot()
        self._lightness_point = self._lightness.plot(
            pen=None, symbol="o", symbolSize=10, symbolPen="k"
        )
        plots = row(self._plot, self._lightness, spacing=0)
        heading = row(
            self._swatches, column(self.name, self.verdict, self.words, spacing=0), spacing=10
        )
        heading.setAlignment(self._swatches, Qt.AlignmentFlag.AlignTop)
        layout = column(heading, self.differences, self.indices, plots, margin=8, spacing=4)
        layout.setStretchFactor(plots, 1)
        self.setLayout(layout)
        self.show_patch(None, Job(), settling=False)

    def show_patch(self, patch: PatchResult | None, job: Job, *, settling: bool) -> None:
        judgement, tolerance = patch.judgement if patch else None, job.tolerance
        colour = theme.VERDICT_COLOURS.get((patch and patch.verdict) or "", theme.FAINT)
        self.verdict.setStyleSheet(f"font-size: 20px; font-weight: bold; color: {colour}")
        self.name.setText(patch.name if patch else "")
        figures = [*describe_indices(judgement), *patch.flags] if patch and judgement else []
        if patch:
            figures.insert(0, "L* {:z.2f}  a* {:z.2f}  b* {:z.2f}".format(*patch.lab))
        if patch and patch.spread is not None:
            figures.append(f"Spread {patch.spread:.2f} ΔE")
        self.indices.setText(_unbroken(figures, " · "))
        self.differences.setText(_lamp_table(judgement) if judgement else "")
        self._swatches.clear()
        for curve in (self._doubt, self._lightness_doubt):
            curve.setData([], [])
        if patch:
            self._swatches.setPixmap(swatch(swatch_colours(patch, job.as_seen), *_SWATCH_SIZE))
        if patch is None or judgement is None:
            self.verdict.setText("No verdict" if patch else "")
            self.words.setText(", ".join(patch.flags) or "Choose a standard." if patch else "")
            for curve in (self._limit, self._point, self._lightness_limit, self._lightness_point):
                curve.setData([], [])
            return
        lamp = judgement.telling_lamp(tolerance)
        verdict = patch.verdict.upper() if patch.verdict else "Settling" if settling else "Withheld"
        check = patch.deciding(tolerance) or judgement.deciding(tolerance)
        cause = f"under {check.lamp}" if check.quantity is Limited.DELTA_E else check.quantity.label
        self.verdict.setText(f"{verdict}  {check.value:z.2f}")
        self.words.setText(f"{cause}; {shade_in_words(judgement)}")
        outline, span = _limits(lamp.standard_lab, tolerance, lamp.viewing)
        self._lightness_limit.setData([0, 0], span)
        self._lightness_point.setData([0], [lamp.delta_l], symbolBrush=colour)
        doubt, ends = doubt_outline(patch, lamp)
        dashed = pg.mkPen(colour, width=1.5, style=Qt.PenStyle.DashLine)
        self._doubt.setData(*doubt.T, pen=dashed)
        self._lightness_doubt.setData(0 * ends + 0.5, ends, pen=dashed)
        reach = 1.2 * np.abs([*span, lamp.delta_l, *ends]).max()
        self._lightness.setRange(xRange=(-1, 1), yRange=(-reach, reach), padding=0)
        self._limit.setData(*outline.T)
        self._point.setData([lamp.delta_a], [lamp.delta_b], symbolBrush=colour)
        reach = np.ceil(2.2 * np.abs([*outline, *doubt, (lamp.delta_a, lamp.delta_b)]).max()) / 2
        self._plot.setRange(xRange=(-reach, reach), yRange=(-reach, reach), padding=0)
