import shutil
from dataclasses import replace
from datetime import date, timedelta

import pytest

from mis_app.analysis.job import Job
from mis_app.demo import operator, samples
from mis_app.errors import InputError
from mis_app.library import lots, models, ties
from mis_app.library.standards import keep_as_standard
from mis_app.progress import unreported
from mis_app.records.booth import WhiteTile
from mis_app.records.causes import Why
from mis_app.wizard import card_steps, stored_models, target_steps
from mis_app.wizard.full_setup import FullSetup
from mis_app.wizard.history import read_history
from mis_app.wizard.routines import RepeatabilityTest, Standardising, Verifying
from simulators import materials, scenes
from tests.wizards import LocalInstallation, run_until, step_of


def withheld(station):
    cause = station.ready(unreported)[1]
    return cause and cause.kind


def test_a_failed_green_tile_stays_failed_after_close_and_marks_the_lots(daily, station):
    workspace, card = station.workspace, samples.shade_card()
    station.place(card.scene)
    capture, job = station.capture(unreported), Job(card.name, card.references, lot="7")
    lot = lots.save(workspace, capture, job, capture.evaluate(job))
    lots.decide(workspace, [lot.id], True, "QC")
    run_until(daily, "green")
    with pytest.MonkeyPatch.context() as patch:
        faded = scenes.Tile(materials.GREEN_TILE * 1.04, 24)
        patch.setattr(operator, "scene_for", lambda *_: faded)
        for _ in range(2):
            assert not daily.run(daily.pending()).passed
    daily.close()

    assert withheld(station) is Why.CHECK_FAILED
    (row,) = workspace.measurements.search()
    marked = workspace.measurements.load(row.id)
    assert (marked.revises, marked.verdict, row.accepted) == (lot.id, lot.verdict, True)
    assert marked.remarks[0].kind is Why.BEFORE_FAILED_CHECK
    history = read_history(daily.installation, station)
    assert [failure.record.marked_lots for failure in history.failures] == [(), (row.id,)]
    assert [check.passed for _, check in history.since_setup()] == [True, False, False]

    run_until(Standardising(daily.installation, station)).finish()
    assert withheld(station) is None


def test_an_operators_slip_is_recorded_but_casts_no_doubt(daily, station):
    assert not daily.run(step_of(daily, "exposures"), mistake="Lens cap on").passed
    daily.close()
    assert withheld(station) is None
    assert "lens cap" in read_history(daily.installation, station).entries()[0][2]


def test_only_a_passed_repeatability_test_makes_a_failed_one_good(daily, station):
    failing = RepeatabilityTest(daily.installation, station)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(target_steps, "REPEATABILITY_LIMIT", 0)
        assert not failing.run(failing.pending()).passed
    run_until(daily).finish()
    assert withheld(station) is Why.CHECK_FAILED
    run_until(RepeatabilityTest(daily.installation, station)).finish()
    assert withheld(station) is None


@pytest.mark.parametrize(("days", "overdue"), [(-1, True), (0, False)])
def test_a_tile_is_overdue_the_day_after_its_date(days, overdue):
    due = date.today() + timedelta(days)
    assert WhiteTile(due=due, reflectance=(0.9,) * 31).is_overdue is overdue


def swept(station):
    card = samples.shade_card()
    station.place(card.scene)
    return station.capture(unreported), Job(card.name, card.references)


def saved(station, capture, job):
    return lots.save(station.workspace, capture, job, capture.evaluate(job))


def marks(lot):
    return sum(remark.kind is Why.BEFORE_FAILED_CHECK for remark in lot.remarks)


def fail_the_white_tile(daily):
    run_until(daily, "white_tile")
    with pytest.MonkeyPatch.context() as patch:
        greyed = replace(samples.WHITE_TILE, spectrum=0.79 * materials.WHITE_TILE)
        patch.setattr(operator, "scene_for", lambda *_: greyed)
        assert "certified spectrum" in daily.run(daily.pending()).summary
    daily.close()


def test_the_mark_reaches_late_saves_revisions_and_averages(daily, station):
    workspace, (capture, job) = station.workspace, swept(station)
    lot = saved(station, capture, job)
    fail_the_white_tile(daily)
    assert withheld(station) is Why.CHECK_FAILED
    assert marks(saved(station, capture, job)) == 1
    marked = lots.latest_result(workspace, workspace.measurements.search()[-1].id)
    assert marked.revises == lot.id
    revised = lots.revise(workspace, marked.id, capture, job, capture.evaluate(job))
    assert marks(revised) == marks(lots.add_placement(workspace, revised.id, capture, job)) == 1
    assert marks(saved(station, *swept(station))) == 0


def test_a_model_that_failed_its_verification_is_not_applied_to_earlier_lots(daily, station):
    workspace, (capture, job) = station.workspace, swept(station)
    lot = saved(station, capture, job)
    model_id = models.retrain(workspace, lot.model_id, "ridge")
    workspace.calibrations.put_in_force(model_id)
    verifying = Verifying(daily.installation, station, model_id, samples.verification_card())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(card_steps, "VERIFICATION_LIMIT", 0)
        assert not verifying.run(verifying.pending()).passed
    with pytest.raises(InputError, match="The limit for the mean"):
        capture.with_model_of(station.calibration())
    with pytest.raises(InputError, match=f"Model {model_id} cannot be used"):
        models.other_model(workspace, lot, model_id, None)


def verifying(daily, model_id):
    return Verifying(daily.installation, daily.station, model_id, samples.verification_card())


def fail(wizard, steps, limit):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(steps, limit, 0)
        assert wizard.run(wizard.pending()).casts_doubt
    return wizard


