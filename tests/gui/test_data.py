import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication

from betahat.data.preview import DataPreview
from simcore.files.lectures import read_lecture, write_lecture
from simcore.teaching.lecture import Lecture, Scene

TABLE = "A title\n\nid;=cmd <b>x</b>;$y$\n1;1,5;2\n2;2,5;4,5\n3;-9999;5\n4;4;NA\n5;5;9\n6;7;13,5\n"


def test_a_file_is_previewed_asked_about_fitted_resampled_and_used_as_the_truth(window, settle, tmp_path):
    (path := tmp_path / "mine.csv").write_text(TABLE)
    window.open_file(path)
    settle()
    preview = window.findChild(DataPreview)
    assert (preview.part.currentText(), preview.header_row.value(), preview.y_box.currentText()) == (
        "semicolon",
        3,
        "$y$",
    )
    assert "-9999 (row 6)" in preview.status.text()
    assert not preview.fit_button.isEnabled()
    preview.answers.itemAt(0).widget().click()
    settle()
    assert "2 dropped for a missing value: rows 6, 7" in preview.status.text()
    preview.fit_button.click()
    slope = np.polyfit([1.5, 2.5, 5, 7], [2, 4.5, 9, 13.5], 1)[0]
    assert settle().results["data.slope.estimate"]["value"] == pytest.approx(slope)
    assert window.tab.stage.canvas.panels[0].x.label == "=cmd <b>x</b>"

    window.open_tab("resample").player.step(10)
    assert settle().setup["data"].title == "mine.csv"
    window.open_tab("variance")
    window.open_tab("data")
    window.truth.use(own_residuals=True)
    assert settle().setup.experiment.name == "sampling"
    scenes = []
    for name in ("variance", "intervals", "resample"):
        setup = window.open_tab(name).player.setup
        assert name == "resample" or (setup["beta1"], setup["n"]) == (pytest.approx(slope), 4)
        scenes.append(Scene.record(name, setup, 10, window.tab.player.staging))
    path.unlink()
    write_lecture(Lecture("", tuple(scenes)), tmp_path / "l.json")
    assert read_lecture(tmp_path / "l.json").scenes == tuple(scenes)
    assert (tmp_path / "l.json").read_text("utf-8").count('"law":"observed"') == 1


def test_pasted_cells_and_a_changed_header_row(qtbot, window, settle):
    QGuiApplication.clipboard().setText("2019\t2020\n1\t2\n2\t5\n3\t5\n")
    qtbot.keyClick(window.tab.stage, Qt.Key.Key_V, Qt.KeyboardModifier.ControlModifier)
    settle()
    preview = window.findChild(DataPreview)
    assert preview.status.text().startswith("3 rows")
    preview.header_row.setValue(0)
    settle()
    assert preview.status.text().startswith("4 rows")
    preview.header_row.setValue(1)
    settle()
    preview.accept()
    assert settle().setup["data"].names == ("2020", "2019")
    window.tab.form.edit("degree", 3)
    assert "at least 4 complete rows" in window.tab.form.errors["degree"].text()
