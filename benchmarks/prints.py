"""Prints and yarn through the simulated booth, against the same dyes measured as solid swatches."""

import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks._stations import calibrated_station
from benchmarks._timing import SHARED_DATA
from calibration.arrays import Floats
from calibration.colorimetry import delta_e, to_lab
from mis_app.analysis.job import Evaluation, Job
from mis_app.cli.options import DEMO_BINNING
from mis_app.demo import samples
from mis_app.demo.booth import demo_booth
from mis_app.demo.station import DemoStation
from mis_app.formats.spectra import read_spectra
from mis_app.progress import unreported
from mis_app.records.causes import Why
from mis_app.records.recipe import BackingChoice, Recipe, SampleKind
from mis_app.records.spectra import Spectra
from simulators import materials, scenes

LINE_MM = 0.5
LIMIT_CMC = 0.3
# Dyes that neither the booth's model nor the demo has seen.
_FIRST_STREAM = 900
_REAL_DYES = SHARED_DATA / "materials" / "cotton.txt"
_DISTINCT_DE = 8


def as_solid_swatches(station: DemoStation, dyes: Floats) -> Spectra:
    card = samples.card_of("", Spectra.of(map(str, range(len(dyes))), dyes, simulated=True))
    patches = _measure(station, card.scene, card.references, "plain").patches
    return Spectra.of([p.name for p in patches], [p.reflectance for p in patches], simulated=True)


def contrasting_dyes(pool: Floats, count: int) -> Floats:
    """Distinct dyes at random, from the lightest tenth for the ground to the darkest for lines."""
    random, lab = np.random.default_rng(count), to_lab(pool)
    by_lightness, tenth = np.argsort(lab[:, 0]), len(pool) // 10
    chosen = [random.choice(by_lightness[-tenth:]), random.choice(by_lightness[:tenth])]
    for index in random.permutation(len(pool)):
        apart = np.linalg.norm(lab[chosen] - lab[index], axis=1).min()
        if len(chosen) < count and apart > _DISTINCT_DE:
            chosen.insert(1, index)
    return pool[chosen]


def measure_print(
    station: DemoStation, dyes: Floats, solids: Spectra, line_mm: float = LINE_MM
) -> dict[str, Any]:
    """The count is not given: the solid swatches are only paired with what was found."""
    scene = scenes.Print(dyes, line_mm, pose=scenes.Pose(1.0, -2.0, 3.0 * len(dyes)))
    evaluation = _measure(station, scene, solids, "print")
    noted = any(each.kind is Why.TINTED_LINES for each in evaluation.remarks)
    found = {"colours": len(dyes), "found": len(evaluation.patches), "tint_noted": noted}
    return found | _errors(evaluation, solids)


def measure_yarn(
    station: DemoStation, dye: Floats, solid: Spectra, diameter_mm: float = scenes.Yarn.diameter_mm
) -> dict[str, Any]:
    dark = dye.mean() < 0.4
    card = materials.WHITE_BOARD if dark else materials.DARK_GREY
    evaluation = _measure(
        station,
        scenes.Yarn(dye, card, diameter_mm, pose=scenes.Pose(0, 0, 7)),
        solid,
        "yarn",
        "lighter" if dark else "darker",
    )
    return {"card": "white" if dark else "dark grey"} | _errors(evaluation, solid)


def _measure(
    station: DemoStation,
    scene: scenes.Scene,
    references: Spectra | None,
    kind: SampleKind,
    backing: BackingChoice = None,
) -> Evaluation:
    station.place(scene)
    job = Job(references=references, recipe=Recipe(kind=kind, backing=backing))
    return station.capture(unreported).evaluate(job)


def _errors(evaluation: Evaluation, solids: Spectra) -> dict[str, Any]:
    paired = [(patch, patch.reference) for patch in evaluation.patches if patch.reference]
    errors = [float(delta_e(to_lab(ref.reflectance), to_lab(p.reflectance))) for p, ref in paired]
    judged = [error for error, (patch, _) in zip(errors, paired, strict=True) if patch.verdict]
    return {
        "worst_cmc": max(errors, default=None),
        "worst_with_verdict_cmc": max(judged, default=0.0),
        "met": len(errors) == len(evaluation.patches) == len(solids) and max(errors) <= LIMIT_CMC,
        "without_verdict": sum(patch.verdict is None for patch in evaluation.patches),
        "problem": evaluation.problem,
    }


def _summary(results: Iterable[dict[str, Any]]) -> dict[str, Any]:
    each = list(results)
    worst = [result["worst_cmc"] for result in each if result["worst_cmc"] is not None]
    return {
        "met": sum(result["met"] for result in each),
        "of": len(each),
        "median_worst_cmc": float(np.median(worst)),
        "worst_cmc": max(worst),
        "worst_with_verdict_cmc": max(result["worst_with_verdict_cmc"] for result in each),
        "each": each,
    }


def _prints(station: DemoStation, sets: Iterable[Floats]) -> dict[str, Any]:
    return _summary(measure_print(station, dyes, as_solid_swatches(station, dyes)) for dyes in sets)


def run() -> dict[str, Any]:
    with (
        tempfile.TemporaryDirectory() as folder,
        calibrated_station(Path(folder), demo_booth(DEMO_BINNING)) as station,
    ):
        counts = range(2, 13)
        prints = {
            "prints": _prints(
                station, (materials.dye_recipes(n, _FIRST_STREAM + n) for n in counts)
            )
        }
        if _REAL_DYES.exists():
            pool = read_spectra(_REAL_DYES).reflectance
            sets = [contrasting_dyes(pool, count) for count in counts]
            prints["real_dyes_dark_lines"] = _prints(station, sets)
            prints["real_dyes_light_lines"] = _prints(station, (dyes[::-1] for dyes in sets))
        dyes = materials.dye_recipes(12, _FIRST_STREAM)
        solids = as_solid_swatches(station, dyes).records
        yarns = _summary(
            measure_yarn(station, dye, Spectra((solid,)))
            for dye, solid in zip(dyes, solids, strict=True)
        )
    return {"data": "simulator", "binning": DEMO_BINNING, **prints, "yarns": yarns}
