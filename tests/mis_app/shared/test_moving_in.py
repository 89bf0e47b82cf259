"""Workspaces move into a shared library whole, and nothing comes twice."""

import shutil
import sqlite3
import tarfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from benchmarks._results import made_up_standards
from mis_app.library import lots
from mis_app.library.agreement import booths_agreement
from mis_app.library.rolls import rolls_of_standard
from mis_app.records.causes import Why
from mis_app.records.shade_sort import ShadeSort
from mis_app.records.submit import Submit
from mis_app.records.tolerance import Tolerance
from mis_app.workspace.workspace import Workspace
from tests.mill import save

RELEASED = Path(__file__).parents[2] / "released" / "v0_1_0" / "files.tar.xz"
NAVY = made_up_standards(1)


@pytest.fixture
def move(mis, mill):
    def run(folder, name):
        return mis(
            "library", "move", mill.url(), "--booth-name", name, "--workspace", folder, "--json"
        )

    return run


def everything(workspace):
    """Each result by the id that it first had, with all that hangs on it."""
    store, found = workspace.measurements, {}
    rows = store.search(limit=10**6, revised=True)
    listed = {row.id for row in store.search(limit=10**6)}
    former = {row.id: store.load(row.id).former_id or row.id for row in rows} | {None: None}
    for row in rows:
        result = store.load(row.id)
        standard = result.standard_id and workspace.standards.get(
            result.standard_id, result.standard_revision, originals=True
        )
        links = (
            "revises placement_of placements standard_id standard_revision batch booth former_id"
        )
        found[former[row.id]] = (
            result.model_dump(exclude=set(links.split())),
            [former[each] for each in (result.revises, result.placement_of, row.superseded_by)],
            [former[placement.id] for placement in result.placements],
            standard
            and replace(standard, id=0, revision=0, created=None, spectra=standard.spectra.records),
            (store.decisions(row.id), store.voiding(row.id), store.picture(row.id)),
            (row.id in listed, store.frames_path(row.id).exists()),
        )
    return found


def test_a_workspace_of_0_1_0_moves_whole_and_only_once(mill, navy, move, tmp_path, mis):
    save(mill.pc(), navy)
    with tarfile.open(RELEASED) as archive:
        archive.extractall(tmp_path, filter="data")
    folder = tmp_path / "workspace"
    twin = shutil.copytree(folder, tmp_path / "twin")
    before = everything(Workspace(folder))
    assert move(folder, "Lab").json["results"] == len(before) > 15
    for again in (folder, twin):
        moved = move(again, "Lab").json
        assert (moved["standards"], moved["results"], moved["notes"]) == (0, 0, [])
    after = everything(Workspace(folder, mill.url()))
    del after["SIM1"]
    assert after == before == everything(Workspace(folder))
    (first,) = (
        row for row in mill.pc().measurements.search("M16", revised=True) if row.id != "M16"
    )
    there = "--workspace", folder, "--library", mill.url("operator")
    assert mis("export", first.id, "-o", tmp_path / "cube.hdr", *there).status == 0


def test_two_booths_merge_and_the_librarys_tolerance_stays(mill, move, tmp_path):
    lab, inspection = Workspace(tmp_path / "lab"), Workspace(tmp_path / "inspection")
    inspection.standards.add("Red", made_up_standards(1, 3))
    for booth, limit, factor in ((lab, 0.5, 1.0), (inspection, 2.0, 1.02)):
        navy = booth.standards.add("Navy", NAVY)
        navy = booth.standards.revise(navy.id, tolerance=Tolerance(limit=limit))
        lot = save(booth, navy, factor)
        lots.decide(booth, [lot.id], True, "Jo")
        booth.templates.save("Acme", "", Tolerance(limit=limit), "Jo")
        booth.worksheets.add(
            Submit(title="Navy", results=(lots.renumber(booth, lot.id, f"A{limit}").id,))
        )
    before = everything(lab)
    assert move(lab.folder, "Lab").json["notes"] == []
    assert everything(mill.pc()) == before
    said = " ".join(move(inspection.folder, "Inspection").json["notes"])
    assert "The library's stays in force" in said and "Acme (Inspection)" in said

    office = mill.pc("viewer")
    navy = office.standards.find("Navy")
    assert navy.tolerance.limit == 0.5
    rows = office.measurements.search(standard_id=navy.id)
    assert [(r.id, r.booth, r.limit, r.accepted) for r in rows] == [
        ("SIM4", "Inspection", 2, True),
        ("SIM2", "Lab", 0.5, True),
    ]
    assert office.standards.get(navy.id, rows[0].standard_revision).tolerance.limit == 2
    assert office.worksheets.load(Submit, "SUBMIT2").results == ("SIM4",)
    assert Why.MIXED_INSTRUMENTS in [each.kind for each in rolls_of_standard(office, navy).remarks]
    (pair,) = booths_agreement(office, navy)
    assert pair.worst_delta_e == pytest.approx(
        office.measurements.load("SIM4").patches[0].delta_e, rel=0.05
    )

    lots.void(inspection, ["SIM2"], "Jo", "Wrong roll")
    save(inspection, inspection.standards.find("Navy"))
    assert move(inspection.folder, "Inspection").json["results"] == 1
    assert office.standards.find("Navy") == navy and office.measurements.voiding("SIM4").by == "Jo"


