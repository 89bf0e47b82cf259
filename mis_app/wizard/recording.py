"""Save everything that a booth showed during a sweep or a calibration as one file.

The file is a zip: `recording.json`, the booth file, the device log, each raw frame as a TIFF, and
the calibration that was in force if one was needed.
"""

import json
import zipfile
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from drivers.camera import CameraInfo
from mis_app import __version__
from mis_app.acquisition.engine import Shot
from mis_app.acquisition.instrument import Instrument, carry_on
from mis_app.acquisition.sweep import take_sweep
from mis_app.errors import BAD_INPUT, BOOTH_FAULTS, InputError, option_hint
from mis_app.files import replacing, scratch_folder
from mis_app.folders import log_folder
from mis_app.formats.booth_file import write_booth
from mis_app.formats.model_file import write_model
from mis_app.formats.stored import StoredFormat
from mis_app.progress import Progress
from mis_app.records.booth import Booth
from mis_app.records.calibration import Calibration, Part
from mis_app.records.frame import Frame
from mis_app.station import Station
from mis_app.wizard.journal import SetupPlan
from mis_app.workspace import array_json
from mis_app.workspace.calibrations import CALIBRATION_RECORDS
from mis_app.workspace.raw_frames import write_frames

SWEEP = "sweep"


class Take(Part):
    """One try at a step, or one sweep."""

    step: str
    frame_count: int
    passed: bool
    finding: str


class RecordingIndex(Part):
    software: str = __version__
    simulated: bool
    camera: CameraInfo | None = None
    plan: SetupPlan | None = None
    """Of a full setup. A sweep and a standardisation bring their calibration instead."""
    takes: tuple[Take, ...] = ()


INDEX = StoredFormat(RecordingIndex, "recording")


class Recorder:
    def __init__(self, bundle: zipfile.ZipFile, scratch: Path, index: RecordingIndex) -> None:
        self._bundle, self._scratch, self.index = bundle, scratch, index
        self._frame_count = self._ended_at = 0

    def add_file(self, name: str, write: Callable[[Path], object]) -> None:
        write(path := self._scratch / Path(name).name)
        self._bundle.write(path, name)
        path.unlink()

    def add_calibration(self, calibration: Calibration) -> None:
        for record in (calibration.setup.record, calibration.standardisation.record):
            form, arrays = CALIBRATION_RECORDS[type(record)], self._scratch / "arrays.npz"
            self._bundle.writestr(f"{form.title}.json", array_json.dump(form, record, arrays))
            self.add_file(f"{form.title}.npz", arrays.replace)
        self.add_file("booth.model", lambda path: write_model(path, calibration.model))

    def add_frame(self, frame: Frame) -> None:
        def write(path: Path) -> None:
            write_frames(path, [frame], simulated=self.index.simulated)

        self.add_file(f"frames/{self._frame_count}.tif", write)
        self._frame_count += 1

    def end_take(self, step: str, passed: bool, finding: str) -> None:
        count, self._ended_at = self._frame_count - self._ended_at, self._frame_count
        take = Take(step=step, frame_count=count, passed=passed, finding=finding)
        self.index = self.index.model_copy(update={"takes": (*self.index.takes, take)})

    def break_off(self, step: str, error: BaseException) -> None:
        foreseen = isinstance(error, (*BOOTH_FAULTS, *BAD_INPUT))
        self.end_take(step, False, str(error) if foreseen else f"Stopped by {error!r}.")


class RecordedInstrument(Instrument):
    def __init__(self, instrument: Instrument, recorder: Recorder) -> None:
        self.booth, self._instrument, self._recorder = instrument.booth, instrument, recorder

    def connect(self, while_waiting: Callable[[], None] = carry_on) -> CameraInfo:
        camera = self._instrument.connect(while_waiting)
        self._recorder.index = self._recorder.index.model_copy(update={"camera": camera})
        return camera

    def capture(
        self, shots: Sequence[Shot], while_waiting: Callable[[], None] = carry_on
    ) -> Generator[Frame]:
        self.connect(while_waiting)
        with closing(self._instrument.capture(shots, while_waiting)) as frames:
            for frame in frames:
                self._recorder.add_frame(frame)
                yield frame

    def distrust_wheels(self) -> None:
        self._instrument.distrust_wheels()

    def tell_world(self, message: object) -> None:
        self._instrument.tell_world(message)

    def close(self) -> None:
        self._instrument.close()


@contextmanager
def recording(path: Path, booth: Booth, index: RecordingIndex) -> Iterator[Recorder]:
    """The file is written whatever goes wrong, since that is when it is wanted."""
    if path.suffix.lower() != ".zip":
        raise InputError(f"{path}: give the recording a name that ends in .zip.")
    stopped: BaseException | None = None
    with (
        replacing(path) as temporary,
        zipfile.ZipFile(temporary, "w") as bundle,
        scratch_folder(path.parent) as scratch,
    ):
        recorder = Recorder(bundle, scratch, index)
        recorder.add_file("booth.toml", lambda file: write_booth(booth, file))
        try:
            yield recorder
        except BaseException as error:
            stopped = error
        bundle.writestr("recording.json", json.dumps(INDEX.dump(recorder.index, mode="json")))
        with suppress(FileNotFoundError):
            bundle.write(log_folder() / "devices.log", "devices.log", zipfile.ZIP_DEFLATED)
    if stopped:
        raise stopped


def record_sweep(station: Station, path: Path, progress: Progress) -> Take:
    """A sweep that is refused is recorded like any other."""
    if (calibration := station.calibration()) is None:
        raise InputError(
            "This booth is not calibrated. Run the full setup"
            f"{option_hint('`mis calibrate --record` records it')}."
        )
    with recording(path, station.booth, RecordingIndex(simulated=station.simulated)) as recorder:
        recorder.add_calibration(calibration)
        try:
            station.ready(progress)
            instrument = RecordedInstrument(station.instrument, recorder)
            take_sweep(instrument, calibration.corrections, progress)
        except BaseException as error:
            recorder.break_off(SWEEP, error)
            if not isinstance(error, BOOTH_FAULTS):
                raise
        else:
            recorder.end_take(SWEEP, True, "")
    return recorder.index.takes[0]
