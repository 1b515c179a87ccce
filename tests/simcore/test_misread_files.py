"""Files whose groups, types and odd rows must be read as they are. The fits in expected.json are R's."""

import datetime
import json
import subprocess
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
import xlwt

from simcore import InputError
from simcore.export.roster import read_roster
from simcore.tables import rows

FOLDER = Path(__file__).parents[1] / "data" / "misread"
CASES = json.loads((FOLDER / "expected.json").read_text("utf-8"))
NO_R = pytest.mark.needs("R")
# What the message must offer, and the arguments that take it up
ANSWERS = {
    "baths.csv": ("factor()", ["--formula", "price ~ factor(baths)"]),
    "namibia.csv": ("--missing unit=none", ["--missing", "unit=none"]),
    "labelled_codes.dta": ("--missing age=97", ["--missing", "age=97", "--missing", "age=98"]),
}
Y = [3.1, 1.2, 4.5, 1.9, 5.5, 9.7, 2.2, 6.1]


@pytest.fixture
def fit(cli):
    def one(path, formula, *more):
        code, found, message = cli("fit", path, "--formula", formula, *more, "--json")
        return message if code else json.loads(found)

    return one


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_the_fit_is_r_s(fit, case):
    path, (_, *args) = FOLDER / case["file"], case["args"]
    if path.name == "empty_cell.csv":
        assert "No row has diet “hay” together with breed “jersey”" in fit(path, *args)
        return
    if path.name in ANSWERS:
        offer, answer = ANSWERS[path.name]
        assert offer in fit(path, *args)
        args = answer[1:] if answer[0] == "--formula" else [*args, *answer]
    found, units = fit(path, *args), [1, 24] if path.name == "duration.ods" else 1  # R counted that one in days
    assert found["n_used"] == case["n_used"]
    for key in ("coef", "se"):
        assert np.multiply(found[key], units) == pytest.approx(case[key], rel=1e-7)
    assert any("counts hours" in note for note in found["notes"]) == (path.name in ("duration.ods", "long_hours.sav"))


@pytest.mark.parametrize("case", json.loads((FOLDER / "rosters.json").read_text("utf-8")), ids=lambda c: c["file"])
def test_a_roster_gives_its_students_and_no_header(case):
    assert read_roster(FOLDER / case["file"]) == case["ids"]


@pytest.mark.parametrize("text", ["Correo\na@x.edu\nb@x.edu", "Login-Kennung\nada\nbo", "Élèves\nAda Li\nBo Ng"])
def test_a_first_line_that_is_unlike_the_ids_is_asked_about(tmp_path, text):
    (path := tmp_path / "class.txt").write_text(text, "utf-8")
    with pytest.raises(InputError, match="--id-column"):
        read_roster(path)
    assert read_roster(path, text.split()[0]) == text.splitlines()[1:]


def test_groups_that_are_one_number_are_not_merged_where_the_column_is_a_number_too(fit):
    options = ("y ~ x", "--absorb", "unit", "--where")
    assert "“1.1” and “1.10”" in fit(FOLDER / "dotted_ids.csv", *options, "unit > 0")
    assert fit(FOLDER / "dotted_ids.csv", *options, 'unit != "1.10"')["n_used"] == 42


@pytest.mark.parametrize(
    "table",
    [
        {"x": range(1993, 2001), "y": [7001.5, 7004.2, 7006.1, 7009.9, 7012.4, 7016.0, 7018.3, 7021.7]},
        {"x": [1, 2, 3, 4, 5, 9], "y": ["TRUE", "FALSE", "TRUE", "TRUE", "FALSE", "FALSE"]},
        {"x": [-1, 1, -1, 1, 0], "y": [-2, 2, -3, 3, 0]},
    ],
    ids=["sea level", "one column", "centred"],
)
def test_a_plain_table_has_no_subtotals(fit, tmp_path, table):
    pd.DataFrame(table).to_csv(tmp_path / "t.csv", index=False)
    assert fit(tmp_path / "t.csv", "y ~ x")["n_used"] == len(table["y"])


@pytest.mark.parametrize("ending", [".xlsx", ".xls"])
def test_a_merged_label_holds_for_all_its_rows(fit, tmp_path, ending):
    cells = {(1, 2): "g", (1, 3): "y", (2, 2): "clay", (6, 2): "loam"} | {(2 + i, 3): y for i, y in enumerate(Y)}
    book = openpyxl.Workbook() if ending == ".xlsx" else xlwt.Workbook()
    sheet = book.active if ending == ".xlsx" else book.add_sheet("s", cell_overwrite_ok=True)
    for top in (2, 6):
        sheet.merge_cells(f"C{top + 1}:C{top + 4}") if ending == ".xlsx" else sheet.merge(top, top + 3, 2, 2)
    for (row, column), value in cells.items():
        sheet.cell(row + 1, column + 1, value) if ending == ".xlsx" else sheet.write(row, column, value)
    book.save(tmp_path / f"t{ending}")
    assert fit(tmp_path / f"t{ending}", "y ~ g")["coef"] == pytest.approx(
        [np.mean(Y[:4]), np.mean(Y[4:]) - np.mean(Y[:4])]
    )


