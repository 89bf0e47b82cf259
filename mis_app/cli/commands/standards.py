"""`mis standards`: the library."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mis_app.cli.commands.convert import Encoding, Scale
from mis_app.cli.options import Demo, Json, Output, WorkspaceFolder
from mis_app.cli.output import print_json, progress_bar, warn
from mis_app.cli.tolerance_options import (
    NONE_GIVEN,
    ToleranceOptions,
    adjustment,
    with_tolerance_options,
)
from mis_app.cli.upkeep import back_up_daily
from mis_app.errors import InputError

if TYPE_CHECKING:
    from mis_app.workspace.workspace import Workspace

commands = typer.Typer()
standards = typer.Typer(help="Import, find, revise and export standards.", no_args_is_help=True)
commands.add_typer(standards, name="standards")

Reason = Annotated[str, typer.Option(help="Why, for the audit.")]
Name = Annotated[str, typer.Argument(help="A standard's name, or its number, as in '#12'.")]
Most = Annotated[int, typer.Option("--most", min=1, max=10**9, help="How many to list at most.")]
_ALL = 10**9


def _open(folder: Path | None, demo: bool) -> "Workspace":
    from mis_app.workspace.workspace import existing_workspace

    return existing_workspace(folder, simulated=demo)


@standards.command("import")
@with_tolerance_options
def import_files(
    files: Annotated[list[Path], typer.Argument(help="QTX, CxF3, CGATS, MIF, xlsx or tables.")],
    customer: Annotated[str, typer.Option(help="Whose standards they are.")] = "",
    card: Annotated[bool, typer.Option("--card", help="Make each file one card.")] = False,
    name: Annotated[
        str | None, typer.Option(help="Make the file one standard of this name.")
    ] = None,
    revise: Annotated[
        bool, typer.Option("--revise", help="Revise standards of the same name and customer.")
    ] = False,
    scale: Scale = None,
    encoding: Encoding = None,
    limits: ToleranceOptions = NONE_GIVEN,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would happen.")] = False,
    demo: Demo = False,
    workspace: WorkspaceFolder = None,
    as_json: Json = False,
) -> None:
    """Add every standard in the files to the library, or none. Batches join their standards."""
    from mis_app.formats.spectra import ReadOptions
    from mis_app.library.import_entries import ImportOptions
    from mis_app.library.importing import carry_out, plan_import, read_sources
    from mis_app.workspace.workspace import open_workspace, workspace_or_empty

    if name is not None and len(files) > 1:
        raise InputError("--name is for one file. Use --card to name each card after its file.")
    adjust = adjustment(limits, workspace, demo)
    options = ImportOptions(customer, name or ("" if card else None), revise, adjust)
    with progress_bar() as progress:
        sources = read_sources(files, ReadOptions(scale, encoding), progress)
        open_it = workspace_or_empty if dry_run else open_workspace
        plan = plan_import(opened := open_it(workspace, simulated=demo), sources, options, progress)
        if not dry_run and opened.standards.count():
            back_up_daily(opened)
        ids = [None] * len(plan.entries) if dry_run else carry_out(opened, plan, progress)
    for note in plan.notes:
        warn(note)
    if as_json:
        entries = [
            {
                "id": id_,
                "name": e.draft.name,
                "fate": e.fate.name.lower(),
                "batches": len(e.batches),
            }
            for id_, e in zip(ids, plan.entries, strict=True)
        ]
        print_json({"count": len(entries), "standards": entries, "notes": plan.notes})
    else:
        print(f"{'Would import' if dry_run else 'Imported'}: {plan}.")


@standards.command("list")
def list_all(
    retired: Annotated[bool, typer.Option("--retired", help="List the retired ones.")] = False,
    demo: Demo = False,
    workspace: WorkspaceFolder = None,
    as_json: Json = False,
) -> None:
    """List every standard."""
    from mis_app.cli.library_output import print_standards

    rows = _open(workspace, demo).standards.search("", _ALL, retired=retired)
    print_standards(rows, as_json=as_json)


@standards.command()
def search(
    words: Annotated[list[str], typer.Argument(help="Parts of a name or of a customer.")],
    most: Most = 50,
    demo: Demo = False,
    workspace: WorkspaceFolder = None,
    as_json: Json = False,
) -> None:
    """Find standards by name or customer."""
    from mis_app.cli.library_output import print_standards

    rows = _open(workspace, demo).standards.search(" ".join(words), most + 1)
    print_standards(rows[:most], as_json=as_json)
    if len(rows) > most:
        warn(f"These are the first {most}. Add a word, or raise --most.")


# Without this setting, a negative a* or b* would be taken for an option.
@standards.command(context_settings={"ignore_unknown_options": True})
def nearest(
    colour: Annotated[
        list[str],
        typer.Argument(help="L* a* b* under D65/10°, a measurement's id or a standard's name."),
    ],
    most: Most = 10,
    demo: Demo = False,
    workspace: WorkspaceFolder = None,
    as_json: Json = False,
) -> None:
    """Find the standards nearest to a colour, by CMC(2:1) under D65/10°."""
    from mis_app.cli.library_output import print_standards
    from mis_app.library.colour_query import colour_named
    from mis_app.workspace.measurement_ids import is_measurement_id, is_simulated_id

    text = " ".join(colour)
    opened = _open(workspace, demo or (is_measurement_id(text) and is_simulated_id(text)))
    print_standards(opened.standards.nearest(colour_named(opened, text), most), as_json=as_json)


@standards.command()
def show(
    name: Name,
    revision: Annotated[
        int | None, typer.Option(min=1, max=_ALL, help="Default: the latest.")
    ] = None,
    demo: Demo = False,
    workspace: WorkspaceFolder = None,
    as_json: Json = False,
) -> None:
    """Show a standard, its tolerance and its lots."""
    from mis_app.cli.library_output import print_standard
    from mis_app.library.lot_list import lots_of

    opened = _open(workspace, demo)
    standard = opened.standards.get(opened.standards.find(name).id, revision)
    print_standard(standard, lots_of(opened, standard, _ALL), as_json=as_json)


@standards.command()
@with_tolerance_options
def edit(
    name: Name,
    rename: Annotated[str | None, typer.Option(help="A new name.")] = None,
    customer: Annotated[str | None, typer.Option(help="A new customer.")] = None,
    spectra: Annotated[Path | None, typer.Option(help="A file with its new spectra.")] = None,
    scale: Scale = None,
    encoding: Encoding = None,
    limits: ToleranceOptions = NONE_GIVEN,
    reason: Reason = "",
    demo: Demo = False,
    workspace: WorkspaceFolder = None,
    as_json: Json = False,
) -> None:
    """Change a standard, as a new revision. Past results keep the revision that they used."""
    from mis_app.cli.library_output import print_standard
    from mis_app.formats.spectra import read_spectra

    store = _open(workspace, demo).standards
    old = store.find(name)
    adjust = adjustment(limits, workspace, demo)
    tolerance = adjust(old.tolerance)
    new_spectra = read_spectra(spectra, scale, encoding) if spectra else None
    if new_spectra and any(record.role == "batch" for record in new_spectra.records):
        raise InputError(f"{spectra} holds batches too. Use `mis standards import --revise`.")
    if (rename, customer, new_spectra, tolerance) == (None, None, None, old.tolerance):
        raise InputError(f"Nothing about {old.name!r} would change. See the options in --help.")
    for note in new_spectra.notes if new_spectra else ():
        warn(note)
    new = store.revise(
        old.id,
        name=rename,
        customer=customer,
        spectra=new_spectra,
        tolerance=tolerance,
        reason=reason,
        seen=old.revision,
    )
    print_standard(new, (), as_json=as_json)


@standards.command()
def retire(
    name: Name,
    undo: Annotated[bool, typer.Option("--undo", help="Bring it back; give its number.")] = False,
    reason: Reason = "",
    demo: Demo = False,
    workspace: WorkspaceFolder = None,
    as_json: Json = False,
) -> None:
    """Hide a standard from lists and searches. Its revisions and its lots stay."""
    store = _open(workspace, demo).standards
    standard = store.find(name)
    store.retire([standard.id], retired=not undo, reason=reason)
    if as_json:
        print_json({"id": standard.id, "name": standard.name, "retired": not undo})
    else:
        print(f"{'Brought back' if undo else 'Retired'} {standard.name} (#{standard.id}).")


@standards.command()
def export(
    output: Output,
    names: Annotated[list[str] | None, typer.Argument(help="Default: every standard.")] = None,
    batches: Annotated[
        bool, typer.Option("--batches", help="Add the batches that came in files.")
    ] = False,
    demo: Demo = False,
    workspace: WorkspaceFolder = None,
    as_json: Json = False,
) -> None:
    """Write standards as .qtx, .cxf, .cgats, .csv or .xlsx."""
    from mis_app.library.exporting import export_standards

    opened = _open(workspace, demo)
    ids = [opened.standards.find(name).id for name in names or ()]
    ids = ids or sorted(row.id for row in opened.standards.search("", _ALL))
    count, notes = export_standards(opened, ids, output, batches=batches)
    for note in notes:
        warn(note)
    if as_json:
        print_json({"output": str(output), "count": count, "notes": notes})
    else:
        print(f"Wrote {count} {'spectrum' if count == 1 else 'spectra'} to {output}")
