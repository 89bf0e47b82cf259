"""Fastness pieces in the simulated booth, laid out well and badly."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.fastness import on_untested_strip, true_ratings, wool_ends
from mis_app.analysis.fastness.grading import Marks, grade_picture
from mis_app.analysis.fastness.outlines import Overview
from mis_app.progress import unreported
from mis_app.records.causes import Why
from mis_app.records.fastness import FIBRES, FastnessMethod
from simulators import materials
from simulators.fastness import LaidOut, Swatch, bleached, laid_alike, rubbed, washed
from simulators.scenes import FIELD_WIDTH_MM, Pose

SCENE = laid_alike(washed(3))
GREYED = SCENE.swatches[2].spectra / 3


@pytest.fixture
def grade(station):
    def graded(scene, marks=None, withheld=None, **method):
        station.place(scene)
        capture = replace(station.capture(unreported), withheld=withheld)
        px_per_mm = capture.image.shape[1] / FIELD_WIDTH_MM
        marks = marks(px_per_mm) if callable(marks) else marks or Marks()
        return grade_picture(capture, Overview(capture.image), FastnessMethod(**method), marks)

    return graded


def changed(scene, number, **changes):
    swatches = list(scene.swatches)
    swatches[number] = replace(swatches[number], **changes)
    return replace(scene, swatches=tuple(swatches))


def assert_true(grading, scene):
    assert grading.problem is None
    ratings = [each.rating for each in grading.test.grades]
    assert ratings == pytest.approx(true_ratings(scene, grading.test), abs=0.15)


def test_strips_are_graded_whichever_way_up(grade):
    for scene in (SCENE, laid_alike(washed(1005)), replace(SCENE, pose=Pose(turn_deg=91))):
        grading = grade(scene)
        assert_true(grading, scene)
        assert [each.name for each in grading.test.grades] == ["Cloth", *FIBRES["DW"]]


@pytest.mark.parametrize("alike", [True, False], ids=["laid alike", "laid opposite"])
@pytest.mark.parametrize("depth", [1, 0.4], ids=["cream acetate", "yellow acetate"])
def test_bleached_wool_and_stained_acetate_do_not_turn_a_strip_round(grade, alike, depth):
    fibres = SCENE.swatches[2].spectra
    tested = fibres[[5, 1, 2, 3, 4, 0]] * 0.99
    tested[0, :10] *= depth
    scene = laid_alike(changed(SCENE, 3, spectra=tested), alike)
    assert grade(scene).problem.kind in (Why.STRIP_LOOKS_TURNED, Why.ORDER_UNKNOWN)
    assert_true(
        grade(scene, lambda px: Marks(on_untested_strip(scene, px), wool_ends(scene))), scene
    )


def test_a_strip_that_lies_the_other_way_round_is_asked_about(grade):
    assert grade(laid_alike(SCENE, False)).problem == Why.STRIP_LOOKS_TURNED()
    scene = laid_alike(bleached(515), False)
    assert grade(scene, Marks(last_ends=wool_ends(scene))).problem == Why.STRIPS_EXCHANGEABLE()
    told = grade(scene, lambda px: Marks(on_untested_strip(scene, px), wool_ends(scene)))
    assert_true(told, scene)


def test_bleached_wool_does_not_make_the_tested_strip_the_untested_one(grade):
    scene = changed(SCENE, 3, spectra=SCENE.swatches[2].spectra[[0, 1, 2, 3, 4, 0]] * 0.98)
    wool = grade(scene, Marks(last_ends=wool_ends(scene))).test.grades[-1]
    assert wool.tested[0] > wool.untested[0] + 0.2


def test_cloth_that_is_cut_like_the_strips_is_told_from_them(grade):
    scene = SCENE
    for number, down_mm in ((0, -29), (1, -10)):
        scene = changed(scene, number, size_mm=(70, 12), pose=Pose(0, down_mm))
    assert_true(grade(scene), scene)


def test_a_print_is_graded_colour_by_colour_and_never_as_one(grade):
    scene = laid_alike(washed(3, colours=3))
    assert grade(scene).problem.kind == Why.NOT_PLAIN
    grading = grade(scene, printed=True)
    assert_true(grading, scene)
    assert [each.scale for each in grading.test.grades].count("change") == 3
    lacking = changed(scene, 1, spectra=scene.swatches[1].spectra[[0, 0, 2]])
    assert grade(lacking, printed=True).problem.kind == Why.PRINTS_DIFFER


def test_the_spot_of_a_rubbing_test_is_found_even_where_there_is_none(grade):
    scene = rubbed(3)
    assert_true(grade(scene, kind="rubbing"), scene)
    clean = changed(scene, 1, spectra=scene.swatches[0].spectra)
    assert grade(clean, kind="rubbing").test.grades[0].grade == 5


@pytest.mark.parametrize(
    ("scene", "kinds"),
    [
        (LaidOut(SCENE.swatches[:3]), {Why.PIECE_COUNT}),
        (changed(SCENE, 1, pose=Pose(12, -19)), {Why.PIECE_COUNT, Why.PIECES_TOUCH}),
        (changed(SCENE, 0, pose=Pose(-19, -8)), {Why.PIECE_COUNT, Why.PIECES_TOUCH}),
        (changed(SCENE, 3, size_mm=(58, 12)), {Why.STRIP_LENGTHS}),
        (replace(SCENE, pose=Pose(12, 0)), {Why.STRIP_CUT_OFF}),
        (changed(changed(SCENE, 2, spectra=GREYED), 3, spectra=GREYED), {Why.NOT_WHITE}),
    ],
    ids=["missing strip", "cloths touch", "cloth on strip", "short strip", "cut off", "no white"],
)
def test_a_bad_layout_gets_a_message_and_no_grades(grade, scene, kinds):
    grading = grade(scene)
    assert grading.test is None and grading.problem.kind in kinds


def test_an_order_that_cannot_be_seen_is_asked_for(grade):
    fibres = SCENE.swatches[2].spectra
    scene = changed(SCENE, 3, spectra=np.minimum(fibres, fibres[::-1]))
    assert grade(scene).problem == Why.ORDER_UNKNOWN(name="tested strip", fibre="wool")
    assert_true(grade(scene, Marks(last_ends=wool_ends(scene))), scene)
    assert grade(SCENE, multifibre="TV").problem.kind == Why.ORDER_UNKNOWN
    across = Marks(last_ends={"untested strip": "top"})
    assert grade(SCENE, across).problem.kind == Why.ORDER_UNKNOWN


def test_cloth_like_the_floor_is_marked_with_boxes(grade):
    scene = SCENE
    for number, factor in ((0, 1.0), (1, 1.08)):
        scene = changed(scene, number, spectra=materials.DARK_GREY[None] * factor)

    def boxes(px_per_mm):
        corners = [px_per_mm * (scene.middle_mm(n) + np.c_[[-11, 11]]) for n in (0, 1)]
        return Marks(dict(zip(["untested cloth", "tested cloth"], corners, strict=True)))

    grading = grade(scene, boxes)
    assert_true(grading, scene)
    assert [each.by_operator for each in grading.pieces] == [True, True, False, False]
    twice = grade(
        scene, lambda px: Marks(dict.fromkeys(boxes(px).places, boxes(px).places["tested cloth"]))
    )
    assert twice.problem.kind == Why.BAD_MARK


def test_a_lapsed_calibration_gives_no_verdict(grade):
    test = grade(SCENE, withheld=Why.LAPSED(hours=8)).test
    assert test.outcome.startswith("NO VERDICT") and test.remarks[0].kind == Why.LAPSED


def test_a_thread_on_a_strips_edge_does_not_move_its_fibres_and_a_label_is_noticed(grade):
    at, white = SCENE.swatches[2].pose, materials.WHITE_STRIP[None]
    thread = Swatch(white, (0.9, 4), Pose(at.right_mm + 30, at.down_mm - 7))
    assert_true(grade(LaidOut((thread, *SCENE.swatches), pose=SCENE.pose)), SCENE)
    label = Swatch(white / 5, (4, 4), Pose(at.right_mm + 6, at.down_mm))
    labelled = LaidOut((*SCENE.swatches, label), pose=SCENE.pose)
    assert grade(labelled).problem.kind in (Why.STRIP_UNEVEN, Why.NOT_WHITE)


def test_a_half_exposed_cloth_is_graded_only_by_the_part_that_is_marked(grade):
    plain = SCENE.swatches[0].spectra
    exposed = changed(SCENE, 1, spectra=plain * 1.2)
    scene = changed(SCENE, 1, spectra=np.vstack([plain, plain * 1.2]))
    assert grade(scene).problem == Why.CLOTH_PATCHY(name="tested cloth")

    def box(px_per_mm):
        return Marks({"tested cloth": px_per_mm * np.add(scene.middle_mm(1), [(3, -11), (13, 11)])})

    assert_true(grade(scene, box), exposed)


def test_a_half_exposed_print_gets_no_grades(grade):
    scene = washed(3, colours=3)
    halves = [
        replace(scene.swatches[0], size_mm=(16.4, 30), pose=Pose(right_mm, -19), spectra=spectra)
        for right_mm, spectra in zip(
            (11, 27), scene.swatches[0].spectra * [[[1]], [[1.15]]], strict=True
        )
    ]
    scene = replace(scene, swatches=(scene.swatches[0], *halves))
    assert grade(scene, kind="change", printed=True).problem.kind == Why.CLOTH_PATCHY


def test_fibres_that_are_not_sixths_of_the_strip_are_not_mixed(grade):
    fibres = SCENE.swatches[2].spectra
    stained = fibres * np.c_[[1, 1, 0.75, 1, 1, 1]]
    five = changed(changed(SCENE, 2, spectra=fibres[1:]), 3, spectra=stained[1:])
    trimmed = changed(SCENE, 3, spectra=stained.repeat(12, axis=0)[6:], size_mm=(64.1, 12))
    for scene in (five, trimmed):
        assert grade(scene, Marks(last_ends=wool_ends(scene))).problem.kind == Why.FIBRE_PATCHY


def test_a_strip_with_silk_has_its_own_names(grade):
    grading = grade(SCENE, multifibre="AATCC1")
    assert_true(grading, SCENE)
    assert [each.name for each in grading.test.grades[4:]] == ["Silk", "Viscose", "Wool"]


def test_a_second_tested_piece_does_not_pass_for_the_untested_one(grade):
    pale_blue = SCENE.swatches[2].spectra * np.linspace(1, 0.65, SCENE.swatches[2].spectra.shape[1])
    strips = changed(changed(SCENE, 2, spectra=pale_blue), 3, spectra=pale_blue * 0.98)
    assert grade(strips).problem == Why.NOT_WHITE(name="untested strip")
    scene = rubbed(3)
    wet = scene.swatches[0].spectra * np.c_[np.linspace(1, 0.6, 12)]
    dry_and_wet = changed(changed(scene, 1, spectra=wet), 0, spectra=wet[:6], pattern="spot")
    assert grade(dry_and_wet, kind="rubbing").problem.kind == Why.CLEAN_CLOTH_STAINED