def test_a_workbook_s_durations_count_hours(fit, tmp_path):
    book, hours = openpyxl.Workbook(), [5, 45, 23.5, 100, 0.25, 24, 7, 30]
    for row in [("x", "y"), *((datetime.timedelta(hours=x), y) for x, y in zip(hours, Y, strict=True))]:
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    assert fit(tmp_path / "t.xlsx", "y ~ x")["coef"] == pytest.approx(np.polyfit(hours, Y, 1)[::-1])


@pytest.mark.parametrize("write", [pyreadstat.write_dta, pyreadstat.write_sav])
def test_stored_dates_count_days_since_1970(fit, tmp_path, write):
    days = np.array([3, 40, 900, 901, 5000, 12_000, 18_000, 19_000])
    moments = [datetime.datetime(1970, 1, 1, 12) + datetime.timedelta(days=int(day)) for day in days]
    write(pd.DataFrame({"day": [one.date() for one in moments], "moment": moments, "y": Y}), str(tmp_path / "t"))
    for name, x in (("day", days), ("moment", days + 0.5)):
        assert fit(tmp_path / "t", f"y ~ {name}")["coef"] == pytest.approx(np.polyfit(x, Y, 1)[::-1])


def test_an_old_stata_file_in_latin_1_is_still_read(fit, tmp_path):
    pd.DataFrame({"town": ["Bern", "Zürich"] * 4, "y": Y}).to_stata(tmp_path / "t.dta", version=117, write_index=False)
    assert fit(tmp_path / "t.dta", "y ~ town")["terms"][1] == "townZürich"


@pytest.mark.parametrize(("labels", "asks"), [({1: "low", 7: "high"}, False), ({7: "Refused"}, True)])
def test_the_ends_of_a_scale_are_values_and_a_refusal_is_asked_about(fit, tmp_path, labels, asks):
    table = pd.DataFrame({"x": [1, 3, 4, 5, 7, 3, 4, 5], "y": Y})
    pyreadstat.write_sav(table, str(tmp_path / "t.sav"), variable_value_labels={"x": labels})
    assert ("--missing x=7" in fit(tmp_path / "t.sav", "y ~ x")) == asks


@NO_R
def test_a_workspace_with_models_in_it_and_as_numeric_are_as_in_r(fit, tmp_path):
    formulas = ["as.numeric(factor(year))", "as.numeric(f)", "as.numeric(factor(f))", "as.numeric(text)"]
    formulas += ['as.numeric(relevel(factor(year), ref = "2010"))']
    (tmp_path / "make.R").write_text(
        f"""d <- data.frame(y = c{(*Y,)}, year = rep(c(2000, 2001, 2010, 2020), 2), text = c("12", "3", "40", "7"))
        d$f <- factor(rep(c("a", "c", "d", "d"), 2), levels = c("d", "b", "c", "a"))
        m <- glm(y ~ year, data = d); l <- lm(y ~ year, d); s <- function(x) sd(x); b <- base::mean; e <- new.env()
        save.image("all.RData"); bytes <- as.raw(1:3); save(bytes, d, file = "raw.RData")
        cat({", ".join(f"format(coef(lm(y ~ {one}, d))[[2]], digits = 15)" for one in formulas)})"""
    )
    theirs = subprocess.run(["Rscript", "make.R"], cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    ours = [fit(tmp_path / "all.RData", f"y ~ {one}")["coef"][1] for one in formulas]
    assert ours == pytest.approx(list(map(float, theirs.split())))
    assert "saveRDS" in fit(tmp_path / "raw.RData", "y ~ year")


def test_one_row_too_many_is_refused_by_name_before_the_rows_are_sorted(fit, tmp_path, monkeypatch):
    monkeypatch.setattr(rows, "MAX_ROWS", 8)
    text = "A title\n\nx,y\n" + "".join(f"{x},{y}\n\n" for x, y in enumerate(Y))
    (tmp_path / "long.csv").write_text(text)
    assert fit(tmp_path / "long.csv", "y ~ x")["n_used"] == 8
    (tmp_path / "long.csv").write_text(text + "9,1")
    monkeypatch.setattr(rows._Sorter, "take_all", None)
    assert "long.csv has more than the limit of 8 rows" in fit(tmp_path / "long.csv", "y ~ x")


@pytest.mark.parametrize(("where", "rows"), [('id == "01"', 4), ('id != "1.10"', 12), ("id == 1", 8)])
def test_a_code_in_quotes_is_compared_as_it_is_written(fit, tmp_path, where, rows):
    ids = ["01", "1", "1.1", "1.10"] * 4
    pd.DataFrame({"y": Y + Y[::-1], "x": range(16), "id": ids}).to_csv(tmp_path / "d.csv", index=False)
    assert fit(tmp_path / "d.csv", "y ~ x", "--where", where)["n_used"] == rows
