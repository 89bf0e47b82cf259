"""The full setup. It keeps its own booth settings, and every result, on disk until Finish."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from mis_app.acquisition.instrument import Instrument
from mis_app.errors import InputError, option_hint
from mis_app.formats.booth_file import write_booth
from mis_app.records.booth import Booth
from mis_app.records.calibration import Repeatability, Training
from mis_app.records.spectra import Spectra
from mis_app.station import Station
from mis_app.wizard.booth_form import NO_TILE
from mis_app.wizard.card_steps import also_in, trained_card_problem
from mis_app.wizard.installation import Installation
from mis_app.wizard.journal import Journal, SetupPlan
from mis_app.wizard.outcomes import Outcome
from mis_app.wizard.procedures import finished_records, setup_steps, training_record
from mis_app.wizard.steps import CalibrationDraft, Finding, Step, StepContext, needed
from mis_app.wizard.stored_models import error_basis
from mis_app.wizard.wizard import Wizard

FEWEST_SWATCHES = 18


def journal_of(installation: Installation) -> Journal:
    return Journal(installation.workspace.folder, installation.journal_name)


def steps_of(plan: SetupPlan) -> list[Step]:
    if plan.booth is None:
        return []
    training = {name: card for name, card in plan.cards.items() if name != plan.verification}
    check = (plan.verification, plan.cards[plan.verification]) if plan.verification else None
    return setup_steps(plan.booth, training, check, plan.method)


def _optics(booth: Booth | None) -> object:
    """Everything that the very first step depends on."""
    apart: Any = {"name": True, "limits": True, "geometry": True, "white_tile": True}
    return booth and booth.model_dump(exclude=apart | {"field": {"dot_pitch_mm"}})


def _outdated(old: SetupPlan, new: SetupPlan) -> Iterator[str]:
    """The keys of the steps that a change of plan undoes, dependants aside."""
    if not old.booth or not new.booth or _optics(old.booth) != _optics(new.booth):
        yield "exposures"
        return
    if old.booth.white_tile.reflectance != new.booth.white_tile.reflectance:
        yield "white_tile"
    if old.booth.field.dot_pitch_mm != new.booth.field.dot_pitch_mm:
        yield "registration"
    if old.booth.limits.green_tile_delta_e != new.booth.limits.green_tile_delta_e:
        yield "green"
    before, after = (
        {step.key: (step.title, step.card) for step in steps_of(p)} for p in (old, new)
    )
    differing = [key for key in before | after if before.get(key) != after.get(key)]
    yield from differing
    if old.method != new.method or set(differing) - {"verification"}:
        yield "model"


class FullSetup(Wizard):
    title = "Full setup"
    finish_note = (
        "Finish writes the booth file and puts this calibration in force. Until then, the previous "
        "one stays in force."
    )

    def __init__(
        self, installation: Installation, station: Station | None = None, *, resume: bool = True
    ) -> None:
        super().__init__(installation, [], CalibrationDraft(), None)
        self._station, self._journal = station, journal_of(installation)
        self._own_instrument: Instrument | None = None
        self.notice = ""
        try:
            in_file = installation.booth()
        except InputError as error:
            in_file, self.notice = None, f"{error} This setup will write a new one."
        if resume and self._journal.exists():
            self.plan, self.outcomes, self.model = self._journal.load()
            if "flare" in self.outcomes:
                # A setup that 0.1.0 began has its flare without this step.
                self.outcomes.setdefault("flare_green", Outcome(finding=Finding("Not needed.")))
        else:
            self._journal.discard()
            cards, verification = installation.cards()
            self.plan = SetupPlan(cards=cards, verification=verification)
        self.steps = steps_of(self.plan)
        if in_file and in_file != self.plan.booth_in_file:
            self._replan(booth=in_file, booth_in_file=in_file, marked=True)

    @property
    def booth(self) -> Booth:
        return needed(self.plan.booth)

    def change(self, **changes: Any) -> None:
        """Change fields of the plan, and drop the results that depended on them."""
        self._replan(**changes)
        # So that `mis doctor` can test a new booth. A calibrated one keeps its file until Finish.
        if not self.booth_problem() and not self.installation.workspace.calibrations.in_force(
            self.installation.key(self.booth)
        ):
            self._write_booth()
        self._keep(self.outcomes)

    def booth_problem(self) -> str | None:
        if self.plan.booth is None:
            return "Describe the camera, the wheels and the filters first."
        if not self.plan.marked:
            return "Mark the white strip and the black trap first."
        if self.plan.booth.white_tile.serial == NO_TILE:
            return "Load the white tile's certified spectrum first."
        return None

    def cards_problem(self) -> str | None:
        return self.problem_with(self.plan.cards, self.plan.verification)

    def problem_with(self, cards: dict[str, Spectra], kept_out: str | None) -> str | None:
        training = [card.reflectance for name, card in cards.items() if name != kept_out]
        if (count := sum(map(len, training))) < FEWEST_SWATCHES:
            return (
                f"Training needs at least {FEWEST_SWATCHES} swatches, and has {count}. Add the "
                "references of your cards, or of one 24-patch chart."
            )
        for name, card in cards.items():
            if len(card) < 2:
                return f"Card {name} has one spectrum. A card's file lists all its swatches."
            if not self.installation.simulated and any(record.simulated for record in card.records):
                return f"The references of card {name} are simulated. Use measured ones."
        if kept_out and also_in(cards[kept_out].reflectance, training).mean() > 0.5:
            return trained_card_problem(kept_out)
        return None

    def forms_done(self) -> tuple[bool, bool, bool]:
        """The hardware, the marks and the references."""
        ready = not (self.booth_problem() or self.cards_problem())
        return self.plan.booth is not None, self.plan.marked, ready

    def error_basis(self) -> str:
        if self.pending() or self.model is None or not self.steps:
            return ""
        draft = self._draft(self.steps)
        training = training_record(draft, self.model, {})
        centres_nm = np.array([band.centre_nm for band in self.booth.bands])
        budget = training.error_budget(
            self.model,
            centres_nm,
            draft.flare,
            float(np.mean(draft.sphere_effect)),
            needed(draft.white),
        )
        return f"{error_basis(training, self.model)} {budget}"

    def obstacle(self, step: Step) -> str | None:
        return self.booth_problem() or self.cards_problem() or super().obstacle(step)

    def unfinished(self) -> str | None:
        return self.booth_problem() or self.cards_problem() or super().unfinished()

    @contextmanager
    def recorded(self, path: Path) -> Iterator[None]:
        if self.outcomes:
            raise InputError(
                "A setup can be recorded only from its start. "
                f"Start it again{option_hint('--restart')}."
            )
        with self._recording(path, self.plan):
            yield

    def instrument(self) -> Instrument:
        booth = self.booth
        if self._own_instrument and self._own_instrument.booth == booth:
            return self._own_instrument
        if self._station and self._station.booth == booth:
            self._close_own_instrument()
            return self._station.instrument
        self.release_devices()
        self._own_instrument = self.installation.open_instrument(booth)
        return self._own_instrument

    def release_devices(self) -> None:
        """A camera or a port opens only once. The station connects again when it next needs to."""
        self._close_own_instrument()
        if self._station:
            self._station.instrument.close()

    def close(self) -> None:
        self._close_own_instrument()
        if self._station:
            self.installation.hand_back(self._station)

    def _close_own_instrument(self) -> None:
        if self._own_instrument:
            self._own_instrument.close()
            self._own_instrument = None

    def _replan(self, **changes: Any) -> None:
        plan = self.plan.model_copy(update=changes)
        self.outcomes = self._without(_outdated(self.plan, plan))
        self.plan, self.steps = plan, steps_of(plan)

    def _write_booth(self) -> None:
        booth, path = self.booth, self.installation.booth_path
        if booth != self.plan.booth_in_file:
            path.parent.mkdir(parents=True, exist_ok=True)
            if path.exists():
                shutil.copyfile(path, path.with_name(f"{path.name}.previous"))
            write_booth(booth, path)
            self.plan = self.plan.model_copy(update={"booth_in_file": booth})

    def _keep(self, outcomes: dict[str, Outcome]) -> None:
        super()._keep(outcomes)
        self._journal.save(self.plan, outcomes, self.model)

    def _save(self, context: StepContext) -> None:
        store = self.installation.workspace.calibrations
        setup, daily, training = finished_records(context)
        test = Repeatability(identity=setup.identity, delta_e=needed(context.draft.repeatability))
        key, training = self.installation.key(self.booth), self._dated(training, "verification")
        if "verification" not in self.outcomes:
            # A failure that these cards have made good stays so.
            assert isinstance(training, Training)
            earlier = (store.load(Training, each) for each, _ in store.history(key, Training))
            verified = (
                store.taken_after(Training, each.id)
                for each in earlier
                if training.has_only_cards_of(each.record)
                and each.record.has_only_cards_of(training)
            )
            training = training.model_copy(update={"taken_after": max(verified, default=0)})
        ids = store.add(
            key,
            self._dated(test, "repeatability"),
            setup,
            # A setup's green tile is a first reading and cannot fail: only all of it is a check.
            self._dated(daily, self.steps[0].key),
            training,
            model=context.model,
            in_force=False,
        )
        self._write_booth()
        store.put_in_force(*ids[1:])
        self._journal.discard()
