"""The calibration wizard in a terminal. Prompts and findings go to stderr as they come."""

import sys
from pathlib import Path

from calibration.models import METHODS
from mis_app.cli.output import print_json, progress_bar, warn
from mis_app.errors import InputError, RefusedError
from mis_app.formats import card_references
from mis_app.records.spectra import Spectra
from mis_app.station import Station
from mis_app.wizard import booth_form
from mis_app.wizard.card_steps import trained_card_problem
from mis_app.wizard.full_setup import FullSetup
from mis_app.wizard.steps import Finding, Step, Target, needed
from mis_app.wizard.stored_models import StoredModel, error_basis
from mis_app.wizard.wizard import Wizard

Cards = dict[str, Spectra]


def read_cards(
    paths: list[Path], per_card: int, colour_checker: bool, verify: Path | None
) -> tuple[Cards, Cards]:
    """Those to train on, and the one to verify on."""
    cards = (
        {card_references.COLOUR_CHECKER: card_references.colour_checker()} if colour_checker else {}
    )
    cards = card_references.with_cards(cards, card_references.read_card_files(paths, per_card))
    check = card_references.read_cards(verify) if verify else {}
    for note in dict.fromkeys(n for card in (*cards.values(), *check.values()) for n in card.notes):
        warn(note)
    return cards, check


def plan_setup(
    setup: FullSetup, given: tuple[Cards, Cards], white_tile: Path | None, method: str | None
) -> None:
    """What is not given stays as it was in a setup that is resumed."""
    if method and method not in METHODS:
        raise InputError(f"There is no method {method!r}. Choose from {', '.join(METHODS)}.")
    plan, (training, check) = setup.plan, given
    if not training:
        training = {name: card for name, card in plan.cards.items() if name != plan.verification}
        check = check or {name: plan.cards[name] for name in plan.cards.keys() - training}
    if twice := training.keys() & check:
        raise InputError(trained_card_problem(min(twice)))
    booth = needed(plan.booth)
    if white_tile:
        tile = {
            "serial": white_tile.stem,
            "reflectance": card_references.read_white_tile(white_tile),
        }
        booth = booth_form.changed(booth, {"white_tile": tile})
    cards, kept_out = training | check, next(iter(check), None)
    if booth.white_tile.serial == booth_form.NO_TILE:
        raise InputError("The booth file has no certified white tile. Give --white-tile FILE.")
    if problem := setup.problem_with(cards, kept_out):
        raise InputError(f"{problem} See `mis calibrate --help`.")
    setup.change(booth=booth, cards=cards, verification=kept_out, method=method or plan.method)
    if done := sum(map(setup.passed, setup.steps)):
        warn(f"Resuming a setup in which {done} steps have passed. --restart starts again.")


def _ask(question: str) -> str:
    """The end of the input counts as "q"."""
    print(question, end=" ", file=sys.stderr, flush=True)
    return (sys.stdin.readline() or "q").strip().lower()


def _call_for(step: Step, cap_on: bool) -> None:
    asked = f"{step.title}: {step.target}"
    if _ask(f"{'Take off the lens cap. ' * cap_on}{asked} Then press Enter (q stops).") == "q":
        raise InputError("Stopped. The previous calibration stays in force.")


def _show(wizard: Wizard, step: Step, finding: Finding) -> None:
    place = f"[{wizard.steps.index(step) + 1}/{len(wizard.steps)}]"
    warn(f"{place} {step.title}: {'passed' if finding.passed else 'FAILED'}. {finding.summary}")


def run(wizard: Wizard) -> None:
    attended, in_booth = not wizard.installation.simulated, None
    step = wizard.pending()
    while step:
        if attended and step.target and (step.card or step.target is not in_booth):
            _call_for(step, cap_on=in_booth is Target.LENS_CAP)
            in_booth = step.target
        with progress_bar() as progress:
            finding = wizard.run(step, progress)
        _show(wizard, step, finding)
        answer = ""
        while not finding.passed:
            pair = "p pairs the swatches by colour, " if finding.sighting else ""
            question = f"Enter tries again, {pair}e goes back to the exposures, q stops."
            answer = _ask(question) if attended else "q"
            if not (pair and answer == "p"):
                break
            _show(wizard, step, finding := wizard.pair(step, None))
        if answer == "q":
            if wizard.unfinished():
                raise RefusedError(f"{step.title}: {finding.summary}")
            break
        step = wizard.steps[0] if answer == "e" else wizard.pending()
    wizard.finish()


def report(wizard: Wizard, station: Station, *, as_json: bool) -> None:
    calibration = needed(station.calibration())
    training, green = calibration.training, calibration.standardisation.record.green
    basis = error_basis(training.record, calibration.model)
    budget = calibration.error_budget
    findings = [(step, wizard.outcomes[step.key].finding) for step in wizard.steps]
    if as_json:
        print_json(
            {
                "simulated": station.simulated,
                "passed": green.passed,
                "setup_id": calibration.setup.id,
                "standardisation_id": calibration.standardisation.id,
                "model_id": training.id,
                "method": training.record.method,
                "held_out_delta_e": training.record.held_out_delta_e,
                "verification_delta_e": StoredModel(training, calibration.model).verified_delta_e,
                "error_basis": basis,
                "stated_delta_e": budget and budget.total,
                "error_budget": [
                    {"source": source.title, "delta_e": part, "remedy": source.remedy}
                    for source, part in (budget.parts if budget else {}).items()
                ],
                "green_tile": green.model_dump(),
                "steps": [
                    {"name": step.title, "passed": found.passed, "summary": found.summary}
                    for step, found in findings
                ],
            }
        )
    elif green.passed:
        print(f"{'SIMULATED. ' * station.simulated}{wizard.title} is in force. Model: {basis}")
        print(budget or "")
    if not green.passed:
        raise RefusedError(f"No verdicts. {calibration.lapse(station.booth)}")
    if calibration.doubt:
        warn(f"No verdicts. {calibration.doubt.record.cause}")
