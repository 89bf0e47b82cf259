"""A run through calibration steps: what has passed, what may run next, and what a redo undoes.

One thread runs it. Another may read it, since `steps` and `outcomes` are replaced, never changed.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace

from calibration.arrays import Floats
from calibration.errors import DataError
from calibration.models import Model
from mis_app.acquisition.instrument import Instrument
from mis_app.errors import InputError, RefusedError
from mis_app.progress import Progress, unreported
from mis_app.wizard.card_pairing import paired_by_colour
from mis_app.wizard.outcomes import Outcome, StepPicture
from mis_app.wizard.recording import RecordedInstrument, Recorder
from mis_app.wizard.steps import (
    BoothInDoubtError,
    CalibrationDraft,
    Finding,
    Sighting,
    Step,
    StepContext,
    needed,
)


class StepRunner:
    def __init__(
        self,
        steps: list[Step],
        start: CalibrationDraft,
        model: Model | None,
        instrument: Callable[[], Instrument],
    ) -> None:
        self.steps, self.model, self._start, self._instrument = steps, model, start, instrument
        self.outcomes: dict[str, Outcome] = {}
        self.temperature_c: float | None = None
        self._recorder: Recorder | None = None

    def passed(self, step: Step) -> bool:
        outcome = self.outcomes.get(step.key)
        return outcome is not None and outcome.finding.passed

    def pending(self) -> Step | None:
        return next((step for step in self.steps if not self.passed(step)), None)

    def needs(self, step: Step) -> list[Step]:
        earlier = self.steps[: [each.key for each in self.steps].index(step.key)]
        return [each for each in earlier if not (step.group and each.group == step.group)]

    def dependants(self, key: str) -> list[str]:
        """The keys of the results that go when this step is redone."""
        return [
            later.key
            for later in self.steps
            if later.key in self.outcomes and any(each.key == key for each in self.needs(later))
        ]

    def obstacle(self, step: Step) -> str | None:
        """Why the step cannot run yet."""
        missing = next((each for each in self.needs(step) if not self.passed(each)), None)
        return f"Go back: the step “{missing.title}” must pass first." if missing else None

    def unfinished(self) -> str | None:
        step = self.pending()
        return f"The step “{step.title}” has not passed yet." if step else None

    def attempt(
        self,
        step: Step,
        progress: Progress,
        prepare: Callable[[], None],
        drawn_px: Floats | None = None,
    ) -> Finding:
        """`prepare` puts the target in. A device fault or a cancellation changes nothing."""
        if obstacle := self.obstacle(step):
            raise InputError(obstacle)
        self._instrument().connect(lambda: progress("Connecting", 0.0))
        prepare()

        def run(context: StepContext) -> Finding:
            context.drawn_px = drawn_px
            return step.run(context)

        return self._record(step, run, progress, self._newest_record_id())

    def pair(self, step: Step, order: Iterable[int | None] | None) -> Finding:
        """Judge a captured card again, with each reference's swatch given, or found by colour."""
        outcome, conclude = self.outcomes[step.key], needed(step.conclude)
        sighting: Sighting = needed(outcome.finding.sighting)

        def judge(context: StepContext) -> Finding:
            if order is None:
                paired = paired_by_colour(sighting, needed(step.card), context.centres_nm)
            else:
                paired = replace(sighting, order=tuple(order))
            return conclude(context, paired)

        return self._record(step, judge, unreported, outcome.taken_after, outcome.picture)

    def _newest_record_id(self) -> int:
        """A run with no workspace has none."""
        return 0

    def _draft(self, after: list[Step]) -> CalibrationDraft:
        draft = self._start.model_copy()
        for step in after:
            draft = self.outcomes[step.key].applied_to(draft)
        return draft

    def context_after(self, after: list[Step], progress: Progress) -> StepContext:
        draft = self._draft(after)
        findings = {step.title: self.outcomes[step.key].finding.summary for step in after}
        return StepContext(
            self._instrument(),
            draft,
            self.model,
            progress,
            temperature_c=self.temperature_c,
            findings=findings,
        )

    def _record(
        self,
        step: Step,
        run: Callable[[StepContext], Finding],
        progress: Progress,
        taken_after: int,
        picture: StepPicture | None = None,
    ) -> Finding:
        context = self.context_after(self.needs(step), progress)
        before = context.draft.model_copy()
        if recorder := self._recorder:
            context.instrument = RecordedInstrument(context.instrument, recorder)
        try:
            finding = run(context)
        except (RefusedError, DataError) as error:
            in_doubt = isinstance(error, BoothInDoubtError)
            finding, context.draft = Finding(str(error), passed=False, casts_doubt=in_doubt), before
        except BaseException as error:
            if recorder:
                recorder.break_off(step.key, error)
            raise
        if recorder:
            recorder.end_take(step.key, finding.passed, finding.summary)
        if context.last_seen is not None:
            picture = StepPicture.of(context.last_seen, context.full_scale, context.left_out)
        self.model = context.model
        outcome = Outcome.between(before, context.draft, finding, picture, taken_after)
        self._keep(self._without([step.key]) | {step.key: outcome})
        return finding

    def _without(self, keys: Iterable[str]) -> dict[str, Outcome]:
        gone = {each for key in keys for each in (key, *self.dependants(key))}
        return {key: outcome for key, outcome in self.outcomes.items() if key not in gone}

    def _keep(self, outcomes: dict[str, Outcome]) -> None:
        self.outcomes = outcomes
