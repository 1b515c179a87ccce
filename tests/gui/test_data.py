import io

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication

from betahat.data.columns import LOG, NAME, SQUARE, ColumnList, Y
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


STAFF = "name,pay,age,site,secret\n" + "".join(
    f"P{k},{10 + k * k % 17},{k % 9 * 5},{['Oslo', 'Bern', 'Rome'][k % 7 % 3]},{7_000_000 + k}\n" for k in range(40)
)


@pytest.fixture
def staff(window, settle, tmp_path):
    """The tab, on pay ~ age."""
    (path := tmp_path / "staff.csv").write_text(STAFF)
    window.open_file(path)
    settle()
    window.findChild(DataPreview).accept()
    settle()
    window.tab.form.edit("formula", "pay ~ age")
    settle()
    return window.tab


def test_clicks_and_the_formula_follow_each_other_without_the_file(qtbot, staff, settle, tmp_path):
    (tmp_path / "staff.csv").unlink()
    columns, entry = staff.findChild(ColumnList), staff.form.fields["formula"].entry

    def click(row, column):
        place = columns.visualItemRect(columns.item(row, column)).center()
        qtbot.mouseClick(columns.viewport(), Qt.MouseButton.LeftButton, pos=place)
        return settle().setup["formula"]

    assert [click(3, NAME), click(1, LOG), click(2, SQUARE), click(2, NAME)] == [
        "pay ~ age + site",
        "log(pay) ~ age + site",
        "log(pay) ~ age + I(age^2) + site",
        entry.toPlainText(),
    ]
    assert entry.toPlainText() == "log(pay) ~ site"
    entry.setFocus()
    entry.selectAll()
    qtbot.keyClicks(entry, "AGE ~ pay*site")
    qtbot.keyClick(entry, Qt.Key.Key_Return)
    theirs = smf.ols("age ~ pay*site", pd.read_csv(io.StringIO(STAFF))).fit()
    assert settle().results["data.slope.estimate"]["value"] == pytest.approx(theirs.params["pay"])
    ticks = [columns.item(row, column).checkState() == Qt.CheckState.Checked for row, column in ((1, NAME), (2, Y))]
    assert (ticks, columns.item(3, Y).text()) == ([True, True], "base: Bern ▾")


def test_a_refused_formula_waits_for_the_filter_that_mends_it(staff, settle):
    staff.form.edit("formula", "pay ~ log(age)")
    assert settle().setup["formula"] == "pay ~ age"
    assert "rows 2, 11, 20" in staff.form.errors["formula"].text()
    staff.form.edit("where", "age > 0")
    assert (settle().setup["formula"], staff.form.errors["formula"].isHidden()) == ("pay ~ log(age)", True)


def test_a_refused_method_and_a_formula_wait_for_each_other(staff, settle):
    staff.form.edit("method", "logit")
    assert (settle().setup["method"], "0 or 1" in staff.form.errors["method"].text()) == ("ols", True)
    staff.form.edit("formula", "I(sin(9*pay) > 0) ~ age")
    assert (settle().setup["method"], staff.form.errors["method"].isHidden()) == ("logit", True)
    staff.form.edit("formula", "abs(pay) ~ age + site")
    assert settle().setup["formula"] == "I(sin(9*pay) > 0) ~ age"
    staff.form.edit("method", "poisson")
    assert (settle().setup["formula"], settle().setup["method"]) == ("abs(pay) ~ age + site", "poisson")


def test_pins_set_models_side_by_side_and_a_lecture_holds_only_their_columns(window, staff, settle, tmp_path):
    staff.teaching.add_pin()
    staff.form.edit("formula", "pay ~ age + site")
    outcome = settle()
    models, tests = outcome.report.tables[:2]
    assert (models.header, tests.rows[0][:2]) == (("Models", "(1)", "(2)"), ("(2) against (1)", "2, 36"))
    scene = Scene.record("", outcome.setup, 10, staff.player.staging)
    write_lecture(Lecture("", (scene,)), path := tmp_path / "l.json")
    assert read_lecture(path).scenes == (scene,)
    assert [word in path.read_text("utf-8") for word in ("Oslo", "secret", "P39")] == [True, False, False]
    window.truth.use(own_residuals=False)
    assert "fit = ols(pay ~ age + siteOslo + siteRome)" in settle().setup["model"]


def test_the_model_comes_back_although_the_settings_name_no_column_or_level(
    qtbot, window, staff, settle, open_window, private_home
):
    staff.form.edit("formula", 'log(pay) ~ age + relevel(site, ref = "Rome")')
    staff.form.edit("where", 'name != "p39"')
    before = settle().results["data.slope.estimate"]["value"]
    window.close()
    left = "".join(path.read_text().lower() for path in private_home.iterdir())
    assert [word in left for word in ("staff.csv", "pay", "rome", "p39")] == [True, False, False, False]
    player = open_window().tab.player
    qtbot.waitUntil(lambda: player.outcome.setup["where"] == 'name != "P39"')
    assert player.outcome.results["data.slope.estimate"]["value"] == before
