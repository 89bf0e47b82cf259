"""`mis templates`: tolerances that are kept under a name."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from mis_app.cli.options import Demo, Json, WorkspaceFolder
from mis_app.cli.output import print_json
from mis_app.cli.tolerance_options import (
    NONE_GIVEN,
    ToleranceOptions,
    adjustment,
    with_tolerance_options,
)
from mis_app.errors import InputError

if TYPE_CHECKING:
    from mis_app.workspace.tolerance_templates import ToleranceTemplate

commands = typer.Typer()
templates = typer.Typer(help="Keep customers' tolerances under names.", no_args_is_help=True)
commands.add_typer(templates, name="templates")

Name = Annotated[str, typer.Argument(help="The template's name.")]
By = Annotated[str, typer.Option(help="Your name, for the record.")]


def _print(found: Sequence["ToleranceTemplate"], as_json: bool, heading: str = "") -> None:
    from mis_app.library.wording import tolerance_in_words

    if as_json:
        listed = [e._asdict() | {"tolerance": e.tolerance.model_dump(mode="json")} for e in found]
        print_json({"templates": listed})
        return
    lines = [f"{heading}{each.title}: {tolerance_in_words(each.tolerance)}" for each in found]
    print("\n".join(lines) or "There are no templates. `mis templates save NAME` adds one.")


@templates.command("list")
def list_all(demo: Demo = False, workspace: WorkspaceFolder = None, as_json: Json = False) -> None:
    """List every template."""
    from mis_app.workspace.workspace import existing_workspace

    _print(existing_workspace(workspace, simulated=demo).templates.listed(), as_json)


@templates.command()
@with_tolerance_options
def save(
    name: Name,
    customer: Annotated[str, typer.Option(help="Whose tolerance it is.")] = "",
    standard: Annotated[
        str | None, typer.Option(help="Start from this standard's tolerance.")
    ] = None,
    limits: ToleranceOptions = NONE_GIVEN,
    by: By = "",
    demo: Demo = False,
    workspace: WorkspaceFolder = None,
    as_json: Json = False,
) -> None:
    """Keep a tolerance under a name. If the name is in use, what is not given stays as it is."""
    from mis_app.records.tolerance import Tolerance
    from mis_app.workspace.workspace import open_workspace

    if standard is not None and limits.template is not None:
        raise InputError("Give --standard or --template, but not both.")
    adjust = adjustment(limits, workspace, demo)
    opened = open_workspace(workspace, simulated=demo)
    start = opened.templates.named(name) if standard is None else opened.standards.find(standard)
    tolerance = adjust(start.tolerance if start else Tolerance())
    customer = customer or (start.customer if start else "")
    _print([opened.templates.save(name, customer, tolerance, by)], as_json, "Saved ")


@templates.command()
def remove(
    name: Name,
    by: By = "",
    demo: Demo = False,
    workspace: WorkspaceFolder = None,
    as_json: Json = False,
) -> None:
    """Remove a template. Standards that were given its tolerance keep it."""
    from mis_app.workspace.workspace import existing_workspace

    removed = existing_workspace(workspace, simulated=demo).templates.remove(name, by)
    _print([removed], as_json, "Removed ")
