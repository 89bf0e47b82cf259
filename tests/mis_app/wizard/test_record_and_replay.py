import zipfile

import pytest

from mis_app.demo import samples
from mis_app.demo.world import Inject
from mis_app.errors import InputError
from mis_app.progress import unreported
from mis_app.wizard.full_setup import FullSetup
from mis_app.wizard.recording import record_sweep
from mis_app.wizard.replaying import replay
from mis_app.workspace import backup
from simulators.light_path import BoothFault
from tests.wizards import LocalInstallation, run_until


def test_a_sweep_replays_to_its_colours(mis, calibrated, tmp_path):
    path = tmp_path / "sweep.zip"
    assert mis(
        "record", "-o", path, "--demo", "--binning", 8, "--workspace", calibrated, "--json"
    ).json["passed"]
    assert {"booth.toml", "devices.log", "frames/17.tif"} < set(zipfile.ZipFile(path).namelist())
    (step,) = mis("replay", path, "--json").json["steps"]
    assert step["passed"] and step["summary"].count(";") == 11


def test_a_refused_sweep_is_recorded_and_refused_again(station, tmp_path):
    station.place(samples.shade_card().scene)
    station.instrument.tell_world(Inject(BoothFault.STRIP_COVERED, 6))
    take = record_sweep(station, tmp_path / "sweep.zip", unreported)
    (again,) = replay(tmp_path / "sweep.zip")[1]
    assert "white strip is covered" in take.finding == again.now.summary


def test_a_setup_replays_step_by_step_with_its_failures(tmp_path):
    setup, path = FullSetup(LocalInstallation(tmp_path / "workspace")), tmp_path / "setup.zip"
    with pytest.raises(KeyboardInterrupt), setup.recorded(path):
        run_until(setup, "empty")
        setup.run(setup.pending(), mistake="Green tile instead")
        run_until(setup, "flare_green")
        raise KeyboardInterrupt
    takes = replay(path)[1]
    assert [take.now.passed for take in takes] == [True] * 4 + [False, True]
    assert all(take.now.summary == take.recorded.finding for take in takes)


def test_a_standardisation_is_recorded_from_the_command_line(mis, calibrated, tmp_path):
    small, path = ("--demo", "--binning", 8, "--workspace", calibrated), tmp_path / "daily.zip"
    found = mis("calibrate", "--daily", *small, "--record", path, "--json").json["steps"]
    again = mis("replay", path, "--json").json["steps"]
    assert [step["summary"] for step in again] == [step["summary"] for step in found]


def test_what_is_no_recording_is_named(mis, tmp_path):
    (text := tmp_path / "notes.zip").write_text("not a zip")
    zipfile.ZipFile(empty := tmp_path / "empty.zip", "w").close()
    for path in (text, empty):
        ran = mis("replay", path)
        assert ran.status == 2 and "no recording" in ran.err and path.name in ran.err


@pytest.mark.parametrize("error", [MemoryError, OSError, KeyboardInterrupt])
def test_any_error_leaves_a_recording_with_the_frames_so_far(daily, station, tmp_path, error):
    def failing(activity, fraction):
        if activity != "Connecting" and fraction > 0.2:
            raise error

    with pytest.raises(error):
        record_sweep(station, tmp_path / "sweep.zip", failing)
    run = daily.recorded(tmp_path / "daily.zip")
    with pytest.raises(error), run:
        daily.run(run_until(daily, "darks").pending(), failing)
    for name, step in (("sweep.zip", "sweep"), ("daily.zip", "darks")):
        last = replay(tmp_path / name)[1][-1]
        assert last.recorded.step == step and last.recorded.frame_count
        assert not last.recorded.passed and "no more frames" in last.now.summary


def repacked(source, target, emptied=None):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        for name in old.namelist():
            method = zipfile.ZIP_DEFLATED if name.endswith(".json") else zipfile.ZIP_STORED
            new.writestr(name, b"" if name == emptied else old.read(name), method)
    return target


def with_broken_stream(path, name):
    data = bytearray(path.read_bytes())
    with zipfile.ZipFile(path) as archive:
        data[archive.getinfo(name).header_offset + 30 + len(name)] = 0xFF
    path.write_bytes(data)
    return path


def as_deflate64(path, name):
    data = bytearray(path.read_bytes())
    # The method's place in the directory's entry, which ends with the name.
    data[data.rindex(name.encode()) - 36] = 9
    path.write_bytes(data)
    return path


def test_a_damaged_recording_names_its_member_and_no_temporary_file(station, tmp_path):
    station.place(samples.shade_card().scene)
    record_sweep(station, good := tmp_path / "good.zip", unreported)
    bad = tmp_path / "bad.zip"

    def refusal(path):
        with pytest.raises(InputError) as raised:
            replay(path)
        return str(raised.value).removeprefix(f"{path}: ")

    for name in ("recording.json", "setup.npz", "booth.toml", "booth.model", "frames/0.tif"):
        said = refusal(repacked(good, bad, emptied=name))
        assert said.startswith("its ") and f"{name} is missing or damaged. Copy the rec" in said
    assert "setup.json" in refusal(with_broken_stream(repacked(good, bad), "setup.json"))
    assert "packed again" in refusal(as_deflate64(repacked(good, bad), "setup.json"))


@pytest.mark.parametrize(("harm", "kept"), [(with_broken_stream, False), (as_deflate64, True)])
def test_a_backup_that_was_packed_again_raises_no_zip_error(tmp_path, harm, kept):
    with zipfile.ZipFile(path := tmp_path / "backup.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(backup._MANIFEST, "{}")
        archive.writestr(backup.DATABASE_FILE, "")
    assert backup._holds_work(harm(path, backup._MANIFEST)) is kept
    with pytest.raises(InputError, match="is damaged"):
        backup.restore(path, tmp_path / "restored")
