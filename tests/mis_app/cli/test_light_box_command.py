from dataclasses import replace

import colour
import cv2
import numpy as np
import pytest

from calibration.arrays import WAVELENGTHS_NM
from mis_app import scripting
from mis_app.demo import samples
from mis_app.errors import InputError
from mis_app.formats.spectra import write_spectra
from mis_app.library import ties
from mis_app.library.looks import look_at, usual_lamps
from mis_app.library.specimens import exhibit_of
from mis_app.library.standards import keep_as_standard
from mis_app.records.causes import Why
from mis_app.records.patches import Flag
from mis_app.records.spectra import Spectra, Spectrum
from simulators.metamers import metameric_pair

KHAKI, MATCH = metameric_pair()


@pytest.fixture
def measure(station):
    station.workspace.standards.add("Khaki", Spectra.of(["Khaki"], [KHAKI]))

    def measured(scene, standard="Khaki"):
        station.place(scene)
        return scripting.measure(station, standard)

    return measured


@pytest.fixture
def look(station, mis):
    return lambda *arguments: mis(
        "light-box", *arguments, "--workspace", station.workspace.folder, "--json"
    )


def differences(found):
    return [lamp["delta_e"] for lamp in found.json["lamps"]]


def test_the_worked_pair_as_an_imported_batch(mis, tmp_path):
    standard, batch = (
        colour.SDS_COLOURCHECKERS[chart]["orange"][WAVELENGTHS_NM].tolist()
        for chart in ("BabelColor Average", "ColorChecker N Ohta")
    )
    records = (
        Spectrum(name="Orange", reflectance=standard),
        Spectrum(name="<b>1</b>", reflectance=batch, role="batch", standard="Orange"),
    )
    write_spectra(tmp_path / "a.qtx", Spectra(records))
    mis("standards", "import", tmp_path / "a.qtx")
    found = mis("light-box", "M1", "-o", tmp_path / "a.png", "--json")
    assert differences(found) == pytest.approx([0.979, 1.389, 2.792], abs=1e-3)
    metamerism = [lamp["metamerism"] for lamp in found.json["lamps"]]
    assert metamerism == pytest.approx([None, 0.705, 2.708], abs=1e-3)
    assert not found.json["sample"]["textured"]
    found = mis("light-box", "M1", "--lamp", "cwf", "--lamp", "LED-B3", "--json")
    assert differences(found) == pytest.approx([2.062, 1.476], abs=1e-3)
    said = mis("light-box", "M1").out
    assert "no verdict" in said and not {"PASS", "WARN", "FAIL"} & set(said.upper().split())


def test_the_demos_pair_matches_in_daylight_alone_and_nothing_is_stored(
    station, measure, look, tmp_path
):
    lot = measure(samples.BUILT_IN["Metameric pair"]().scene)

    def stored():
        return {p: p.read_bytes() for p in station.workspace.folder.rglob("*") if p.is_file()}

    before, own = stored(), look(lot.id)
    assert differences(own) == pytest.approx([x.delta_e for x in lot.patches[1].judgement.lamps])
    assert "verdict" not in own.out
    found = look(lot.id, "--against-patch", "swatch 1", "-o", tmp_path / "box.png")
    daylight, filament, shop = differences(found)
    assert daylight < 0.3 and min(filament, shop) > 2
    assert found.json["reference"]["textured"] and found.json["sample"]["textured"]
    assert stored() == before

    picture = cv2.imread(str(tmp_path / "box.png"), cv2.IMREAD_COLOR_RGB)
    assert picture[0, 0].tolist() == [121] * 3
    band = colour.XYZ_to_Lab(colour.sRGB_to_XYZ(picture[200:800] / 255).mean(axis=0))
    steps = [
        np.linalg.norm(band[seam - 200 : seam].mean(0) - band[seam : seam + 200].mean(0))
        for seam in (336, 960, 1583)
    ]
    assert steps[0] < 0.5 and min(steps[1:]) > 1.5


def test_texture_comes_from_the_frames_or_the_picture_and_for_a_standard_from_its_swatch(
    station, measure, look, mis, tmp_path
):
    workspace, swatch = station.workspace, measure(samples.cloth(KHAKI))
    keep_as_standard(workspace, "Own", swatch.patches, swatch, swatch)
    lot = measure(samples.cloth(MATCH), "Own")

    def textured(*options):
        found = look(lot.id, *options, "-o", tmp_path / "box.png").json
        return [found[side]["textured"] for side in ("reference", "sample")]

    assert textured("--against", "Khaki") == [False, True]
    from_frames = exhibit_of(workspace, lot).specimens[0].texture().swings
    mis("results", "drop-frames", swatch.id, lot.id, "--workspace", workspace.folder)
    from_picture = exhibit_of(workspace, lot).specimens[0].texture().swings
    assert np.corrcoef(from_frames[..., 1].ravel(), from_picture[..., 1].ravel())[0, 1] > 0.7
    assert textured() == [True, True]
    ties.tie(workspace, swatch.id)
    assert textured("--against", "Khaki") == [True, True]
    for picture in (workspace.folder / "pictures").iterdir():
        picture.write_bytes(b"damaged")
    assert textured() == [False, False]


def test_a_tie_makes_no_difference_between_two_lots_of_one_cloth(station, measure, look):
    before = measure(samples.cloth(1.04 * KHAKI))
    ties.tie(station.workspace, before.id)
    after = measure(samples.cloth(1.04 * KHAKI))
    assert before.worst_delta_e - after.worst_delta_e > 0.3
    assert max(differences(look(after.id, "--against", before.id))) < 0.15


def test_a_card_meets_its_own_colour_on_another_and_bad_choices_are_named(
    station, measure, look, tmp_path
):
    card = samples.shade_card()
    station.workspace.standards.add("Card", card.references)
    first, second = (measure(card.placed(number), "Card") for number in (1, 2))
    found = look(second.id, "--patch", "b2", "--against", first.id).json
    assert found["reference"]["title"] == f"B2 of Lot 1 ({first.id})"
    for options, cause in (
        (("--patch", "13"), "from 1 to 12"),
        (("--against", "Nothing"), "no standard named"),
        (("--lamp", "Horizon"), "Unknown illuminant"),
        (("--lamp", "A") * 4, "has 3 lamps"),
        (("-o", tmp_path / "box.jpg"), "must end in .png"),
    ):
        ran = look(second.id, *options)
        assert ran.status == 2 and cause in ran.err
    good, other = exhibit_of(station.workspace, first).specimens[:2]
    clipped = replace(other, patch=other.patch.model_copy(update={"flags": (Flag.CLIPPED,)}))
    with pytest.raises(InputError, match="is clipped"):
        look_at(clipped, good, usual_lamps(first.tolerance), first.tolerance)


def test_a_lot_from_before_a_failed_check_says_so(station, measure, look):
    doubt = Why.BEFORE_FAILED_CHECK(check="green tile")
    lot = station.workspace.measurements.load(measure(samples.cloth(KHAKI)).id)
    marked = station.workspace.measurements.amend(lot, remarks=(doubt,))
    assert any(str(doubt) in note for note in look(marked.id).json["notes"])
