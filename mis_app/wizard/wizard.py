"""A run through calibration steps that a person follows, and finishes by saving."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from calibration.arrays import Floats
from calibration.models import Model
from mis_app.acquisition.instrument import Instrument
from mis_app.errors import InputError
from mis_app.progress import Progress, unreported
from mis_app.records.booth import Booth
from mis_app.records.calibration import Record
from mis_app.wizard.installation import Installation
from mis_app.wizard.journal import SetupPlan
from mis_app.wizard.recording import Recorder, RecordingIndex, recording
from mis_app.wizard.runner import StepRunner
from mis_app.wizard.steps import CalibrationDraft, Finding, Step, StepContext


class Wizard(StepRunner, ABC):
    title: str

    def __init__(
        self,
        installation: Installation,
        steps: list[Step],
        start: CalibrationDraft,
        model: Model | None,
    ) -> None:
        super().__init__(steps, start, model, self.instrument)
        self.installation, self.finished = installation, False

    @property
    @abstractmethod
    def finish_note(self) -> str:
        """What Finish will do."""

    @property
    @abstractmethod
    def booth(self) -> Booth: ...

    @abstractmethod
    def instrument(self) -> Instrument: ...

    @abstractmethod
    def close(self) -> None:
        """Give the devices back. Nothing more is saved."""

    @abstractmethod
    def _save(self, context: StepContext) -> None: ...

    def run(
        self,
        step: Step,
        progress: Progress = unreported,
        mistake: str = "",
        drawn_px: Floats | None = None,
    ) -> Finding:
        """`drawn_px` are the corners of a card's swatches, in the order of its references."""
        prepare = self.installation.prepare
        return self.attempt(
            step, progress, lambda: prepare(self.instrument(), step, mistake), drawn_px
        )

    def _newest_record_id(self) -> int:
        return self.installation.workspace.calibrations.newest_id()

    def _dated(self, record: Record, key: str) -> Record:
        """With when the check of this step was taken. One that was not taken makes nothing good."""
        outcome = self.outcomes.get(key)
        return record.model_copy(update={"taken_after": outcome.taken_after if outcome else 0})

    @contextmanager
    def _recording(self, path: Path, plan: SetupPlan | None) -> Iterator[Recorder]:
        index = RecordingIndex(simulated=self.installation.simulated, plan=plan)
        with recording(path, self.booth, index) as recorder:
            self._recorder = recorder
            try:
                yield recorder
            finally:
                self._recorder = None

    def finish(self, progress: Progress = unreported) -> None:
        if self.finished:
            return
        if reason := self.unfinished():
            raise InputError(reason)
        progress("Saving", 0.0)
        self._save(self.context_after(self.steps, progress))
        self.finished = True
