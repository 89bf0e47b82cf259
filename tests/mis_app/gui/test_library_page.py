import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog, QLineEdit

from benchmarks._results import made_up_result, made_up_standards
from calibration.colorimetry import Formula, Viewing
from mis_app.formats.spectra import read_spectra, write_spectra
from mis_app.gui.application import start_application
from mis_app.gui.library import ToleranceDialog, ask_for_report, ask_to_export, lot_actions
from mis_app.gui.library.page import LibraryPage
from mis_app.gui.session import Session
from mis_app.library.audit import search_audit
from mis_app.records.tolerance import Tolerance
from mis_app.wizard.installation import Installation


@pytest.fixture
def session(station, qtbot):
    start_application()
    opened = Session()
    opened.station, opened.workspace = station, station.workspace
    problems = []
    for worker in opened.workers:
        worker.failed.connect(problems.append)
    yield opened
    opened.close()
    assert not problems


@pytest.fixture
def settle(session, qtbot):
    return lambda: qtbot.waitUntil(lambda: not any(w.busy for w in session.workers), timeout=60_000)


@pytest.fixture
def page(session, qtbot, settle):
    shown = LibraryPage(session)
    qtbot.addWidget(shown)
    shown.resize(1366, 700)
    shown.show()
    settle()
    return shown


def test_preview_import_search_and_choose(page, session, settle, qtbot, tmp_path):
    assert "empty" in page.standards.table.empty_text
    spectra = made_up_standards(30)
    write_spectra(tmp_path / "a.qtx", spectra)
    page.import_files([tmp_path / "a.qtx"])
    qtbot.keyClicks(page.importing.customer, "<b>x</b>")
    settle()
    assert len(page.importing.table.rows) == 30
    assert page.importing.table.model().index(0, 0).data(Qt.ItemDataRole.DecorationRole)
    assert session.workspace.standards.count() == 0
    page.importing.confirm.click()
    settle()
    assert page.standards.panel.name.text() == spectra.names[0]
    assert page.standards.panel.about.text().endswith("<b>x</b>")

    qtbot.keyClicks(page.standards.search, "ecru")
    settle()
    assert [row.name for row in page.standards.table.rows] == [f"Écru 0000{n}1" for n in "012"]
    with qtbot.waitSignal(session.standard_chosen) as chosen:
        qtbot.keyClick(page.standards.table, Qt.Key.Key_Return)
    assert chosen.args[0].name == "Écru 000001"
    page.standards.find_nearest("Écru 000011")
    settle()
    assert page.standards.table.rows[0].delta_e == pytest.approx(0, abs=1e-6)
    assert page.minimumSizeHint().width() <= 1366
    assert page.minimumSizeHint().height() <= 690


def test_pasted_cells_whose_scale_is_unclear(page, session, settle):
    rows = [["name", *range(400, 701, 10)], ["Black", *["1,8"] * 31]]
    QApplication.clipboard().setText("\n".join("\t".join(map(str, row)) for row in rows))
    page.paste()
    settle()
    assert "scale" in page.importing.banner.message.text()
    assert not page.importing.confirm.isEnabled()
    page.importing.scale.setCurrentText("Percent")
    page.importing.set_tolerance(Tolerance(limit=0.7))
    settle()
    assert "percent" in page.importing.notes.toPlainText()
    page.importing.confirm.click()
    settle()
    black = session.workspace.standards.find("black")
    assert (black.spectra.records[0].reflectance[0], black.tolerance.limit) == (0.018, 0.7)
    QApplication.clipboard().clear()


def test_the_preview_takes_an_encoding_and_marks_a_default_limit(page, settle, tmp_path):
    rows = [["name", *range(400, 701, 10)], ["남색", *[20] * 31]]
    text = "\n".join(",".join(map(str, row)) for row in rows)
    (tmp_path / "a.csv").write_bytes(text.encode("cp949"))
    page.import_files([tmp_path / "a.csv"])
    settle()
    assert "name the encoding" in page.importing.notes.toPlainText()
    page.importing.encoding.setCurrentText("Korean")
    settle()
    model = page.importing.table.model()
    assert [model.index(0, i).data() for i in (0, 6)] == ["남색", "CMC(2:1), 1 (default)"]


