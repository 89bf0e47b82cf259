"""The Measure page's work on the booth's thread."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from functools import partial

import numpy as np

from calibration.arrays import Pixels
from mis_app.acquisition.focus import FocusFrame, stream_focus
from mis_app.analysis.capture import Capture
from mis_app.analysis.job import Evaluation, Job
from mis_app.gui.view import View
from mis_app.gui.worker import Task
from mis_app.records.frame import Frame
from mis_app.station import Station

OnBand = Callable[[int, Pixels | None], object]
_PREVIEW_PX = 600
_UPDATES_PER_EVENNESS = 16


def sweep_once(
    station: Station,
    task: Task,
    on_band: OnBand,
    meanwhile: Callable[[Capture], None] = lambda capture: None,
) -> Capture:
    shown: set[int] = set()

    def landed(frame: Frame) -> None:
        # Painting the check frame would only hold up the result.
        if frame.band is not None and frame.band not in shown:
            shown.add(frame.band)
            step = max(1, frame.counts.shape[1] // _PREVIEW_PX)
            small = frame.counts[::step, ::step].astype(np.float32)
            # The white strip is in every frame, and a few hot pixels are brighter still.
            small /= max(float(np.percentile(small[::4, ::4], 99.5)), 1)
            task.post(f"band {frame.band}", partial(on_band, frame.band, small))

    return station.capture(task.progress, landed, meanwhile)


def sweep_and_analyse(station: Station, task: Task, on_band: OnBand, job: Job) -> View:
    """The analysis hides behind the sweep's last frame, which only checks the others.

    This thread draws the picture and reads that frame meanwhile. The ΔE map needs the patches, so
    it follows the verdicts.
    """
    ahead: list[tuple[Future[Evaluation], View]] = []
    with ThreadPoolExecutor(1) as beside:

        def work_ahead(early: Capture) -> None:
            evaluating = beside.submit(early.evaluate, job)
            ahead.append((evaluating, View(early, job, Evaluation(()), None).drawn()))

        capture = sweep_once(station, task, on_band, work_ahead)
    evaluating, view = ahead[-1]
    coarse = view.coarse or any(patch.reference for patch in evaluating.result().patches)
    return replace(view, capture=capture, evaluation=evaluating.result(), coarse=coarse)


def sweep_on(
    station: Station,
    task: Task,
    job_now: Callable[[], Job],
    shows_map: Callable[[], bool],
    on_band: OnBand,
    on_view: Callable[[View], object],
) -> None:
    job, located, updates = job_now(), None, 0
    with closing(station.live(task.progress)) as bands:
        for band, capture in bands:
            task.post(f"band {band}", partial(on_band, band, None))
            if capture is None:
                continue
            # The sample is looked for until the scene has settled, and its regions then stay put.
            before, job = job, job_now()
            if capture.settling or not job.locates_like(before):
                located = None
            if located and job is before and updates % _UPDATES_PER_EVENNESS:
                # While the scene is as it was, so is its evenness, which is slow to work out.
                found = capture.evaluate(job, replace(located, extents=None))
            else:
                found, updates = capture.evaluate(job, located), 0
                located = None if capture.settling else found.located
                if located and found.patches:
                    located = replace(located, patches=found.patches)
            updates += 1
            view = View(capture, job, found, None).drawn(with_map=shows_map())
            task.post("view", partial(on_view, view))


def focus_on(
    station: Station,
    task: Task,
    band_now: Callable[[], int],
    on_frame: Callable[[FocusFrame], object],
) -> None:
    calibration = station.calibration()
    exposures_s = calibration.corrections.exposures_s if calibration else []

    def choose() -> tuple[int, float | None]:
        band = min(band_now(), len(station.booth.bands) - 1)
        return band, exposures_s[band] if band < len(exposures_s) else None

    for frame in stream_focus(station.instrument, choose, lambda: task.progress("Focusing", 0)):
        task.post("frame", partial(on_frame, frame))
