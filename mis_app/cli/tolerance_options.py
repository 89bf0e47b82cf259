"""The options that set a standard's tolerance. What is not given stays as it is."""

import inspect
from collections.abc import Callable
from functools import cache, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple

import typer

from mis_app.errors import InputError

if TYPE_CHECKING:
    from calibration.colorimetry import Formula
    from mis_app.records.tolerance import SideLimit, Tolerance

FormulaName = Annotated[
    str | None,
    typer.Option("--formula", help="cmc, ciede2000 or cie76, with any weights, as in cmc:1:1."),
]
_Assigned = list[tuple[str, float | None]]


class ToleranceOptions(NamedTuple):
    template: Annotated[str | None, typer.Option(help="Start from this named tolerance.")] = None
    limit: Annotated[float | None, typer.Option(help="A lot fails above this ΔE. Usually 1.")] = (
        None
    )
    lamp_limits: Annotated[
        list[str] | None,
        typer.Option(
            "--lamp-limit", help="A later lamp's own limit, as in A=1.5. A=none removes it."
        ),
    ] = None
    lowest: Annotated[
        list[str] | None,
        typer.Option(
            "--min", help="The lowest dL, dC, dH, da, db, whiteness or tint, as in dL=-0.8."
        ),
    ] = None
    highest: Annotated[
        list[str] | None,
        typer.Option(
            "--max", help="The highest, as in dH=0.4. dH=none removes it. Repeat for more."
        ),
    ] = None
    evenness_limit: Annotated[
        float | None, typer.Option(help="Or if parts of it are this far apart. Usually as --limit.")
    ] = None
    warn_fraction: Annotated[
        float | None, typer.Option(help="Also warn above this fraction of the limit, such as 0.8.")
    ] = None
    formula: FormulaName = None
    lamps: Annotated[
        list[str] | None,
        typer.Option(
            "--lamp", help="Such as D65, TL84 or LED-B3, or a lamp's file. Repeat for more."
        ),
    ] = None
    observer: Annotated[Literal["2", "10"] | None, typer.Option(help="In degrees.")] = None


NONE_GIVEN = ToleranceOptions()


def with_tolerance_options(command: Callable[..., None]) -> Callable[..., None]:
    """Typer sees an option for each field in place of the command's parameter `limits`."""
    signature, fields = inspect.signature(command), inspect.signature(ToleranceOptions).parameters
    parameters = [*signature.parameters.values()]
    at = [*signature.parameters].index("limits")
    parameters[at : at + 1] = fields.values()

    @wraps(command)
    def run(**arguments: Any) -> None:
        given = {name: arguments.pop(name, None) for name in fields}
        command(limits=ToleranceOptions(**given), **arguments)

    run.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run


def adjustment(
    given: ToleranceOptions, workspace: Path | None = None, demo: bool = False
) -> Callable[["Tolerance"], "Tolerance"]:
    """`workspace` and `demo` say where a template is."""
    from pydantic import ValidationError

    from calibration.colorimetry import Viewing
    from mis_app.formats.spectra.lamps import lamp_named
    from mis_app.records.tolerance import Tolerance, objection

    asked: dict[str, Any] = {"limit": given.limit, "warn_fraction": given.warn_fraction}
    asked["evenness_limit"] = given.evenness_limit
    asked["formula"] = None if given.formula is None else _formula(given.formula)
    chosen = [lamp_named(lamp) for lamp in given.lamps or ()]
    of_lamps, sides = _assignments("--lamp-limit", given.lamp_limits), _sides(given)
    template = None if given.template is None else _template(given.template, workspace, demo)

    @cache
    def adjust(old: Tolerance) -> Tolerance:
        old = template or old
        changes = {name: value for name, value in asked.items() if value is not None}
        if chosen or given.observer:
            degrees = int(given.observer or old.viewings[0].observer)
            viewings = [Viewing(v.illuminant, degrees, v.spectrum) for v in chosen or old.viewings]
            changes["viewings"] = tuple(dict.fromkeys(viewings))
        names = [each.illuminant for each in changes.get("viewings", old.viewings)]
        if given.limit is None and (own := dict(old.lamp_limits).get(names[0])):
            raise InputError(
                f"--lamp: {names[0]} has its own limit of {own:g}, and the first lamp takes "
                "--limit. Give that too."
            )
        changes["lamp_limits"] = _lamp_limits(dict(old.lamp_limits), of_lamps, names)
        merged = {(each.quantity, each.side): each for each in old.side_limits} | sides
        changes["side_limits"] = tuple(filter(None, merged.values()))
        try:
            return Tolerance(**dict(old) | changes)
        except ValidationError as error:
            field = str(error.errors()[0]["loc"][0])
            option = {"side_limits": "min and --max", "lamp_limits": "lamp-limit"}.get(field, field)
            raise InputError(f"--{option.replace('_', '-')}: {objection(error)}") from error

    return adjust


