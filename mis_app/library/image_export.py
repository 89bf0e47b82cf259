"""A capture as a cube, a picture, a ΔE map or an archive, wherever it came from."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from mis_app.analysis.capture import Capture
from mis_app.analysis.cube_labels import labels_of
from mis_app.analysis.picture import map_standards
from mis_app.formats.images.cube import Cube, LazyCube
from mis_app.formats.images.export import check_output, cube_for_export, export_bands, export_cube
from mis_app.formats.images.pictures import Judging
from mis_app.progress import Progress
from mis_app.records.measurement import mark_among
from mis_app.records.patches import Patch
from mis_app.records.tolerance import Tolerance

_LARGE_BYTES = 250e6
"""Beside an image of this size, there is no memory to spare for coding on every core."""


def cube_of_capture(
    capture: Capture, name: str, *, to: Path | None = None, every_pixel: bool = True
) -> Cube:
    """A large file is measured in blocks of its pixels, in which its regions are given too."""
    image, files = capture.image, capture.files
    if files and every_pixel and files.shape != image.shape and not capture.file_model:
        return cube_for_export(files, to) if to else files.cube()
    labels = {**(files.conditions if files else {})}
    # A marked lot keeps the verdict that it had, but its frames earn no new one.
    mark = mark_among(capture.remarks)
    labels |= labels_of(capture.known_image, capture.conditions, capture.withheld or mark)
    if capture.calibration:
        labels["model"] = capture.calibration.model.method
    return LazyCube(
        name,
        image.shape,
        lambda start, stop: capture.model.predict_rows(image.bands[:, start:stop]),
        capture.simulated,
        labels,
    )


def export_image(
    capture: Capture,
    name: str,
    patches: Sequence[Patch],
    tolerance: Tolerance,
    path: Path,
    kind: Literal["lab", "delta-e"] | None,
    progress: Progress,
) -> None:
    if files := capture.files:
        check_output(path, files.files)
        if capture.refused:
            export_bands(files, path, progress)
            return
    cube, viewing = (
        cube_of_capture(capture, name, to=path, every_pixel=kind != "delta-e"),
        tolerance.viewings[0],
    )
    standards = map_standards(patches if kind == "delta-e" else (), cube.shape, viewing)
    judging = Judging(viewing, tolerance.formula, *standards, 3 * tolerance.limit)
    export_cube(
        cube, path, kind, progress, judging, sparing=capture.image.bands.nbytes > _LARGE_BYTES
    )
