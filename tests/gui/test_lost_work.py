"""No order of commands, no other window and no long job loses a scene or leaves data behind."""

import json
import sys
import threading
import time
import weakref
from dataclasses import replace

import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QMessageBox

from betahat.app import prepare
from betahat.data.preview import DataPreview
from betahat.export import exporter
from betahat.lecture import document
from betahat.lecture.scene_dialog import SceneDialog
from betahat.running import worker
from betahat.running.progress import JobRow
from simcore.disk.atomic import writing
from simcore.engine.cancellation import Cancelled, report_progress, unless
from simcore.experiments import find
from simcore.files import lectures
from simcore.files.lectures import read_lecture, write_lecture
from simcore.teaching.lecture import Lecture, Scene
from simcore.teaching.staging import Pin, Staging

Button = QMessageBox.StandardButton
PRIVATE = "age,salary\n31,54321.25\n45,65432.5\n52,76543.75\n38,61234.125\n"


def scene(title):
    return Scene.record(title, find("sampling").setup(), 10, Staging())


def add(window, title):
    window.document.edit(window.document.lecture.spliced(999, 999, scene(title)))


def titles(lecture):
    return [one.title for one in lecture.scenes]


@pytest.fixture
def saved(tmp_path):
    write_lecture(Lecture("Week 1", (scene("a"), scene("b"))), path := tmp_path / "week1.json")
    return path


@pytest.fixture
def save_as(monkeypatch):
    return lambda path: monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *args: (str(path), ""))


@pytest.fixture
def long_export(window, tmp_path):
    """It writes until it is cancelled."""
    started = threading.Event()

    def endless(path):
        with writing(path):
            while not started.set():
                report_progress(0.4)
                threading.Event().wait(0.01)

    window.exporter.write(path := tmp_path / "endless.pdf", endless)
    started.wait()
    return path


def test_saves_do_not_wait_for_an_export_and_each_goes_to_its_own_file(window, saved, long_export, save_as, tmp_path):
    window.document.open(saved)
    add(window, "c")
    window.document.save()
    window.document.new()
    add(window, "new")
    save_as(tmp_path / "week2.json")
    window.document.save()
    assert [titles(read_lecture(path)) for path in (saved, tmp_path / "week2.json")] == [["a", "b", "c"], ["new"]]


def test_the_crash_copy_does_not_wait_for_an_export(qtbot, window, long_export, private_home):
    add(window, "precious")
    qtbot.waitUntil(lambda: any(private_home.glob("unsaved-*.json")), timeout=20_000)


def test_a_long_export_shows_its_progress_and_is_cancelled_without_a_trace(qtbot, window, settle, long_export):
    qtbot.waitUntil(window.job_list.isVisible, timeout=20_000)
    (shown,) = window.job_list.rows.values()
    assert (shown.job.title, shown.bar.value()) == ("Writing endless.pdf", 40)
    shown.cancel.click()
    settle()
    assert ("Cancelled" in window.toast.text.text(), list(long_export.parent.glob("*.p*"))) == (True, [])


def test_quitting_need_not_wait_for_an_export(window, long_export, monkeypatch):
    monkeypatch.setattr(exporter, "choose", lambda *args: exporter.STAY)
    assert not window.close()
    monkeypatch.setattr(exporter, "choose", lambda *args: exporter.QUIT_NOW)
    assert window.close()
    assert list(long_export.parent.glob("*.p*")) == []


def test_a_slow_save_can_be_cancelled_and_then_nothing_is_discarded(window, saved, monkeypatch):
    def endless(lecture):
        while True:
            report_progress(0.5)
            yield b""

    def cancel():
        if dialog := QApplication.activeModalWidget():
            dialog.findChild(JobRow).cancel.click()

    window.document.open(saved)
    add(window, "c")
    monkeypatch.setattr(lectures, "_pieces", endless)
    monkeypatch.setattr(document, "ask", lambda *args: Button.Save)
    (timer := QTimer(interval=20)).timeout.connect(cancel)
    timer.start()
    window.document.new()
    timer.stop()
    monkeypatch.undo()
    assert (titles(window.document.lecture), titles(read_lecture(saved))) == (["a", "b", "c"], ["a", "b"])


def test_reopening_the_open_lecture_and_saving_shows_what_was_saved(window, saved, monkeypatch):
    window.document.open(saved)
    add(window, "c")
    monkeypatch.setattr(document, "ask", lambda *args: Button.Save)
    window.document.open(saved)
    assert titles(window.document.lecture) == titles(read_lecture(saved)) == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("answer", "last_scenes"),
    [
        (document.KEEP_BOTH, ["second", "first"]),
        (document.REPLACE, ["second"]),
        (document.CANCEL, ["first"]),
    ],
)
def test_two_windows_on_one_file(open_window, saved, monkeypatch, answer, last_scenes):
    windows = {"first": open_window(), "second": open_window()}
    monkeypatch.setattr(document, "choose", lambda *args: answer)
    for title, one in windows.items():
        one.document.open(saved)
        add(one, title)
    assert [one.document.save() for one in windows.values()] == [True, answer != document.CANCEL]
    assert [titles(read_lecture(path))[-1] for path in sorted(saved.parent.glob("week1*.json"))] == last_scenes


