"""Run a recording through this version of MIS, with no hardware. Nothing is stored."""

import errno
import json
import tempfile
import zipfile
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from calibration.models import Model
from drivers.camera import CameraInfo
from mis_app.acquisition.engine import Shot
from mis_app.acquisition.instrument import Instrument, carry_on
from mis_app.acquisition.sweep import take_sweep
from mis_app.analysis.job import Job, evaluate
from mis_app.errors import InputError, RefusedError, option_hint
from mis_app.formats.booth_file import read_booth
from mis_app.formats.model_file import read_model
from mis_app.formats.user_files import ZIP_DAMAGE, naming
from mis_app.progress import Progress, part_of, unreported
from mis_app.records.booth import Booth
from mis_app.records.calibration import R, Setup, Standardisation, corrections_of
from mis_app.records.frame import Frame
from mis_app.wizard.full_setup import steps_of
from mis_app.wizard.procedures import standardisation_steps
from mis_app.wizard.recording import INDEX, SWEEP, RecordingIndex, Take
from mis_app.wizard.runner import StepRunner
from mis_app.wizard.steps import CalibrationDraft, Finding
from mis_app.workspace import array_json
from mis_app.workspace.calibrations import CALIBRATION_RECORDS
from mis_app.workspace.raw_frames import read_frames

_LARGEST_MEMBER_BYTES = 4e9
_INDEX_FILE = "recording.json"
_ANOTHER_COPY = "Copy the recording again from where it was made, or record another."
T = TypeVar("T")


@dataclass(frozen=True)
class Replayed:
    recorded: Take
    now: Finding


class _Bundle:
    def __init__(self, archive: zipfile.ZipFile, scratch: Path) -> None:
        self._archive, self._scratch = archive, scratch

    def read(self, reader: Callable[..., T], *names: str) -> T:
        """`reader` gets a copy of each member. Its complaints name the member, not the copy."""
        damaged = f"its {' or '.join(names)} is missing or damaged. {_ANOTHER_COPY}"
        try:
            return reader(*map(self._copy, names))
        except InputError as error:
            if str(self._scratch) not in str(error):
                raise
            raise InputError(f"{damaged} If a newer MIS made it, update this one.") from error
        except (KeyError, OSError, *ZIP_DAMAGE) as error:
            if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EACCES):
                raise
            raise InputError(damaged) from error

    def _copy(self, name: str) -> Path:
        if self._archive.getinfo(name).file_size > _LARGEST_MEMBER_BYTES:
            raise InputError(f"its {name} is larger than any that MIS writes.")
        try:
            return Path(self._archive.extract(name, self._scratch))
        except RuntimeError as error:
            raise InputError(
                "was packed again, with a password or in a way that MIS cannot read. Use the file "
                "as MIS wrote it."
            ) from error

    def record(self, kind: type[R]) -> R:
        form = CALIBRATION_RECORDS[kind]

        def load(text: Path, arrays: Path) -> R:
            record: R = array_json.load(form, text.read_text(encoding="utf-8"), arrays)
            return record

        return self.read(load, f"{form.title}.json", f"{form.title}.npz")

    def frames(self, numbers: range) -> Iterator[Frame]:
        return (self.read(_only_frame, f"frames/{number}.tif") for number in numbers)


def _only_frame(path: Path) -> Frame:
    (frame,) = read_frames(path)
    path.unlink()
    return frame


class _Tape(Instrument):
    """Answers each shot with the take's next frame of that band."""

    def __init__(self, booth: Booth, camera: CameraInfo) -> None:
        self.booth, self._camera = booth, camera
        self.frames: Iterator[Frame] = iter(())

    def connect(self, while_waiting: Callable[[], None] = carry_on) -> CameraInfo:
        return self._camera

    def capture(
        self, shots: Sequence[Shot], while_waiting: Callable[[], None] = carry_on
    ) -> Generator[Frame]:
        for shot in shots:
            while_waiting()
            frame = next((each for each in self.frames if each.band == shot.band), None)
            if frame is None:
                raise RefusedError(
                    "The recording has no more frames here: a device failed, or this version of "
                    "MIS asks for others."
                )
            yield frame

    def distrust_wheels(self) -> None:
        """What the wheels did then is in the frames."""

    def tell_world(self, message: object) -> None:
        """There is none."""

    def close(self) -> None:
        """Nothing is open."""


def replay(path: Path, progress: Progress = unreported) -> tuple[RecordingIndex, list[Replayed]]:
    with naming(path), tempfile.TemporaryDirectory() as scratch:
        unusable = f"is no recording, or is damaged. Record a sweep{option_hint('`mis record`')}."
        try:
            archive = zipfile.ZipFile(path)
        except ZIP_DAMAGE as error:
            raise InputError(unusable) from error
        with archive:
            if _INDEX_FILE not in archive.namelist():
                raise InputError(unusable)
            bundle = _Bundle(archive, Path(scratch))
            index = bundle.read(lambda file: INDEX.load(json.loads(file.read_bytes())), _INDEX_FILE)
            return index, list(_replayed(bundle, index, progress))


def _replayed(bundle: _Bundle, index: RecordingIndex, progress: Progress) -> Iterator[Replayed]:
    if index.camera is None:
        raise InputError("has no frames: the camera never answered. Its devices.log may say why.")
    tape = _Tape(bundle.read(read_booth, "booth.toml"), index.camera)
    if index.plan:
        runner = StepRunner(steps_of(index.plan), CalibrationDraft(), None, lambda: tape)
    else:
        setup, model = bundle.record(Setup), bundle.read(read_model, "booth.model")
        start = CalibrationDraft.for_standardising(setup)
        runner = StepRunner(standardisation_steps(tape.booth), start, model, lambda: tape)
    steps, first = {step.key: step for step in runner.steps}, 0
    for number, take in enumerate(index.takes):
        tape.frames = bundle.frames(range(first, first + take.frame_count))
        first += take.frame_count
        part = part_of(progress, number, len(index.takes), f"Replaying: {take.step}")
        if take.step == SWEEP and not index.plan:
            now = _swept(tape, setup, bundle.record(Standardisation), model, part)
        elif take.step not in steps:
            raise InputError(
                f"has a step {take.step[:40]!r}, which this MIS lacks. Replay it with the version "
                f"that made it, {index.software[:40]}."
            )
        elif obstacle := runner.obstacle(step := steps[take.step]):
            now = Finding(obstacle, passed=False)
        elif (
            not take.frame_count
            and (seen := runner.outcomes.get(step.key))
            and seen.finding.sighting
        ):
            now = runner.pair(step, None)
        else:
            now = runner.attempt(step, part, lambda: None)
        yield Replayed(take, now)


def _swept(
    tape: _Tape, setup: Setup, daily: Standardisation, model: Model, progress: Progress
) -> Finding:
    try:
        image = take_sweep(tape, corrections_of(setup, daily), progress).image
    except RefusedError as refusal:
        return Finding(str(refusal), passed=False)
    found = evaluate(replace(image, floor=setup.floor), model, Job(), give_verdicts=False)
    colours = "; ".join("{:.2f} {:.2f} {:.2f}".format(*patch.lab) for patch in found.patches)
    return Finding(f"The sweep is good. {found.problem or f'L*a*b*: {colours}'}")
