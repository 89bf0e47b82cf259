"""An outage loses nothing and doubles nothing."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from benchmarks import outages
from mis_app import scripting
from mis_app.demo import samples
from mis_app.errors import InputError
from mis_app.library import lots, new_lots
from mis_app.library.doubted_lots import mark_lots
from mis_app.library.sharing import choose_library, link_status
from mis_app.records.causes import Why
from mis_app.records.shade_sort import ShadeSort
from mis_app.records.tolerance import Tolerance
from mis_app.workspace.backup import back_up, restore
from mis_app.workspace.database import LibraryUnreachableError
from mis_app.workspace.shared_results import SharedMeasurementStore
from mis_app.workspace.shared_worksheets import SharedWorksheetStore
from mis_app.workspace.workspace import Workspace
from tests.booths import SMALL_BINNING, local_station
from tests.mill import save


def kinds(result):
    return [remark.kind for remark in result.remarks]


def test_results_wait_and_are_sent_once_in_their_order(mill, navy):
    save(pc := mill.pc("operator"), pc.standards.get(navy.id))
    other = mill.pc().standards.add("Red", navy.spectra)
    mill.cut_off()
    pc = mill.pc("operator")
    first, second = (save(pc, pc.standards.find("navy"), factor) for factor in (1.0, 0.7))
    sort = pc.worksheets.add(ShadeSort(title="Navy"))
    assert (first.id, second.id, sort.id) == ("SIMWAIT1", "SIMWAIT2", "WAIT3")
    assert kinds(first) == [Why.STANDARD_UNCHECKED, Why.WAITING]
    assert pc.measurements.load(second.id) == second
    assert str(link_status(pc)) == "Library out of reach; 3 waiting"
    with pytest.raises(LibraryUnreachableError, match="no copy of that standard"):
        pc.standards.get(other.id)
    with pytest.raises(LibraryUnreachableError):
        lots.decide(pc, [first.id], True, "")

    mill.bring_back()
    mill.pc().standards.revise(navy.id, tolerance=Tolerance(limit=0.5))
    assert save(pc, pc.standards.get(navy.id)).lot == "4"
    assert not link_status(mill.pc("operator")).waiting
    sent = pc.measurements.load(second.id)
    assert (sent.id, sent.lot, sent.verdict, kinds(sent)) == (
        "SIM3",
        "3",
        "fail",
        [Why.STANDARD_CHANGED],
    )
    assert len(pc.measurements.search()) == 4 and len(pc.worksheets.search(ShadeSort)) == 1


def test_a_commit_whose_answer_was_lost_is_not_repeated(mill, navy, monkeypatch):
    pc, add_once = mill.pc("operator"), SharedMeasurementStore.add_once

    def unanswered(*arguments):
        add_once(*arguments)
        raise LibraryUnreachableError

    with monkeypatch.context() as patched:
        patched.setattr(SharedMeasurementStore, "add_once", unanswered)
        kept = save(pc, navy)
    assert not link_status(pc).waiting
    assert [row.id for row in pc.measurements.search()] == [pc.measurements.load(kept.id).id]


def test_a_server_that_says_nothing_is_an_outage(mill, navy):
    save(pc := mill.pc("operator"), pc.standards.get(navy.id))
    with ThreadPoolExecutor() as thread, mill.silent():
        kept = thread.submit(save, pc, navy).result(timeout=40)
    assert kinds(kept) == [Why.STANDARD_UNCHECKED, Why.WAITING]
    link_status(mill.pc("operator"))
    assert [row.lot for row in mill.pc().measurements.search()] == ["2", "1"]


def test_a_slow_answer_is_no_outage(mill):
    with mill.pc().database.reading() as connection:
        assert connection.exec_driver_sql("SELECT 1 FROM pg_sleep(3.5)").scalar() == 1


def test_an_outage_just_after_a_save_does_not_call_it_unsaved(mill, calibrated, monkeypatch):
    def then_cut_off(*arguments):
        stored = new_lots.add_new(*arguments)
        mill.cut_off()
        return stored

    monkeypatch.setattr(lots, "add_new", then_cut_off)
    choose_library(Workspace(calibrated), mill.url("operator"))
    with local_station(calibrated) as station:
        station.place((sample := samples.BUILT_IN["Plain cloth"]()).scene)
        assert scripting.measure(station, sample.references).id == "SIM1"


def test_damage_on_the_booth_holds_up_nothing_else(mill, navy, calibrated):
    (pc := Workspace(calibrated, mill.url("operator"))).standards.get(navy.id)
    mill.cut_off()
    for lot in ("damaged", "sound"):
        save(pc, navy, lot=lot)
    with closing(sqlite3.connect(pc.local.path)) as connection, connection:
        connection.execute("UPDATE waiting SET deflated_json = x'00' WHERE id = 1")
        connection.execute("UPDATE records SET body = '' WHERE id = 1")
    mill.bring_back()
    save(pc, navy, lot="new")
    assert [row.lot for row in pc.measurements.search()] == ["new", "sound"]
    assert str(link_status(pc)).endswith("1 cannot be sent")


def test_leaving_a_library_says_what_still_waits_for_it(mill, navy, mis):
    (pc := mill.pc("operator")).standards.get(navy.id)
    mill.cut_off()
    save(pc, navy)
    assert "1 result" in mis("library", "use", "", "--workspace", pc.folder).err


def test_measuring_offers_what_waits_once_and_says_what_was_refused(
    mill, navy, mis, calibrated, monkeypatch
):
    pc, offers = Workspace(calibrated, mill.url("operator")), []
    pc.standards.get(navy.id)
    mill.cut_off()
    pc.worksheets.add(ShadeSort(title="Navy"))
    mill.bring_back()

    def refuse(*_):
        offers.append(1)
        raise InputError("Not today.")

    monkeypatch.setattr(SharedWorksheetStore, "add_once", refuse)
    there = "--workspace", calibrated, "--library", mill.url("operator")
    ran = mis("measure", "--demo", "--binning", SMALL_BINNING, *there)
    assert (ran.status, len(offers)) == (0, 1) and "WAIT1 is still waiting. Not today." in ran.err


def test_a_waiting_result_is_in_the_booths_backup(mill, navy, tmp_path):
    (pc := mill.pc("operator")).standards.get(navy.id)
    mill.cut_off()
    save(pc, navy, lot="A-1")
    back_up(pc, tmp_path / "booth.zip")
    restored = restore(tmp_path / "booth.zip", tmp_path / "restored").folder
    mill.bring_back()
    for each in (Workspace(restored, mill.url("operator")), pc):
        link_status(each)
    assert [row.lot for row in pc.measurements.search()] == ["A-1"]


def test_a_library_that_was_never_reached_collects_nothing(mill, navy):
    mill.cut_off()
    with pytest.raises(LibraryUnreachableError):
        save(mill.pc("operator"), navy)


def test_frames_stay_on_the_booth_and_a_failed_check_marks_lots_later(
    mill, calibrated, mis, tmp_path
):
    sample = samples.BUILT_IN["Plain cloth"]()
    mill.pc().standards.add("Cloth", sample.references)
    mis("library", "use", mill.url("operator"), "--booth-name", "Lab", "--workspace", calibrated)
    with local_station(calibrated) as station:
        station.place(sample.scene)
        scripting.measure(station, "Cloth")
        mill.cut_off()
        kept = scripting.measure(station, "Cloth")
        assert (
            mis("report", kept.id, "-o", tmp_path / "a.pdf", "--workspace", calibrated).status == 0
        )
        assert not mark_lots(station.workspace, station.calibration().standardisation, "Green tile")
    mill.bring_back()
    assert mis("library", "status", "--workspace", calibrated, "--json").json["waiting"] == []

    office, there = mill.pc("viewer"), ("--library", mill.url("viewer"))
    rows = office.measurements.search()
    assert [(row.lot, row.booth) for row in rows] == [("2", "Lab"), ("1", "Lab")]
    for row in rows:
        lot = office.measurements.load(row.id)
        assert Why.BEFORE_FAILED_CHECK in kinds(lot) and lot.model_id is None
        assert office.measurements.picture(row.id) == Workspace(calibrated).measurements.picture(
            row.id
        )
        assert "green tile" in office.measurements.calibration_summaries(row.id)["standardisation"]
    assert mis("report", lot.id, "-o", tmp_path / "b.pdf", *there).status == 0
    assert "are on the booth Lab" in mis("export", lot.id, "-o", tmp_path / "a.hdr", *there).err
    assert "Recompute it there" in mis("recompute", lot.id, *there).err
    assert mis("export", lot.id, "-o", tmp_path / "a.hdr", "--workspace", calibrated).status == 0


@pytest.mark.usefixtures("server")
def test_booths_work_on_while_the_server_is_killed():
    found = outages.run(processes=3, kills=4)
    assert found["saved"] > found["waited"] > 0 and found["revised"] and found["decided"]
    assert found["faults"] == []
