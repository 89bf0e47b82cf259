"""`mis sort`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mis_app.cli import measure_options, options, tolerance_options, worksheets
from mis_app.cli.output import print_json, print_table, progress_bar, warn
from mis_app.errors import InputError

if TYPE_CHECKING:
    from mis_app.records.shade_sort import ShadeSort
    from mis_app.workspace.workspace import Workspace

commands = typer.Typer()


@commands.command()
def sort(
    file: Annotated[Path | None, typer.Argument(help="A spectra file of rolls.")] = None,
    standard: Annotated[
        str | None, typer.Option(help="Sort its lots in the library, or its batches in FILE.")
    ] = None,
    limit: Annotated[
        float | None, typer.Option(help="The largest ΔE between two rolls of a group. Usually 0.5.")
    ] = None,
    formula: tolerance_options.FormulaName = None,
    lamp: Annotated[str | None, typer.Option(help="Default: the standard's first.")] = None,
    lengths: Annotated[
        Path | None, typer.Option(help="A table with the columns Lot, Roll and Length.")
    ] = None,
    join: Annotated[
        str | None, typer.Option(metavar="ID", help="An earlier sort, whose groups have shipped.")
    ] = None,
    shipped: Annotated[str, typer.Option(help="If only some have: their letters, as in A,C.")] = "",
    with_failed: Annotated[
        bool, typer.Option("--with-failed", help="Also sort lots that failed and are undecided.")
    ] = False,
    operator: measure_options.Operator = "",
    output: worksheets.Outputs = None,
    show: worksheets.Show = None,
    list_stored: worksheets.List = False,
    demo: options.Demo = False,
    seed: options.Seed = 0,
    booth_kind: options.BoothKindOption = None,
    binning: options.Binning = options.DEMO_BINNING,
    workspace: options.WorkspaceFolder = None,
    json: options.Json = False,
) -> None:
    """Sort rolls into the fewest shade groups and a taper; store the sort and print it."""
    from mis_app.formats.roll_list import RollList, read_roll_list
    from mis_app.formats.spectra import read_spectra
    from mis_app.library import rolls
    from mis_app.library.roll_lengths import with_roll_list
    from mis_app.qc.sorting import sort_rolls
    from mis_app.records.shade_sort import ShadeSort
    from mis_app.records.tolerance import Tolerance
    from mis_app.workspace.workspace import existing_workspace, open_workspace, workspace_of

    worksheets.check_outputs(output or (), [file, lengths])
    if list_stored:
        worksheets.print_stored(
            existing_workspace(workspace, simulated=demo), ShadeSort, as_json=json
        )
        return
    if show:
        library = workspace_of(show, workspace)
        _tell(library, library.worksheets.load(ShadeSort, show), output, json)
        return
    if join and (limit is not None or formula or lamp):
        raise InputError(f"New rolls join {join} under its own limit, formula and lamp. Omit them.")
    if shipped and not join:
        raise InputError("--shipped names groups of an earlier sort. Add --join and its id.")
    adjust = tolerance_options.adjustment(
        tolerance_options.ToleranceOptions(
            limit=limit, formula=formula, lamps=[lamp] if lamp else None
        )
    )
    listed = read_roll_list(lengths) if lengths else RollList()

    with progress_bar() as progress:
        if file:
            spectra = read_spectra(file)
            for note in spectra.notes:
                warn(note)
            gathered = rolls.rolls_in_file(spectra, file.stem, standard)
            library = open_workspace(workspace, simulated=demo or gathered.simulated)
        else:
            if standard is None and not demo:
                raise InputError("Give a spectra file, or --standard and its name, or try --demo.")
            opened = open_workspace if standard is None else existing_workspace
            library = opened(workspace, simulated=demo)
            if standard is None:
                from mis_app.demo.rolls import measure_delivery
                from mis_app.demo.station import open_demo_station

                with open_demo_station(workspace, seed, binning, booth_kind) as station:
                    station.calibrate_if_needed(progress)
                    found, demo_lengths = measure_delivery(station, progress)
                listed = listed if lengths else demo_lengths
            else:
                found = library.standards.find(standard)
            gathered = rolls.rolls_of_standard(library, found, progress, with_failed=with_failed)
        if join:
            earlier = workspace_of(join, workspace).worksheets.load(ShadeSort, join)
            gathered = rolls.after_shipping(gathered, earlier, shipped)
        rule = adjust(
            Tolerance(formula=gathered.formula, limit=gathered.limit, viewings=(gathered.viewing,))
        )
        asked = {"formula": rule.formula, "limit": rule.limit, "viewing": rule.viewings[0]}
        gathered = gathered.model_copy(update=asked | {"operator": operator})
        done = sort_rolls(with_roll_list(gathered, listed), progress)
    library = open_workspace(workspace, simulated=True) if done.simulated else library
    _tell(library, library.worksheets.add(done), output, json)


def _tell(
    library: "Workspace", done: "ShadeSort", outputs: list[Path] | None, as_json: bool
) -> None:
    from mis_app.library.packing_list import PackingList

    packing = PackingList.of(done)
    if as_json:
        print_json(packing.as_json())
    else:
        print_table(*packing.roll_table(), f"{done.id}, {done.heading}")
        print(f"{packing.rule}.")
        print(f"The taper's largest step is {packing.largest_step:.2f}.")
    for note in [*map(str, done.remarks), *(f"Left out {e.name}: {e.why}" for e in done.left_out)]:
        warn(note)
    worksheets.write_outputs(library, done, outputs or ())