def test_lots_are_opened_decided_exported_and_reported(
    page, session, settle, qtbot, tmp_path, monkeypatch
):
    workspace, calibration = session.workspace, session.station.calibration()
    standard = workspace.standards.add("Navy", made_up_standards(1))
    records = {
        "standardisation_id": calibration.standardisation.id,
        "model_id": calibration.training.id,
    }
    for lot, factor in (("1", 1.0), ("2", 1.5)):
        result = made_up_result(standard.spectra, factor, lot=lot, standard_id=1, **records)
        workspace.measurements.add(result)
    session.library_changed.emit()
    settle()
    lots = page.standards.panel.lots
    assert [row.verdict for row in lots.table.rows] == ["fail", "pass"]
    with qtbot.waitSignal(session.open_requested) as opened:
        qtbot.keyClick(lots.table, Qt.Key.Key_Return)
    assert opened.args == ["SIM2"]

    def fill_in(dialog):
        dialog.findChildren(QLineEdit)[0].setText("A. N.")
        return 1

    monkeypatch.setattr(QDialog, "exec", fill_in)
    lot_actions.ask_to_decide(session, page, lots.ids(), accepted=False)
    settle()
    assert "Rejected by A. N." in lots.about.text()

    def save_as(dialog):
        dialog.selectFile(str(tmp_path / "sent"))
        return 1

    monkeypatch.setattr(QFileDialog, "exec", save_as)
    lots.table.selectAll()
    ask_to_export(session, page, lots.ids())
    ask_for_report(session, page, lots.ids())
    settle()
    assert read_spectra(tmp_path / "sent.qtx").names == ("Navy", "1", "2")
    assert (tmp_path / "sent.pdf").read_bytes().count(b"/Type /Page\n") == 3

    page.standards.panel.revise(standard, tolerance=Tolerance(limit=50))
    settle()
    assert page.standards.panel.standard.revision == 2
    assert [row.verdict for row in lots.table.rows] == ["fail", "pass"]


def test_the_tolerance_dialog_keeps_what_was_not_touched(qtbot, tmp_path):
    tolerance = Tolerance(
        formula=Formula("ciede2000", 2),
        limit=0.75,
        warn_fraction=0.655,
        viewings=(Viewing("LED-B3", 2), Viewing("Shop", 2, ((400.0, 1.0), (700.0, 2.0)))),
        metamerism_correction="multiplicative",
        strength_method="sum",
        box_widths=(0.3, 0.4, 0.6),
    )
    qtbot.addWidget(dialog := ToleranceDialog(tolerance))
    assert dialog.tolerance() == tolerance
    (lamp := tmp_path / "Office.csv").write_text("no numbers")
    dialog.load_lamp(dialog.lamps[2], lamp)
    assert "Office.csv" in dialog.banner.message.text()
    lamp.write_text("".join(f"{nm},{nm % 97}\n" for nm in range(380, 781, 5)))
    dialog.load_lamp(dialog.lamps[2], lamp)
    assert str(dialog.tolerance().viewings[2]) == "Office/2°"


def test_a_backup_holds_the_booth_file_in_use(page, session, settle, tmp_path):
    (booth := tmp_path / "own.toml").write_text("name = 'Own'")
    session.station.simulated = False
    session.open_installation = lambda: Installation(tmp_path / "installation", booth)
    said = []
    session.said.connect(said.append)
    page.back_up_to(tmp_path / "all.zip")
    settle()
    page.restore_to(tmp_path / "all.zip", tmp_path / "again")
    settle()
    assert "own.toml" in said[0] and "Use a restored workspace" in said[1]


def test_the_days_backup_goes_to_the_chosen_folder(page, session, settle, tmp_path):
    (share := tmp_path / "share").mkdir()
    page.back_up_daily_to(share)
    settle()
    (today,) = share.iterdir()
    today.unlink()
    page.back_up_daily()
    settle()
    assert today.exists()


def test_retiring_asks_why_and_the_audit_says_so(page, session, settle, monkeypatch):
    session.workspace.standards.add("Navy", made_up_standards(1))
    page.standards.refresh()
    settle()
    for agrees in (False, True):

        def answer(dialog, agrees=agrees):
            dialog.findChild(QLineEdit).setText("Season over")
            return agrees

        monkeypatch.setattr(QDialog, "exec", answer)
        page.standards.retire()
        settle()
        whys = [line.why for line in search_audit(session.workspace, "retired")]
        assert whys == ["Season over"] * agrees
