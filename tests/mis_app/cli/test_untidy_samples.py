"""Samples that once passed, and the options that judge them."""

import pytest

from mis_app.cli.tolerance_options import ToleranceOptions, adjustment
from mis_app.errors import InputError
from mis_app.records.tolerance import Tolerance
from tests.booths import SMALL_BINNING
from tests.front_ends import CommandLine


@pytest.fixture
def cases(shared_data):
    return shared_data.parent / "cases" / "samples"


@pytest.fixture
def measure(mis, station, monkeypatch):
    CommandLine(station, mis, monkeypatch)
    folder = station.workspace.folder
    return lambda *more: mis(
        "measure", "--demo", "--binning", SMALL_BINNING, "--workspace", folder, "--json", *more
    )


@pytest.mark.parametrize(
    ("case", "kind", "verdicts"),
    [
        ("cutting-on-lot", "plain", {"fail", None}),
        ("edge-strip", "plain", {"fail"}),
        ("shaded-cloth", "plain", {"fail"}),
        ("yarn-card", "yarn", {"fail", None}),
    ],
)
def test_a_bad_lot_does_not_pass(measure, cases, case, kind, verdicts):
    lot = measure(
        "--scene", cases / case / "lot", "--references", cases / case / "std.csv", "--sample", kind
    ).json
    assert lot["verdict"] in verdicts
    assert case != "shaded-cloth" or "uneven" in lot["causes"]


def test_only_the_same_print_passes(measure, cases):
    prints = cases / "print"
    assert measure("--scene", prints / "standard", "--sample", "print", "--save-standard", "P").json
    lots = {
        name: measure("--scene", prints / name, "--standard", "P").json
        for name in ("swapped", "extra", "same-but-wider")
    }
    assert lots["same-but-wider"]["verdict"] == "pass"
    assert "changed places" in lots["swapped"]["causes"] and lots["swapped"]["verdict"] != "pass"
    assert "foreign colours" in lots["extra"]["causes"] and lots["extra"]["verdict"] != "pass"


def test_another_limit_needs_a_name_and_a_reason(measure, mis, station):
    cloth = "--scene", "plain cloth"
    assert measure(*cloth, "--save-standard", "C").json
    assert "--reason" in measure(*cloth, "--standard", "C", "--limit", 3).err
    lot = measure(
        *cloth, "--standard", "C", "--limit", 3, "--operator", "Jo", "--reason", "Lining"
    ).json
    assert (lot["departure"]["by"], lot["departure"]["usual_verdict"]) == ("Jo", "pass")
    where = "--workspace", station.workspace.folder, "--json"
    assert mis("results", "void", lot["id"], "--by", "Jo", "--reason", " ", *where).status
    assert mis("results", "void", lot["id"], "--by", "Jo", "--reason", "Wet", *where).json
    assert mis("results", "show", lot["id"], *where).json["void"]


def test_a_comma_in_a_formula():
    def weights(text):
        formula = adjustment(ToleranceOptions(formula=text))(Tolerance()).formula
        return formula.lightness, formula.chroma

    assert [weights(text) for text in ("cmc:1,1", "CMC(2,1)", "cmc:1,4:1")] == [
        (1, 1),
        (2, 1),
        (1.4, 1),
    ]
    with pytest.raises(InputError, match="decimal"):
        weights("cmc:1,4")
