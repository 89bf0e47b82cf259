"""The audit says who changed, overruled or voided what, when and why."""

import csv

import pytest

from benchmarks._results import made_up_standards
from mis_app.library import lots
from mis_app.library.audit import search_audit
from mis_app.records.tolerance import Tolerance
from mis_app.workspace.workspace import Workspace
from tests.mill import save

pytestmark = pytest.mark.usefixtures("each_engine")


def test_each_act_is_listed_once_and_can_be_found_and_exported(mis, tmp_path):
    workspace, where = Workspace(tmp_path / "lab"), ("--workspace", tmp_path / "lab")
    navy, jo = workspace.standards.add("Navy", made_up_standards(1)), workspace.signed("Jo")
    good, bad, loose = (save(workspace, navy, factor).id for factor in (1.0, 0.7, 0.7))
    lots.decide(workspace, [good], True, "Jo")
    lots.decide(workspace, [bad], True, "Jo", "=Agreed by phone")
    lots.renumber(workspace, bad, "B-2")
    lots.change_tolerance(workspace, loose, Tolerance(limit=9), ("Jo", "Lining only"))
    lots.void(workspace, [good], "Jo", "Wrong roll")
    mis("standards", "edit", "Navy", "--limit", 0.6, "--reason", "New contract", *where)
    mis("standards", "retire", "Navy", "--reason", "Season over", *where)

    lines = mis("audit", *where, "--json").json
    assert [(line["did"], line["why"]) for line in lines] == [
        ("retired a standard", "Season over"),
        ("changed a standard", "New contract"),
        ("voided a result", "Wrong roll"),
        ("chose another tolerance", "Lining only"),
        ("revised a result", ""),
        ("overruled a verdict", "=Agreed by phone"),
        ("added a standard", ""),
    ]
    assert [lines[index]["who"] for index in (2, 3, 5)] == [jo] * 3
    assert all(line["who"] and line["when"] and line["signed_in"] for line in lines)
    assert "up to 1 " in lines[1]["change"] and "up to 0.6 " in lines[1]["change"]
    assert [lines[index]["change"] for index in (4, 5)] == [
        "lot: 2 → B-2",
        "verdict: FAIL → accepted",
    ]

    mis("audit", "--search", "NAVY overruled", "-o", tmp_path / "audit.csv", *where)
    (row,) = csv.DictReader((tmp_path / "audit.csv").read_text("utf-8-sig").splitlines())
    assert row["Why"] == "'=Agreed by phone"


@pytest.mark.parametrize("colours", [1, 3])
def test_new_spectra_are_listed_beside_a_new_name_and_only_then(tmp_path, colours):
    workspace = Workspace(tmp_path / "lab")
    navy = workspace.standards.add("Navy", made_up_standards(colours))
    workspace.standards.revise(navy.id, name="Marine")
    workspace.standards.revise(navy.id, name="Ink", spectra=made_up_standards(colours, 3))
    assert [line.change for line in search_audit(workspace, "changed")] == [
        "name: Marine → Ink. spectra or their tie",
        "name: Navy → Marine",
    ]