def test_a_lecture_past_the_limit_says_so_and_still_survives_a_crash(window, settle, open_window, monkeypatch):
    monkeypatch.setattr(lectures, "MAX_BYTES", 300)
    add(window, "large")
    settle()
    assert "cannot be saved" in window.toast.text.text()
    window.close_without_asking()
    assert titles(open_window().document.lecture) == ["large"]


def test_a_recovered_lecture_goes_back_to_its_own_file_and_others_are_announced(open_window, saved):
    windows = [open_window(), open_window()]
    for one in windows:
        one.document.open(saved)
        add(one, "c")
    for one in windows:
        one.close_without_asking()
    again = open_window()
    assert ("week1.json" in again.toast.text.text(), "Another" in again.toast.text.text()) == (True, True)
    again.document.save()
    assert (titles(read_lecture(saved)), read_lecture(saved).unknown) == (["a", "b", "c"], {})


def test_enter_alone_replaces_no_file(window, saved):
    QTimer.singleShot(0, lambda: QTest.keyClick(QApplication.activeModalWidget(), Qt.Key.Key_Return))
    assert not window.dialogs.may_replace(saved)


def test_a_crash_copy_that_fails_says_so(window, settle, private_home):
    private_home.write_text("a file, where the folder should be")
    add(window, "a")
    settle()
    assert "would not survive a crash" in window.toast.text.text()


@pytest.mark.parametrize("lock", ["", "4242\nbetahat\nanother-computer\n0123456789abcdef\nits-boot\n"])
def test_a_lock_that_nobody_holds_does_not_block_recovery(open_window, private_home, lock):
    private_home.mkdir()
    write_lecture(Lecture("", (scene("precious"),)), private_home / "unsaved-0123abcd.json")
    (private_home / "unsaved-0123abcd.lock").write_text(lock)
    assert titles(open_window().document.lecture) == ["precious"]


def test_updating_a_scene_keeps_the_keys_that_we_do_not_know(window, settle, saved):
    write_lecture(Lecture("", (replace(scene("a"), unknown={"notes": "slowly"}),)), saved)
    window.document.open(saved)
    window.tab.form.edit("n", 33)
    settle()
    window.lecture_panel.update_scene()
    window.document.save()
    (fields,) = json.loads(saved.read_bytes())["scenes"]
    assert (fields["settings"]["n"], fields["notes"]) == (33, "slowly")


def test_a_heavy_pin_shows_its_progress_and_can_be_cancelled(qtbot, window, settle):
    setup = find("sampling").setup()
    window.lecture_panel.show_scene(
        Scene("", setup, 10, Staging((Pin(setup.changed({"n": 20_000, "m": 10**7}), 10**7),)))
    )
    qtbot.waitUntil(lambda: any("pinned" in job.title and job.share for job in window.job_list.rows), timeout=20_000)
    next(shown for job, shown in window.job_list.rows.items() if "pinned" in job.title).cancel.click()
    assert (settle().m, window.tab.player.staging.pins) == (10, ())


def test_all_tabs_and_pins_share_one_budget(open_window, qtbot, monkeypatch):
    monkeypatch.setattr(worker, "BUDGET", 8_000_000)
    window = open_window()
    for name in ("sampling", "intervals"):
        player = window.open_tab(name).player
        player.load(player.setup.changed({"m": 300_000, "n": 5}), m=300_000)
        player.stage(pins=tuple(Pin(player.setup.changed({"sigma": sigma}), 300_000) for sigma in (2, 4, 5)))
        qtbot.waitUntil(lambda: not window.tab.player.busy, timeout=60_000)
        assert (player.m, 4_000_000 < window.worker.budget.used <= 8_000_000) == (300_000, True)


@pytest.fixture
def private_data(window, settle, tmp_path):
    (path := tmp_path / "staff.csv").write_text(PRIVATE)
    window.open_file(path)
    settle()
    window.findChild(DataPreview).accept()
    settle()
    return path


def test_only_the_path_of_the_data_is_remembered(qtbot, window, settle, private_data, open_window, private_home):
    window.truth.use(own_residuals=True)
    settle()
    window.open_tab("resample").form.edit("level", 0.8)
    window.close()
    left = "".join(path.read_text() for path in private_home.iterdir())
    assert [word in left for word in ("staff.csv", "54321", "salary", "observed", "beta0")] == [True, *[False] * 4]
    again = open_window()
    qtbot.waitUntil(lambda: again.tab.player.setup["data"].title == "staff.csv")
    assert (again.tab.player.setup["data"].y[0], again.tab.player.setup["level"]) == (54321.25, 0.8)
    again.close()
    private_data.unlink()
    later = open_window()
    qtbot.waitUntil(lambda: "are not loaded" in later.toast.text.text())


