import pytest
from PySide6.QtWidgets import QWidget

from mis_app.records.shade_sort import ShadeSort
from tests.measure_page import close_by_hand, settle

ASK = "mis_app.gui.worksheet_page.ask"


def one_roll(folder):
    headings, values = (",".join(map(str, each)) for each in (range(400, 701, 10), [0.3] * 31))
    (file := folder / "rolls.csv").write_text(f"Name,{headings}\nR1,{values}\n")
    return file


def test_demo_rolls_are_sorted_and_shipped_and_the_next_delivery_joins_them(
    window, qtbot, tmp_path, monkeypatch
):
    window.show_page(window.late_pages["Sorting"])
    page = window.late_pages["Sorting"].page
    page.go.click()
    settle(window, qtbot)
    assert "name of a standard" in page.banner.message.text()

    page.limit.setValue(0.4)
    page.demo.click()
    settle(window, qtbot)
    count = 36 - len(page.sheet.left_out)
    assert len(page.rolls.rows) == len(page.figures.strip.rolls) == count > 30
    assert all(group.length and group.widest_pair <= 0.4 for group in page.groups.rows)
    window.showNormal()
    window.resize(1366, 768)
    qtbot.waitUntil(
        lambda: window.width() == 1366 and not page.rolls.horizontalScrollBar().maximum()
    )
    (lengths := tmp_path / "lengths.csv").write_text("Lot,Roll,Length\n1003,R-7,99\n")
    page.use_lengths(lengths)
    settle(window, qtbot)
    page.write_to(tmp_path / "packing.pdf")
    settle(window, qtbot)
    assert page.save.text() == "Saved as SIMSORT1" and (tmp_path / "packing.pdf").exists()
    first = window.session.workspace.worksheets.load(ShadeSort, "SIMSORT1")
    assert [(r.name, r.length) for r in first.rolls if r.number == "R-7"] == [("1003", 99)]

    page.earlier.setCurrentIndex(page.earlier.findData("SIMSORT1"))
    page.demo.click()
    settle(window, qtbot)
    assert {each.roll.name for each in page.rolls.rows} <= set(map(str, range(1037, 1073)))
    assert any(group.shipped_count for group in page.groups.rows)

    monkeypatch.setattr(ASK, lambda *told: True)
    page.stored.entered_row.emit()
    settle(window, qtbot)
    assert page.sheet == first and [each.id for each in page.stored.rows] == ["SIMSORT2", first.id]
    page.in_taper_order.click()
    assert [each.place for each in page.rolls.rows] == list(range(1, count + 1))

    page.earlier.setCurrentIndex(0)
    page.use_file(one_roll(tmp_path))
    settle(window, qtbot)
    assert len(page.rolls.rows) == 1 and "Read as fractions" in page.banner.message.text()


@pytest.mark.parametrize("ending", ["closed", "replaced", "discarded"])
def test_an_unsaved_sort_outlives_the_window(window, qtbot, tmp_path, monkeypatch, ending):
    window.show_page(window.late_pages["Sorting"])
    window.late_pages["Sorting"].page.use_file(one_roll(tmp_path))
    settle(window, qtbot)
    if ending == "discarded":
        monkeypatch.setattr(ASK, lambda *told: not told[-1][""].setChecked(False))
        close_by_hand(window)
        qtbot.waitUntil(window.isHidden)
    elif ending == "replaced":
        window.replace_with(QWidget).close()
    else:
        window.close()
    stored = window.session.workspace.worksheets.search(ShadeSort)
    assert [each.title for each in stored] == ["rolls"] * (ending != "discarded")
