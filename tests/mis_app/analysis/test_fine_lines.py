from dataclasses import replace

import cv2
import numpy as np
import pytest

from benchmarks import prints
from calibration.arrays import WAVELENGTHS_NM
from calibration.colorimetry import delta_e, to_lab
from calibration.segmentation.palette import Palette
from mis_app.analysis.file_capture import capture_of_files
from mis_app.analysis.job import Job, evaluate
from mis_app.analysis.patches import Located
from mis_app.formats.images.opening import open_image
from mis_app.library.image_export import export_image
from mis_app.progress import unreported
from mis_app.records.causes import BARS_A_PASS
from mis_app.records.patches import Flag, PatchResult
from mis_app.records.recipe import Recipe
from mis_app.records.spectra import Spectra
from mis_app.records.tolerance import Tolerance
from simulators import materials, scenes

# At binning 8, these cover as many pixels as half a millimetre does at binning 2.
LINE_MM = 2.0
NAVY = materials.dye_recipes(12, 41)[6]


def measure(station, dye, line_mm, ground=materials.WHITE_TILE):
    dyes = np.array([ground, dye])
    job = Job(references=prints.as_solid_swatches(station, dyes), recipe=Recipe(kind="print"))
    station.place(scenes.Print(dyes, line_mm, pose=scenes.Pose(turn_deg=12)))
    capture = station.capture(unreported)
    return capture, job, capture.evaluate(job)


def error(patch):
    return delta_e(to_lab(patch.reference.reflectance), to_lab(patch.reflectance))


def test_a_dark_line_is_corrected_and_a_stored_one_gives_the_same_again(station):
    capture, job, found = measure(station, NAVY, LINE_MM)
    ground, line = found.patches
    assert (ground.fine, line.fine, line.verdict) == (False, True, "pass")
    stored = PatchResult.model_validate_json(line.model_dump_json())
    plain = stored.model_copy(update={"fine": False})
    again, uncorrected = capture.evaluate(job, Located((stored, plain))).patches
    assert again.responses == pytest.approx(line.responses, abs=1e-12)
    repeats = [error(measure(station, NAVY, LINE_MM)[2].patches[1]) for _ in range(4)]
    assert np.mean([error(line), *repeats]) < prints.LIMIT_CMC < error(uncorrected)
    assert any("tinted by their neighbours: 1." in str(each) for each in found.remarks)


def test_a_line_that_needs_a_large_correction_gets_no_verdict(station):
    line = measure(station, np.full(31, 0.04), 0.8 * LINE_MM)[2].patches[1]
    assert Flag.THIN in line.flags and line.verdict is None


def test_a_black_line_that_is_many_pixels_wide_gets_no_verdict_under_a_poor_lens(station):
    capture, job, _ = measure(station, np.full(31, 0.02), 2 * LINE_MM)
    lines = []
    for tail in (0.0, 0.004, 0.1):
        image = replace(capture.known_image, blur_tail=tail)
        ground, line = evaluate(image, capture.model, job, give_verdicts=True).patches
        assert (line.verdict is None, ground.thin) == (tail == 0.1, False)
        lines.append(line)
    assert lines[1].uncertainty > lines[0].uncertainty
    image = replace(capture.known_image, blur_tail=0.0, blur_px=(9.0, 7.0, 5.0, *[1.0] * 13))
    assert evaluate(image, capture.model, job, give_verdicts=True).patches[1].thin


@pytest.mark.parametrize("is_dark", [True, False])
def test_a_line_that_is_lost_in_the_blur_of_some_bands_gets_no_verdict(station, is_dark):
    dyes = [materials.WHITE_TILE, np.full(31, 0.1)][:: 1 if is_dark else -1]
    capture, job, found = measure(station, dyes[1], 1.25 * LINE_MM, dyes[0])
    assert found.patches[1].verdict is not None
    bands = capture.image.bands.copy()
    for band, blur_px in enumerate((6.0, 5.0, 4.0, 3.0)):
        bands[band] = cv2.GaussianBlur(bands[band], (0, 0), blur_px)
    found = replace(capture, image=replace(capture.image, bands=bands)).evaluate(job)
    assert Flag.THIN in found.patches[1].flags and found.verdict != "pass"


def test_close_stripes_that_blur_into_each_other_give_no_verdict_on_either(station):
    capture, job, found = measure(station, NAVY, 2 * LINE_MM)
    rows, columns = np.indices(capture.image.shape)
    navy = cv2.GaussianBlur(((rows + columns / 5) % 11 < 4.5).astype(np.float32), (0, 0), 1.2)
    white, dye = (np.float32(patch.responses)[:, None, None] for patch in found.patches)
    image = replace(capture.image, bands=white + (dye - white) * navy)
    stripes = replace(capture, image=image).evaluate(job).patches
    assert len(stripes) >= 2 and all(patch.thin for patch in stripes)


def test_a_hairline_that_the_standard_lacks_bars_a_pass(station):
    capture, job, found = measure(station, np.full(31, 0.02), 0.6 * LINE_MM)
    assert [patch.verdict for patch in found.patches] == ["pass", None]
    ground = Spectra(job.references.records[:1])
    lenient = Tolerance(evenness_limit=50)
    for palette in (None, Palette(found.located.palette.centres_lab[:1], (0,))):
        recipe = Recipe(kind="print", palette=palette)
        lot = capture.evaluate(Job(references=ground, tolerance=lenient, recipe=recipe))
        assert lot.verdict is None and BARS_A_PASS & {each.kind for each in lot.remarks}


# An archive itself may move the pixels of a line by 0.5.
@pytest.mark.parametrize(("name", "most_cmc"), [("lot.hdr", 0.15), ("lot.misa", 0.5)])
@pytest.mark.parametrize("line_mm", [0.6 * LINE_MM, LINE_MM])
def test_an_export_is_judged_as_it_was_in_the_booth(station, tmp_path, name, most_cmc, line_mm):
    capture, job, found = measure(station, NAVY, line_mm)
    export_image(capture, "Lot", (), job.tolerance, tmp_path / name, None, unreported)
    from_file = capture_of_files(open_image(tmp_path / name), None, unreported)
    blur_px = np.interp(WAVELENGTHS_NM, capture.image.centres_nm, capture.known_image.blur_px)
    assert from_file.image.blur_px == pytest.approx(blur_px, rel=0.01)
    opened = from_file.evaluate(job)
    assert [patch.thin for patch in opened.patches] == [False, line_mm < LINE_MM]
    for ours, theirs in zip(found.patches, opened.patches, strict=True):
        assert ours.thin == theirs.thin
        assert ours.thin or delta_e(ours.lab, theirs.lab) < most_cmc
