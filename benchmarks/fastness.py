"""Grey-scale ratings on the typical simulated booth, against those of the true spectra."""

import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from calibration.colorimetry import to_lab
from calibration.pixels.regions import Point
from mis_app.acquisition.instrument import LocalInstrument
from mis_app.analysis.capture import Capture
from mis_app.analysis.fastness.grading import Marks, grade_picture
from mis_app.analysis.fastness.outlines import Overview
from mis_app.analysis.fastness.strips import Side
from mis_app.demo.booth import demo_booth
from mis_app.demo.station import DemoStation
from mis_app.demo.world import SimulatedState
from mis_app.errors import RefusedError
from mis_app.progress import unreported
from mis_app.qc.grey_scales import rating_of
from mis_app.records.causes import Why
from mis_app.records.fastness import CLOTHS, STRIPS, FastnessMethod, FastnessTest
from mis_app.workspace.workspace import Workspace
from simulators import fastness, scenes
from simulators.booth_kinds import BoothKind

_BINNING = 8
_WASHED, _BLEACHED, _RUBBED, _PRINTS = 200, 60, 20, 20


def run() -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        kind = BoothKind.TYPICAL
        instrument = LocalInstrument(demo_booth(_BINNING), SimulatedState(0, kind=kind))
        with DemoStation(Workspace(Path(folder)), instrument, 0, kind) as station:
            station.calibrate_if_needed(unreported)
            washed = [*map(fastness.washed, range(_WASHED))]
            bleached = [*map(fastness.bleached, range(_BLEACHED))]
            prints = [fastness.laid_alike(fastness.washed(n, 3)) for n in range(_PRINTS)]
            return {
                "washing": _trials(station, [*map(fastness.laid_alike, washed)], {}),
                "bleached": _trials(station, [*map(fastness.laid_alike, bleached)], {}),
                "laid_opposite": _trials(
                    station, [fastness.laid_alike(e, False) for e in washed[:20] + bleached], {}
                ),
                "rubbing": _trials(
                    station, [*map(fastness.rubbed, range(_RUBBED))], {"kind": "rubbing"}
                ),
                "prints": _trials(station, prints, {"printed": True}),
            }


def _trials(
    station: DemoStation, laid: list[fastness.LaidOut], method: dict[str, Any]
) -> dict[str, Any]:
    helped, errors = Counter[str](), dict[str, list[float]](change=[], staining=[])
    for scene in laid:
        station.place(scene)
        try:
            test, how = _graded(station.capture(unreported), scene, FastnessMethod(**method))
        except RefusedError:
            test, how = None, "sweep refused"
        helped[how] += 1
        if test:
            for each, true in zip(test.grades, true_ratings(scene, test), strict=True):
                errors[each.scale].append(abs(each.rating - true))
    return {"scenes": len(laid), "outcomes": dict(helped)} | {
        scale: {
            "ratings": len(found),
            "mean_error": round(float(np.mean(found)), 3),
            "largest_error": round(max(found), 3),
            "over_0.15": sum(error > 0.15 for error in found),
        }
        for scale, found in errors.items()
        if found
    }


def _graded(
    capture: Capture, scene: fastness.LaidOut, method: FastnessMethod
) -> tuple[FastnessTest | None, str]:
    """Where MIS asks, an operator answers truly."""
    overview, marks = Overview(capture.image), Marks()
    px_per_mm = capture.image.shape[1] / scenes.FIELD_WIDTH_MM
    grading = grade_picture(capture, overview, method, marks)
    how = str(grading.problem.kind.value) if grading.problem else "unaided"
    if grading.problem and grading.problem.kind == Why.PIECE_COUNT and method.kind == "washing":
        middles = [px_per_mm * scene.middle_mm(n) for n in (0, 1)]
        boxes = [(tuple(m - 12 * px_per_mm), tuple(m + 12 * px_per_mm)) for m in middles]
        marks = Marks(dict(zip(CLOTHS, boxes, strict=True)))
        grading = grade_picture(capture, overview, method, marks)
    if grading.problem and grading.problem.kind in (Why.ORDER_UNKNOWN, Why.STRIP_LOOKS_TURNED):
        marks = Marks(marks.places, wool_ends(scene))
        grading = grade_picture(capture, overview, method, marks)
    if grading.problem and grading.problem.kind == Why.STRIPS_EXCHANGEABLE:
        marks = Marks({**marks.places, **on_untested_strip(scene, px_per_mm)}, marks.last_ends)
        grading = grade_picture(capture, overview, method, marks)
    return grading.test, how


def on_untested_strip(scene: fastness.LaidOut, px_per_mm: float) -> dict[str, tuple[Point, ...]]:
    x, y = px_per_mm * scene.middle_mm(-2)
    return {STRIPS[0]: ((x, y),)}


def wool_ends(scene: fastness.LaidOut) -> dict[str, Side]:
    strips = zip(STRIPS, scene.swatches[-2:], strict=True)
    return {role: "left" if strip.pose.turn_deg > 90 else "right" for role, strip in strips}


def true_ratings(scene: fastness.LaidOut, test: FastnessTest) -> list[float]:
    labs = [to_lab(swatch.spectra) for swatch in scene.swatches]
    if test.method.kind == "rubbing":
        return [rating_of("staining", labs[0][0], labs[1][-1])]
    changes = [
        rating_of("change", labs[0][nearest], labs[1][nearest])
        for each in test.grades
        if each.scale == "change"
        for nearest in [np.linalg.norm(labs[0] - to_lab(each.untested), axis=1).argmin()]
    ]
    fibres = zip(labs[-2], labs[-1], strict=True) if test.method.kind != "change" else ()
    return changes + [rating_of("staining", before, after) for before, after in fibres]
