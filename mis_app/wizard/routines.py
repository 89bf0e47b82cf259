"""The short wizards of a booth that is set up: standardising, repeatability and verification."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from mis_app.acquisition.instrument import Instrument
from mis_app.errors import InputError
from mis_app.library.doubted_lots import mark_lots
from mis_app.progress import Progress, unreported
from mis_app.records.booth import Booth
from mis_app.records.calibration import (
    Calibration,
    FailedCheck,
    Repeatability,
    Routine,
    Saved,
    Standardisation,
    Training,
    identify,
)
from mis_app.records.spectra import Spectra
from mis_app.station import Station
from mis_app.wizard.installation import Installation
from mis_app.wizard.outcomes import Outcome
from mis_app.wizard.procedures import (
    REPEATABILITY_STEP,
    finished_records,
    standardisation_steps,
    verification_step,
)
from mis_app.wizard.steps import CalibrationDraft, Step, StepContext, needed
from mis_app.wizard.stored_models import require_same_bands
from mis_app.wizard.wizard import Wizard


class _Routine(Wizard):
    routine: Routine

    def __init__(
        self,
        installation: Installation,
        station: Station,
        calibration: Calibration,
        steps: list[Step],
        start: CalibrationDraft,
    ) -> None:
        super().__init__(installation, steps, start, calibration.model)
        self.station, self._calibration = station, calibration
        self._model_id, self._own_failure_id = calibration.training.id, 0

    @property
    def booth(self) -> Booth:
        return self.station.booth

    def instrument(self) -> Instrument:
        return self.station.instrument

    def close(self) -> None:
        self.installation.hand_back(self.station)

    def unfinished(self) -> str | None:
        in_force = self.installation.workspace.calibrations.in_force(self.station.key)
        if not in_force or in_force[0] != self._calibration.setup.id:
            return "The booth was set up again meanwhile. Close this, and start it again."
        return None if self.records_a_failure() else super().unfinished()

    def _keep(self, outcomes: dict[str, Outcome]) -> None:
        before = self.outcomes
        super()._keep(outcomes)
        for step in self.steps:
            outcome = outcomes.get(step.key)
            if outcome and outcome is not before.get(step.key) and not outcome.finding.passed:
                self._record_failure(step, outcome)

    def _record_failure(self, step: Step, outcome: Outcome) -> None:
        workspace, calibration = self.station.workspace, self._calibration
        failure = FailedCheck(
            identity=calibration.standardisation.record.identity,
            routine=self.routine,
            step=step.title,
            finding=outcome.finding.summary,
            casts_doubt=outcome.finding.casts_doubt,
            model_id=self._model_id,
            green=outcome.values.green,
        )
        store = workspace.calibrations
        affects_lots = store.bears_on(failure, calibration.training.id)
        # A failure must be recorded though a shared library is out of reach.
        with nullcontext() if workspace.shared else workspace.database.writing():
            lots = [
                lot
                for last_good in (self._last_good() if affects_lots else ())
                for lot in mark_lots(workspace, last_good, step.title)
            ]
            failure = failure.model_copy(update={"marked_lots": tuple(lots)})
            (self._own_failure_id,) = store.add(self.station.key, failure, in_force=False)

    def _last_good(self) -> list[Saved[Standardisation]]:
        """A setup that was finished late is in force, though another was taken after it."""
        store, in_force = self.station.workspace.calibrations, self._calibration.standardisation
        latest, _ = max(store.history(self.station.key, Standardisation), key=lambda each: each[1])
        return (
            [in_force] if latest == in_force.id else [in_force, store.load(Standardisation, latest)]
        )

    def records_a_failure(self) -> bool:
        """Whether the last step measured something out of limits, which is worth keeping."""
        last = self.outcomes.get(self.steps[-1].key)
        return bool(last and not last.finding.passed and last.changed)


class Standardising(_Routine):
    title = "Daily standardisation"
    routine = Routine.STANDARDISATION

    def __init__(
        self, installation: Installation, station: Station, progress: Progress = unreported
    ) -> None:
        calibration = station.calibration()
        if calibration is None:
            raise InputError("This booth has no setup to standardise. Run the full setup first.")
        camera = station.instrument.connect(lambda: progress("Connecting", 0.0))
        if reason := calibration.needs_setup(identify(station.booth, camera)):
            raise InputError(reason)
        start = CalibrationDraft.for_standardising(calibration.setup.record)
        super().__init__(
            installation, station, calibration, standardisation_steps(station.booth), start
        )
        self._hours = station.booth.limits.standardisation_hours

    @contextmanager
    def recorded(self, path: Path) -> Iterator[None]:
        with self._recording(path, None) as recorder:
            recorder.add_calibration(self._calibration)
            yield

    @property
    def finish_note(self) -> str:
        if self.records_a_failure():
            return "The failed check is recorded. There are no verdicts until one passes."
        return f"Finish puts this standardisation in force for {self._hours:g} hours."

    def _save(self, context: StepContext) -> None:
        (record,) = finished_records(context)
        self.station.workspace.calibrations.add(self.station.key, self._dated(record, "green"))


def _fit_to_test(station: Station, progress: Progress) -> Calibration:
    calibration, _ = station.ready(progress)
    if reason := calibration.lapse(station.booth):
        raise InputError(reason)
    return calibration


class RepeatabilityTest(_Routine):
    title = "Repeatability test"
    routine = Routine.REPEATABILITY
    finish_note = "Finish adds the result to the history on the Instrument page."

    def __init__(
        self, installation: Installation, station: Station, progress: Progress = unreported
    ) -> None:
        calibration = _fit_to_test(station, progress)
        start = CalibrationDraft.in_force(calibration)
        super().__init__(installation, station, calibration, [REPEATABILITY_STEP], start)

    def _save(self, context: StepContext) -> None:
        record = Repeatability(
            identity=identify(self.station.booth, context.instrument.connect()),
            delta_e=needed(context.draft.repeatability),
        )
        dated = self._dated(record, REPEATABILITY_STEP.key)
        self.station.workspace.calibrations.add(self.station.key, dated, in_force=False)


class Verifying(_Routine):
    title = "Verify a model"
    routine = Routine.VERIFICATION
    finish_note = "Finish saves the model as verified on this booth, and makes it the active one."

    def __init__(
        self,
        installation: Installation,
        station: Station,
        model_id: int,
        card: tuple[str, Spectra],
        progress: Progress = unreported,
    ) -> None:
        calibration, records = _fit_to_test(station, progress), station.workspace.calibrations
        self._training, model = (
            records.load(Training, model_id).record,
            records.load_model(model_id),
        )
        require_same_bands(model, station.booth, "This model")
        start = CalibrationDraft.in_force(calibration)
        start.cards = {trained.name: trained for trained in self._training.cards}
        super().__init__(installation, station, calibration, [verification_step(*card)], start)
        self.model, self._model_id = model, model_id
        self._doubt_id, self._doubted_references = 0, set[int]()

    def _record_failure(self, step: Step, outcome: Outcome) -> None:
        super()._record_failure(step, outcome)
        if outcome.finding.casts_doubt:
            self._doubt_id = self._own_failure_id
            self._doubted_references |= set(needed(outcome.finding.sighting).kept)

    def unfinished(self) -> str | None:
        if reason := super().unfinished():
            return reason
        outcome = self.outcomes["verification"]
        left_out = self._doubted_references - set(needed(outcome.finding.sighting).kept)
        if left_out and outcome.taken_after < self._doubt_id:
            return "Swatches were left out after the card had failed. Measure the card again."
        return None

    def _save(self, context: StepContext) -> None:
        now = identify(self.station.booth, context.instrument.connect())
        # Pairing the swatches anew makes good the failure that a wrong pairing gave.
        taken_after = max(self.outcomes["verification"].taken_after, self._own_failure_id)
        card = needed(context.draft.verification)
        record = self._training.model_copy(
            update={"identity": now, "verification": card, "taken_after": taken_after}
        )
        self.station.workspace.calibrations.add(self.station.key, record, model=self.model)