def test_shade_sorts_move_with_their_links_and_can_be_joined(mill, move, tmp_path, mis):
    office, lab = mill.pc(), Workspace(tmp_path / "lab")
    save(office, office.standards.add("Red", made_up_standards(1, 3)))
    office.worksheets.add(ShadeSort(title="Red", simulated=True))
    navy, sort = lab.standards.add("Navy", NAVY), ("sort", "--standard", "Navy", "--json")
    save(lab, navy, lot="A")
    first = mis(*sort, "--workspace", lab.folder).json["id"]
    save(lab, navy, 1.002, lot="B")
    own = mis(*sort, "--join", first, "--workspace", lab.folder).json["id"]
    assert [move(lab.folder, "Lab").json["worksheets"] for _ in range(2)] == [2, 0]

    before, moved = (
        lab.worksheets.load(ShadeSort, own),
        office.worksheets.load(ShadeSort, "SIMSORT3"),
    )
    assert (moved.follows, moved.standard_id) == ("SIMSORT2", office.standards.find("Navy").id)
    assert [office.measurements.load(r.cuttings[0].result).lot for r in moved.rolls] == ["B", "A"]
    links = {
        "follows": True,
        "standard_id": True,
        "rolls": {"__all__": {"cuttings": {0: {"result"}}}},
    }
    assert moved.model_dump(exclude=links) == before.model_dump(exclude=links)
    save(office, office.standards.find("Navy"), 1.001, lot="C")
    there = "--workspace", office.folder, "--library", mill.url()
    assert mis(*sort, "--join", moved.id, *there).json["sequence"] == ["C"]


def test_moving_again_undoes_nothing_that_the_library_has_done_since(mill, move, tmp_path):
    lab, office = Workspace(tmp_path / "lab"), mill.pc()
    navy = lab.standards.revise(lab.standards.add("Navy", NAVY).id, tolerance=Tolerance(limit=2))
    save(lab, navy)
    move(lab.folder, "Lab")
    lab.standards.revise(navy.id, tolerance=Tolerance(limit=3))
    move(lab.folder, "Lab")
    assert office.standards.get(navy.id).tolerance.limit == 3

    lots.decide(lab, ["SIM1"], True, "Jo")
    lab.standards.retire([navy.id])
    lots.decide(office, ["SIM1"], False, "", "It smells")
    office.standards.revise(navy.id, tolerance=navy.tolerance)
    said = " ".join(move(lab.folder, "Lab").json["notes"])
    assert "decided both" in said and "is retired on Lab" in said
    lab.standards.revise(navy.id, tolerance=Tolerance(limit=4))
    move(lab.folder, "Lab")
    assert office.standards.get(navy.id).tolerance.limit == 2
    assert [each.accepted for each in office.measurements.decisions("SIM1")] == [False, True, False]


def test_another_booths_standard_does_not_pass_for_this_ones(mill, move, tmp_path):
    """A standard of 0.1.0 names only its booth, and most booths have the same name."""
    with tarfile.open(RELEASED) as archive:
        archive.extractall(tmp_path, filter="data")
    own = Workspace(folder := tmp_path / "workspace").standards.find("Flowers").spectra.records[0]
    assert own.conditions.instrument.startswith("MIS ") and not own.tie
    move(folder, "Lab")
    here, there = (
        each.standards.find("Flowers").spectra.records[0]
        for each in (Workspace(folder, mill.url()), mill.pc())
    )
    assert here == own and there.conditions.instrument != own.conditions.instrument
    store = mill.pc().standards
    assert store.get_many([store.find("Flowers").id])[0].spectra.records[0] == there
    mill.cut_off()
    assert mill.pc().standards.find("Flowers").spectra.records[0] == there


def test_a_damaged_result_costs_only_itself(mill, move, tmp_path):
    lab = Workspace(tmp_path / "lab")
    navy = lab.standards.add("Navy", NAVY)
    lots.renumber(lab, save(lab, navy).id, "7")
    save(lab, navy, lot="good")
    with closing(sqlite3.connect(lab.local.path)) as connection, connection:
        connection.execute(
            "UPDATE measurement_bodies SET deflated_json = x'00' WHERE measurement = 1"
        )
    ran = move(lab.folder, "Lab")
    assert ran.status == 2 and "2 could not be moved" in ran.err
    assert [row.lot for row in mill.pc().measurements.search()] == ["good"]
