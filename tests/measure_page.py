"""Drive the Measure page as an operator does."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QApplication, QInputDialog, QPushButton

from mis_app.gui.reason_dialog import ReasonDialog

WAIT_MS = 60_000
LEFT = Qt.MouseButton.LeftButton


def press_space_and_wait(window, qtbot):
    qtbot.waitUntil(window.isActiveWindow)
    with qtbot.waitSignal(window.measure.controller.saved, timeout=WAIT_MS) as saved:
        qtbot.keyClick(window.measure, Qt.Key.Key_Space)
    return saved.args[0]


def shown(window, heading):
    model = window.measure.table.model()
    headings = [model.headerData(c, Qt.Orientation.Horizontal) for c in range(model.columnCount())]
    return [model.index(row, headings.index(heading)).data() for row in range(model.rowCount())]


def choose(box, text):
    box.setCurrentText(text)
    box.activated.emit(box.currentIndex())
    box.textActivated.emit(text)


def settle(window, qtbot):
    qtbot.waitUntil(lambda: not any(w.busy for w in window.session.workers), timeout=WAIT_MS)


def close_by_hand(window):
    """As its frame's button does. Qt tells that from a call of `close`."""
    QApplication.sendEvent(window.windowHandle(), QCloseEvent())


def type_text(qtbot, text):
    """Into whatever has the focus, key by key, as a barcode reader does."""
    for character in text:
        key = Qt.Key.Key_Return if character == "\n" else character
        qtbot.keyClick(QApplication.focusWidget(), key)


def answer(window, text):
    (dialog,) = [each for each in window.findChildren(QInputDialog) if each.isVisible()]
    dialog.setTextValue(text)
    dialog.accept()
    window.activateWindow()


def trigger(menu, start):
    menu.aboutToShow.emit()
    (action,) = [each for each in menu.actions() if each.text().startswith(start)]
    assert action.isEnabled()
    action.trigger()
    return action


def set_tolerance(window, qtbot, **values):
    """As typed into Tolerance…, such as `limit=2`."""
    dialog = window.measure.job_bar.ask_for_tolerance()
    for name, value in values.items():
        field = getattr(dialog, name)
        field.setCurrentText(value) if isinstance(value, str) else field.setValue(value)
    dialog.accept()
    window.activateWindow()
    settle(window, qtbot)


def give_reason(window, qtbot, by, reason):
    settle(window, qtbot)
    (dialog,) = [each for each in window.findChildren(ReasonDialog) if each.isVisible()]
    dialog.by.setText(by)
    assert not dialog.go.isEnabled()
    dialog.reason.setText(reason)
    dialog.go.click()
    window.activateWindow()
    settle(window, qtbot)


def press(window, qtbot, text):
    """A button of the banner."""
    buttons = window.measure.banner.findChildren(QPushButton)
    next(each for each in buttons if each.text() == text and not each.isHidden()).click()
    settle(window, qtbot)


def use(window, qtbot, standard):
    window.session.standard_chosen.emit(standard)
    settle(window, qtbot)
