"""What a poor booth does to a good sample is no fault of the sample's."""

from dataclasses import dataclass

import numpy as np
import pytest

from benchmarks._stations import calibrated_station
from mis_app.analysis.job import Job
from mis_app.demo.booth import demo_booth
from mis_app.demo.world import Inject, Repair
from mis_app.errors import RefusedError
from mis_app.progress import unreported
from mis_app.records.spectra import Spectra
from simulators import materials, scenes
from simulators.booth_kinds import BoothKind
from simulators.light_path import BoothFault

OPTICAL_WHITE = 0.85 + 1.15 * np.exp(-0.5 * ((materials.GRID_NM - 440) / 20) ** 2)


@dataclass(frozen=True, eq=False)
class Hemmed(scenes.Scene):
    """An optical white on the floor, with a duller hem."""

    hem_mm: float = 0.0

    def _paint(self, x_mm, y_mm):
        inside = (abs(x_mm) < 22) & (abs(y_mm) < 19)
        labels = inside * (1 + (x_mm > 22 - self.hem_mm))
        spectra = np.array([OPTICAL_WHITE, 0.8 * OPTICAL_WHITE])
        return scenes._woven(spectra, labels.astype(np.int32), x_mm, y_mm)


@dataclass(frozen=True, eq=False)
class Stripes(scenes.Scene):
    period_mm: float = 1.0

    def _paint(self, x_mm, y_mm):
        dark = y_mm % self.period_mm < self.period_mm / 2
        return scenes._woven(np.outer([0.7, 0.05], np.ones(31)), 1 + dark, x_mm, y_mm)


@pytest.fixture(scope="module")
def harsh(tmp_path_factory):
    folder = tmp_path_factory.mktemp("harsh")
    with calibrated_station(folder, demo_booth(4), 202, BoothKind.HARSH) as station:
        yield station


def unevenness(station, scene):
    station.place(scene)
    job = Job(references=Spectra.of("a", OPTICAL_WHITE[None]))
    return station.capture(unreported).evaluate(job).patches[0].evenness.delta_e


def test_an_optical_whites_blurred_edge_is_not_uneven_but_a_dull_hem_is(harsh):
    for step in range(4):
        pose = scenes.Pose(0.3 * step, -0.2 * step)
        assert unevenness(harsh, scenes.SwatchCard(OPTICAL_WHITE[None], pose=pose)) < 0.5
    assert unevenness(harsh, Hemmed(hem_mm=3)) > 2


@pytest.mark.parametrize(("period_mm", "turn_deg"), [(0.6, 80), (0.75, 5), (0.8, 12), (1.1, 40)])
def test_the_moire_of_fine_stripes_is_no_movement_and_hides_none(harsh, period_mm, turn_deg):
    stripes = Stripes(period_mm=period_mm, pose=scenes.Pose(turn_deg=turn_deg))
    harsh.place(stripes)
    harsh.capture(unreported)
    harsh.place(stripes)
    harsh.instrument.tell_world(Inject(BoothFault.SAMPLE_MOVED, 10))
    with pytest.raises(RefusedError, match="moved"):
        harsh.capture(unreported)
    harsh.instrument.tell_world(Repair())