def test_settings_that_hold_data_open_whole_and_are_then_cleaned(open_window, private_home):
    data = {"title": "staff.csv", "note": "", "columns": {"salary": [54321.25, 3.0, 9.0], "age": [1.0, 2.0, 4.0]}}
    old = {"format": "betahat-settings", "version": 1, "width": 900, "height": 600, "maximized": False, "tab": "data"}
    experiments = {"data": {"data": data}, "resample": {"data": data, "bins": 20}}
    private_home.mkdir()
    (path := private_home / "settings.json").write_text(
        json.dumps(old | {"dark": False, "zoom": 1, "experiments": experiments})
    )
    window = open_window()
    assert (window.tab.player.setup["data"].y[0], "no longer keeps" in window.toast.text.text()) == (54321.25, True)
    window.close()
    assert json.loads(path.read_text())["experiments"] == {"data": {}, "resample": {"bins": 20}}


def test_saving_says_when_the_file_holds_data(window, settle, private_data, save_as, tmp_path):
    save_as(tmp_path / "l.json")
    add(window, "simulated")
    window.document.save()
    assert "your data" not in window.toast.text.text()
    window.document.edit(Lecture("", (Scene.record("", window.tab.player.setup, 1, Staging()),)))
    window.document.save()
    assert "It holds your data: staff.csv (4 rows of salary, age)." in window.toast.text.text()
    assert str(tmp_path) not in (tmp_path / "l.json").read_text()


def test_the_preview_takes_another_encoding(window, settle, tmp_path):
    (path := tmp_path / "t.csv").write_bytes(PRIVATE.replace("salary", "оклад").encode("cp1251"))
    window.open_file(path)
    settle()
    box = (preview := window.findChild(DataPreview)).encoding
    box.setCurrentIndex(box.findData("cp1251"))
    box.activated.emit(box.currentIndex())
    settle()
    assert preview.reading.data.names == ("оклад", "age")


@pytest.mark.parametrize(("answers", "kept"), [(["Go on", "Keep"], ["Mind the clock"]), (["Discard"], [])])
def test_esc_asks_before_the_words_of_a_scene_are_lost(window, reply, answers, kept):
    def type_and_leave():
        dialog = window.findChild(SceneDialog)
        dialog.notes.setPlainText("Mind the clock")
        while dialog.isVisible():
            QTest.keyClick(dialog, Qt.Key.Key_Escape)

    asked = reply(*answers)
    QTimer.singleShot(0, type_and_leave)
    window.lecture_panel.add()
    assert ([one.notes for one in window.document.lecture.scenes], len(asked)) == (kept, len(answers))


def test_cancelling_reaches_the_scenes_of_a_lecture_that_is_opening(saved, monkeypatch):
    read, real = [], lectures._Reader.scene
    monkeypatch.setattr(lectures._Reader, "scene", lambda *args: read.append(1) or real(*args))
    for count in (1, 2):
        read.clear()
        with pytest.raises(Cancelled):
            unless(lambda count=count: len(read) >= count, lambda: read_lecture(saved))
        assert len(read) == count


def test_real_rows_reach_students_only_after_a_yes(window, settle, private_data, save_as, reply, tmp_path):
    window.document.edit(Lecture("Pay", (Scene.record("Pay", window.tab.player.setup, 2, Staging()),)))
    exports = window.lecture_exports
    for export, name in ((exports.students_copy, "copy.json"), (exports.handout, "sheet.pdf")):
        save_as(tmp_path / name)
        for text in ("No", "Yes"):
            asked = reply(text)
            export()
            settle()
            assert ((tmp_path / name).exists(), "4 rows of salary, age" in asked[0]) == (text == "Yes", True)


def test_an_object_that_was_alive_at_an_import_is_freed_at_rest(qapp, monkeypatch):
    class Knot:
        pass

    collector, knot = prepare(), Knot()
    knot.self, alive = knot, weakref.ref(knot)
    monkeypatch.setitem(sys.modules, "imported_late", sys)
    collector._collect()
    del knot
    later = time.process_time() + 9
    monkeypatch.setattr("betahat.system.collector.process_time", lambda: later)
    for _ in range(12):
        collector._collect()
    assert alive() is None


@pytest.mark.parametrize(
    ("name", "spoiled"),
    [
        ("lab", {"model": "n = 9\nx = normal()\nf = ols(x ~ time)\nwatch v = var(r2(f))"}),
        ("variance", {"sigma": 1e-6, "beta0": 1e12}),
    ],
)
def test_a_scene_that_cannot_run_never_shows_the_run_before_it(window, settle, press, name, spoiled):
    good = find(name).setup()
    scenes = (
        Scene.record("good", good, 5, Staging()),
        replace(Scene.record("bad", good, 5, Staging()), setup=good.changed(spoiled, saved=True)),
    )
    window.document.edit(Lecture("Old", scenes))
    window.lecture_panel.show_scene(scenes[0])
    assert settle().m == 5
    window.lecture_panel.show_scene(scenes[1])
    assert settle() is None
    for key in (Qt.Key.Key_1, Qt.Key.Key_V, Qt.Key.Key_P, Qt.Key.Key_H, Qt.Key.Key_I, Qt.Key.Key_N):
        window.tab.take_keys()
        assert press(key) is None
    window.lecture_panel.show_scene(scenes[0])
    assert settle().setup == good
