import pandas as pd
import pytest

import simcore
from betahat.sweep_dialog import SweepDialog
from simcore.figure.marks import Points


def test_a_sweep_fills_in_is_kept_in_a_folder_and_is_resumed_from_it(qtbot, window, tmp_path):
    def finished(dialog):
        qtbot.waitUntil(lambda: dialog.jobs.idle and dialog.points and bool(dialog.canvas.panels), timeout=60_000)
        qtbot.wait(150)
        return next(mark for mark in dialog.canvas.panels[0].marks if isinstance(mark, Points))

    window.open_tab("intervals").player.change({"quantile": "normal", "m": 300})
    (dialog := SweepDialog(window, window.tab.player.setup)).show()
    points = finished(dialog)
    assert points.x.tolist() == [5, 10, 20, 50, 100, 200]
    assert (
        points.y[0] == simcore.run("intervals", quantile="normal", m=300, n=5).results["fixed.slope.coverage"]["value"]
    )
    dialog.use_folder(tmp_path)
    finished(dialog)
    table = pd.read_csv(tmp_path / "sweep-intervals" / "results.csv")
    assert table.value[table.result == "fixed.slope.coverage"].tolist() == pytest.approx(points.y.tolist())
    dialog.varied[0][1].setText("5, two")
    dialog.toggle()
    finished(dialog)
    assert "n must be a number" in dialog.status.text()

    other = SweepDialog(window, window.open_tab("clt").player.setup)
    other.use_folder(tmp_path / "sweep-intervals")
    assert finished(other).y.tolist() == points.y.tolist()