def _template(name: str, workspace: Path | None, demo: bool) -> "Tolerance":
    from mis_app.workspace.workspace import existing_workspace

    return existing_workspace(workspace, simulated=demo).templates.find(name).tolerance


def _assignments(option: str, texts: list[str] | None) -> _Assigned:
    found = []
    for text in texts or ():
        name, _, figure = (part.strip() for part in text.replace("−", "-").rpartition("="))
        try:
            limit = None if figure.lower() == "none" else float(figure.replace(",", "."))
        except ValueError:
            name = ""
        if not name:
            raise InputError(f"{option} {text}: write a name, = and a number, or = and none.")
        found.append((name, limit))
    return found


def _sides(given: ToleranceOptions) -> dict[tuple[Any, Any], "SideLimit | None"]:
    from pydantic import ValidationError

    from mis_app.records.tolerance import SIDED, SideLimit, objection

    known = {name.lower(): each for each in SIDED for name in (each, each.label.rstrip("*"))}
    sides: dict[tuple[Any, Any], SideLimit | None] = {}
    for side, texts in (("min", given.lowest), ("max", given.highest)):
        for name, limit in _assignments(f"--{side}", texts):
            if not (quantity := known.get(name.lower().rstrip("*"))):
                raise InputError(f"--{side} {name}: choose among {', '.join(SIDED)}.")
            if (quantity, side) in sides:
                raise InputError(f"--{side}: {quantity} is given twice. Give it once.")
            fields = {"quantity": quantity, "side": side, "limit": limit}
            try:
                sides[quantity, side] = None if limit is None else SideLimit.model_validate(fields)
            except ValidationError as error:
                raise InputError(f"--{side} {name}: {objection(error)}") from error
    return sides


def _lamp_limits(
    old: dict[str, float], asked: _Assigned, lamps: list[str]
) -> list[tuple[str, float]]:
    """A limit goes when its lamp does, or when that becomes the first."""
    from calibration.colorimetry import Viewing

    limits: dict[str, float | None] = {}
    for typed, limit in asked:
        if (name := typed if typed in lamps else Viewing(typed).illuminant) == lamps[0]:
            raise InputError(f"--lamp-limit: {name} is the first lamp. Its limit is --limit.")
        if name not in lamps:
            raise InputError(
                f"--lamp-limit: the lamps are {', '.join(lamps)}. List all with --lamp."
            )
        if name in limits:
            raise InputError(f"--lamp-limit: {name} is given twice. Give it once.")
        limits[name] = limit
    later, limits = set(lamps) - {lamps[0]}, old | limits
    return [(name, limit) for name, limit in limits.items() if name in later and limit is not None]


def _formula(text: str) -> "Formula":
    from calibration.colorimetry import Formula

    name, *weights = text.replace("(", ":").rstrip(")").split(":", 2)
    if len(weights) == 1 and "," in weights[0]:
        # CMC(2,1) is a usual spelling. Any other comma may as well be a decimal one.
        weights = weights[0].split(",", 1)
        if weights[1].strip() != "1":
            raise InputError(
                f"--formula {text}: the comma could be a decimal one. Write {name}:"
                f"{'.'.join(weights)} for one weight, or {name}:{':'.join(weights)} for two."
            )
    try:
        numbers = [float(weight.replace(",", ".")) for weight in weights]
    except ValueError as error:
        raise InputError(f"--formula {text}: write it as cmc, cmc:2:1 or ciede2000:2.") from error
    return Formula(name.strip(), *numbers)