def test_models_from_the_same_cards_stay_in_doubt_until_one_is_verified(daily, station):
    workspace, lot = station.workspace, saved(station, *swept(station))
    earlier = run_until(verifying(daily, lot.model_id))
    sibling = models.retrain(workspace, lot.model_id, "ridge")
    failed = fail(verifying(daily, sibling), card_steps, "VERIFICATION_LIMIT")
    assert "Verify the model" in str(station.ready(unreported)[1])
    assert marks(workspace.measurements.load(workspace.measurements.search()[0].id)) == 1
    stored_models.switch_method(station, "ridge")
    assert withheld(station) is Why.CHECK_FAILED
    earlier.finish()
    assert withheld(station) is Why.CHECK_FAILED
    with pytest.raises(InputError, match="same cards"):
        models.other_model(workspace, lot, None, "ridge")

    assert failed.pair(failed.pending(), None).passed
    failed.finish()
    assert withheld(station) is None
    stored_models.switch_method(station, "ridge")
    assert withheld(station) is None
    stored_models.activate(station, lot.model_id)
    assert withheld(station) is Why.CHECK_FAILED


def test_leaving_swatches_out_of_a_failed_card_takes_a_new_sweep(daily, station):
    model_id = station.calibration().training.id
    failed = fail(verifying(daily, model_id), card_steps, "VERIFICATION_LIMIT")
    (step,) = failed.steps
    fewer = [None, *failed.outcomes[step.key].finding.sighting.order[1:]]
    assert failed.pair(step, fewer).passed
    with pytest.raises(InputError, match="Measure the card again"):
        failed.finish()
    failed.run(step)
    assert failed.pair(step, fewer).passed
    failed.finish()
    assert withheld(station) is None


def test_a_model_that_learned_from_another_card_is_another(station):
    training = station.calibration().training.record
    more = training.model_copy(update={"cards": (*training.cards, training.verification)})
    assert training.has_only_cards_of(more) and not more.has_only_cards_of(training)
    assert not training.model_copy(update={"cards": ()}).has_only_cards_of(training)


def test_a_step_that_passes_at_the_second_try_makes_its_failure_good(daily, station):
    run_until(daily, "green")
    with pytest.MonkeyPatch.context() as patch:
        faded = scenes.Tile(materials.GREEN_TILE * 1.04, 24)
        patch.setattr(operator, "scene_for", lambda *_: faded)
        assert daily.run(daily.pending()).casts_doubt
    run_until(daily).finish()
    assert withheld(station) is None


def test_a_setup_makes_good_no_failure_that_came_after_its_steps(setup, tmp_path):
    folder = setup.installation.workspace.folder
    journal = next(folder.glob("unfinished-*"))
    shutil.copytree(journal, tmp_path / "journal")
    setup.finish()
    setup.close()
    shutil.copytree(tmp_path / "journal", journal)
    installation = LocalInstallation(folder)
    with installation.open_station() as station:
        daily = Standardising(installation, station)
        fail(verifying(daily, station.calibration().training.id), card_steps, "VERIFICATION_LIMIT")
        fail(RepeatabilityTest(installation, station), target_steps, "REPEATABILITY_LIMIT")
        fail_the_white_tile(daily)
        resumed = FullSetup(installation, station)
        assert resumed.pair(step_of(resumed, "verification"), None).passed
        resumed.finish()

        assert "Standardise the booth" in str(station.ready(unreported)[1])
        run_until(Standardising(installation, station)).finish()
        assert "Run the repeatability test" in str(station.ready(unreported)[1])
        run_until(RepeatabilityTest(installation, station)).finish()
        assert "Verify the model" in str(station.ready(unreported)[1])
        run_until(verifying(daily, station.calibration().training.id)).finish()
        assert withheld(station) is None


def test_a_lot_is_marked_for_a_later_placement_and_an_earlier_sweep_is_not(daily, station):
    workspace, (early, job) = station.workspace, swept(station)
    placed, placed_late, clean = (saved(station, early, job) for _ in range(3))
    run_until(daily).finish()
    doubted, _ = swept(station)
    lots.add_placement(workspace, placed.id, doubted, job)
    fail_the_white_tile(Standardising(daily.installation, station))
    store = workspace.measurements
    assert marks(store.load(store.superseded_by(placed.id))) == 1
    assert marks(lots.add_placement(workspace, placed_late.id, doubted, job)) == 1
    assert store.superseded_by(clean.id) is None
    assert keep_as_standard(workspace, "Vouched for", clean.patches, early, job).id


def test_a_marked_lot_teaches_nothing_and_its_cube_gets_no_verdict(daily, station, mis, tmp_path):
    workspace, (capture, job) = station.workspace, swept(station)
    lot = saved(station, capture, job)
    keep_as_standard(workspace, "Card", lot.patches, lot, lot)
    fail_the_white_tile(daily)
    marked = workspace.measurements.load(workspace.measurements.superseded_by(lot.id))
    for source in (marked, lot, capture):
        with pytest.raises(InputError, match=r"cannot be a standard.*a failed one"):
            keep_as_standard(workspace, "New", lot.patches, source, replace(job, override="Rush"))
    with pytest.raises(InputError, match=r"cannot teach.*a failed one"):
        ties.trusted_swatches(marked)
    here = "--workspace", workspace.folder
    for result, path in ((marked, tmp_path / "marked.hdr"), (lot, tmp_path / "earlier.tif")):
        assert mis("export", result.id, "-o", path, *here).status == 0
        again = mis("measure", "--from", path, "--standard", "Card", "--json", *here).json
        assert again["verdict"] is None and "a failed one" in again["withheld"]
