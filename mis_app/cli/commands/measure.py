"""`mis measure`, `mis average` and `mis demo`."""

from pathlib import Path
from typing import Annotated

import typer

from mis_app.cli import image_options, options
from mis_app.cli import measure_options as asked
from mis_app.cli.output import progress_bar, warn
from mis_app.cli.tolerance_options import (
    NONE_GIVEN,
    ToleranceOptions,
    adjustment,
    with_tolerance_options,
)
from mis_app.cli.window import has_display, open_demo_window
from mis_app.errors import InputError

commands = typer.Typer()


@commands.command()
@with_tolerance_options
def measure(
    standard: asked.StandardName = None,
    references: asked.References = None,
    lot: asked.Lot = None,
    operator: asked.Operator = "",
    placements: asked.Placements = 1,
    sample: asked.Kind = None,
    colours: asked.Colours = None,
    merge: asked.Merge = None,
    backing: asked.Backing = None,
    uniformity: asked.Uniformity = None,
    save_standard: asked.SaveAs = None,
    limits: ToleranceOptions = NONE_GIVEN,
    reason: asked.Reason = "",
    override: asked.Override = None,
    check: asked.Check = False,
    source: asked.FromFiles = None,
    model: asked.ModelPath = None,
    wavelengths: image_options.Wavelengths = None,
    white_level: image_options.WhiteLevel = None,
    demo: options.Demo = False,
    scene: options.ScenePath = None,
    seed: options.Seed = 0,
    booth_kind: options.BoothKindOption = None,
    binning: options.Binning = options.DEMO_BINNING,
    workspace: options.WorkspaceFolder = None,
    booth: options.BoothPath = None,
    json: options.Json = False,
) -> None:
    """Measure a lot, in the booth or from files; store it and print it."""
    from dataclasses import replace
    from functools import partial

    from mis_app.analysis.capture import NamedModel
    from mis_app.analysis.file_capture import capture_of_files
    from mis_app.analysis.job import Job
    from mis_app.cli.measurement_output import print_measurement
    from mis_app.cli.measuring import measure_lot, save_lot
    from mis_app.cli.upkeep import back_up_daily, catch_up_with_library
    from mis_app.demo import samples
    from mis_app.demo.station import open_demo_station
    from mis_app.formats.spectra import read_spectra
    from mis_app.library.standards import keep_as_standard, refuse_taken_name
    from mis_app.records.causes import BACKING_QUESTIONS, Why
    from mis_app.station import open_station
    from mis_app.workspace.workspace import open_workspace

    if source and (demo or scene or booth or placements > 1):
        raise InputError(
            "--from takes no --demo, --scene, --booth or --placements. Leave them out."
        )
    if not source and (model or wavelengths or white_level is not None):
        raise InputError("--model, --wavelengths and --white-level are for files. Add --from.")
    if scene and not demo:
        raise InputError("--scene is for the simulated booth. Add --demo.")
    if booth and demo:
        raise InputError("--demo has a booth of its own. Leave out --booth or --demo.")
    if standard is not None and references:
        raise InputError("Give --standard or --references, but not both.")
    adjust = adjustment(limits, workspace, demo)
    merged = asked.rows_to_merge(merge)
    simulated = (samples.read_sample(scene) if scene else samples.shade_card()) if demo else None
    files = image_options.open_with_options(source, wavelengths, white_level) if source else None
    library = partial(open_workspace, workspace, simulated=files.simulated if files else demo)
    job = simulated.job(Job()) if simulated else Job()
    if references:
        job = job.against_spectra(references.stem, read_spectra(references))
    elif standard is not None:
        job = job.against(library().standards.find(standard))
    if save_standard is not None:
        refuse_taken_name(library(), save_standard)
    for note in job.references.notes if job.references else ():
        warn(note)
    departs = job.standard_id and adjust(job.tolerance) != job.tolerance
    if departs and not (operator.strip() and reason.strip()):
        raise InputError(f"{Why.REASON_NEEDED()} Add --operator and --reason.")
    job = replace(
        job,
        lot=lot or "",
        operator=operator,
        override=(override or "").strip() or None,
        tolerance=adjust(job.tolerance),
        recipe=asked.adjusted_recipe(job.recipe, sample, colours, merge, uniformity, backing),
        departing=(operator, reason),
    )

    if files:
        warn(image_options.wavelengths_in_words(files))
        with progress_bar() as progress:
            capture = capture_of_files(files, NamedModel.read(model) if model else None, progress)
        if capture.refused:
            raise InputError(" ".join([f"{files.path}: {capture.refused}", *files.notes]))
        result = save_lot(library(), capture, job, merged)
    else:
        with (
            open_demo_station(workspace, seed, binning, booth_kind)
            if demo
            else open_station(workspace, booth) as station
        ):
            result = measure_lot(station, job, placements, merged, simulated)
    print_measurement(result, as_json=json)
    if save_standard is not None:
        kept = keep_as_standard(
            library(), save_standard, result.patches, result, result, result.remarks
        )
        warn(f"{kept.name} is in the library as #{kept.id}.")
    catch_up_with_library(library())
    back_up_daily(library(), booth)
    if any(each.kind in BACKING_QUESTIONS for each in result.remarks):
        warn("Measure again with --backing.")
    if check and result.verdict != "pass":
        raise typer.Exit(1)


@commands.command()
def average(
    measurement_id: Annotated[str, typer.Argument(metavar="ID", help="An averaged result.")],
    drop: Annotated[
        list[int] | None,
        typer.Option(help="A placement to leave out, counted from 1. The others are all used."),
    ] = None,
    workspace: options.WorkspaceFolder = None,
    json: options.Json = False,
) -> None:
    """Average a result's placements again without some, and store that as a revision."""
    from mis_app.cli.measurement_output import print_measurement
    from mis_app.library.lots import drop_placements
    from mis_app.workspace.workspace import workspace_of

    opened = workspace_of(measurement_id, workspace)
    print_measurement(drop_placements(opened, measurement_id, drop or ()), as_json=json)


@commands.command()
def demo(
    scene: options.ScenePath = None,
    seed: options.Seed = 0,
    booth_kind: options.BoothKindOption = None,
    binning: options.Binning = options.DEMO_BINNING,
    screenshot: Annotated[
        Path | None, typer.Option(help="Save the window as a PNG after the first sweep, and exit.")
    ] = None,
    workspace: options.WorkspaceFolder = None,
) -> None:
    """Open the window on the simulated booth, calibrated and measuring."""
    if screenshot or has_display():
        open_demo_window(workspace, seed, binning, scene, screenshot, booth_kind)
    else:
        warn("There is no display, so the demo measures once and prints the result.")
        measure(
            demo=True,
            scene=scene,
            seed=seed,
            booth_kind=booth_kind,
            binning=binning,
            workspace=workspace,
        )
