from PySide6.QtCore import QPointF

from mis_app.errors import InputError
from mis_app.records.fastness import FastnessTest
from tests.measure_page import LEFT, choose, close_by_hand, settle

ASK = "mis_app.gui.worksheet_page.ask"


def test_a_test_is_measured_corrected_stored_and_opened_again(window, qtbot, tmp_path):
    window.show_page(window.late_pages["Fastness"])
    page = window.late_pages["Fastness"].page
    qtbot.keyClicks(page.lot, "0412")
    page.go.click()
    settle(window, qtbot)
    found = page.sheet
    assert len(page.grades.rows) == 7 and page.headline.text().startswith("0412: ")

    choose(page.mark, "tested cloth")
    untested = QPointF(*found.pieces[0].region.centre)
    canvas = page.picture.canvas
    at = canvas.mapFromScene(page.picture.box.mapViewToScene(untested))
    qtbot.mouseClick(canvas.viewport(), LEFT, pos=at)
    settle(window, qtbot)
    assert page.sheet.grades[0].tested == found.grades[0].untested

    choose(page.multifibre, "TV")
    settle(window, qtbot)
    assert "which way round" in page.banner.message.text() and not page.save.isEnabled()
    for box, piece in zip(page.ends.values(), found.pieces[2:], strict=True):
        first, last = piece.region.points[:2]
        choose(box, "right" if last[0] > first[0] else "left")
    choose(page.staining, "5")
    settle(window, qtbot)
    assert page.sheet.grades[-1].name == "Viscose" and page.sheet.verdict == "fail"
    assert page.sheet.grades[-1].rating == found.grades[-1].rating

    page.write_to(tmp_path / "fastness.pdf")
    settle(window, qtbot)
    stored = page.sheet
    assert stored.id == "SIMFAST1" and (tmp_path / "fastness.pdf").exists()
    choose(page.kind, "Rubbing")
    page.go.click()
    settle(window, qtbot)
    assert [each.name for each in page.grades.rows] == ["Spot"]
    page.save.click()
    settle(window, qtbot)
    page.open_sheet(stored.id)
    settle(window, qtbot)
    assert page.sheet == stored


def test_a_test_is_neither_lost_nor_given_to_the_next_lot(window, qtbot, monkeypatch):
    window.show_page(window.late_pages["Fastness"])
    page, asked = window.late_pages["Fastness"].page, []
    monkeypatch.setattr(ASK, lambda *told: not asked.append(told))

    def type_lot(lot):
        page.lot.selectAll()
        qtbot.keyClicks(page.lot, lot)

    for lot in ("0412", "0412", "0413"):
        type_lot(lot)
        page.go.click()
        settle(window, qtbot)
    assert len(asked) == 1
    page.save.click()
    settle(window, qtbot)
    stored = window.session.workspace.worksheets.search(FastnessTest)
    assert [each.title for each in stored] == ["0413", "0412"]

    type_lot("0414")
    choose(page.staining, "2")
    settle(window, qtbot)
    assert page.sheet.title == "0413" and page.sheet.method.required_staining == 2


def test_closing_the_window_offers_to_store_the_test_and_waits_for_that(window, qtbot, monkeypatch):
    window.show_page(window.late_pages["Fastness"])
    page, store = window.late_pages["Fastness"].page, window.session.workspace.worksheets
    page.go.click()
    settle(window, qtbot)
    window.show_page(window.measure)

    def close(agrees):
        asked = []
        monkeypatch.setattr(ASK, lambda *told: asked.append(told) or agrees)
        close_by_hand(window)
        qtbot.waitUntil(lambda: bool(asked))
        settle(window, qtbot)

    close(agrees=False)
    assert page.isVisible() and not store.search(FastnessTest)

    def full_disk(*_):
        raise InputError("The disk is full.")

    with monkeypatch.context() as patch:
        patch.setattr(type(store), "add", full_disk)
        close(agrees=True)
    assert page.isVisible() and page.sheet and "disk is full" in page.banner.message.text()

    close(agrees=True)
    assert not window.isVisible() and len(store.search(FastnessTest)) == 1
