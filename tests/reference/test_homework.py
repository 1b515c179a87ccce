"""Homework: the key is what R finds in each student's file."""

import csv
import shutil
import subprocess

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from simcore.files.homework import file_name

NO_R = pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed (Debian: r-base-core)")
MARKING = """
for (path in commandArgs(TRUE)) {{
  d <- read.csv(path)
  fit <- lm({fit}, data = d)
  se <- sqrt(diag({covariance})); b <- coef(fit); df <- {df}
  rows <- cbind(b, se, 2 * pt(-abs(b / se), df), b - qt({upper}, df) * se, b + qt({upper}, df) * se)
  cat(sprintf("%.15g", t(rows[!grepl("factor", rownames(rows)), , drop = FALSE])), "\\n")
}}"""
PANEL = "groups = 12\nsize = 5\na = normal(0, 1) per group\nx = a + normal(0, 1)\ny = x + a + normal(0, 1)\n"
ROWS = "n = 80\nx = uniform(1, 3)\nz = normal(0, 1)\nu = normal(0, x)\ny = 1 + x + z + u\n"


@pytest.fixture
def homework(cli, tmp_path):
    def write(source="sampling", students=3, *more, out="out"):
        if "\n" in source:
            (tmp_path / "m.model").write_text(source, "utf-8")
            source = tmp_path / "m.model"
        if isinstance(students, str):
            (tmp_path / "roster.csv").write_text(students, "utf-8")
            students = tmp_path / "roster.csv"
        code, _, message = cli("homework", source, "--students", students, *more, "--out", tmp_path / out)
        return message if code == 2 else tmp_path / out

    return write


def files(folder):
    return {path.name: path.read_bytes() for path in (folder / "students").iterdir()}


def ids(folder):
    with (folder / "key.csv").open(encoding="utf-8-sig", newline="") as file:
        return [row[0] for row in csv.reader(file)][1:]


@NO_R
@pytest.mark.parametrize(
    ("source", "name", "columns", "in_r"),
    [
        ("sampling", "", "x y", {"fit": "y ~ x"}),
        ("intervals --set level=0.8", "", "x y", {"fit": "y ~ x", "upper": 0.9}),
        ("collinearity", "", "x y z", {"fit": "y ~ x + z"}),
        (ROWS + "f = ols(y ~ x + x^2)\nwatch x", "f", "x y", {"fit": "y ~ x + I(x^2)"}),
        (ROWS + "f = ols(y ~ x*z, weights = 1/x^2)\nwatch x", "f", "x y z", {"fit": "y ~ x*z, weights = 1/x^2"}),
        (ROWS + "f = ols(y ~ x, where = z > 0)\nwatch x", "f", "x y z", {"fit": "y ~ x, subset = z > 0"}),
        (ROWS + "keep y > 2\nf = ols(y ~ x)\nwatch x", "f", "x y", {"fit": "y ~ x"}),
        (
            ROWS + "f = ols(y ~ x, se = HC3)\nwatch x",
            "f",
            "x y",
            {"fit": "y ~ x", "covariance": 'sandwich::vcovHC(fit, "HC3")'},
        ),
        (
            PANEL + "f = ols(y ~ x, absorb = group)\nwatch x",
            "f",
            "group time x y",
            {"fit": "y ~ 0 + x + factor(group)"},
        ),
        (
            PANEL + "f = ols(y ~ x, se = cluster(group))\nwatch x",
            "f",
            "group time x y",
            {"fit": "y ~ x", "covariance": "sandwich::vcovCL(fit, d$group)", "df": 11},
        ),
    ],
    ids=lambda value: value["fit"] if isinstance(value, dict) else "",
)
def test_the_key_is_lm_on_each_file(homework, source, name, columns, in_r):
    source, *more = [source] if "\n" in source else source.split()
    key = pd.read_csv((folder := homework(source, 3, *more)) / "key.csv", index_col="student")
    paths = [folder / "students" / f"{student}.csv" for student in key.index]
    (marking := folder / "mark.R").write_text(
        MARKING.format(**{"covariance": "vcov(fit)", "df": "df.residual(fit)", "upper": 0.975} | in_r)
    )
    theirs = subprocess.run(["Rscript", marking, *paths], capture_output=True, text=True, check=True).stdout
    assert key.to_numpy() == pytest.approx(np.loadtxt(theirs.splitlines()), rel=1e-9, abs=1e-300)
    assert [column.split(".")[-1] for column in key.columns[:5]] == ["estimate", "se", "p", "ci_low", "ci_high"]
    assert all(column.startswith(name) for column in key.columns)
    assert sorted(pd.read_csv(paths[0]).columns) == columns.split()


def test_every_simulated_tab_gives_each_student_their_own_answer(homework, experiment):
    folder = homework(experiment.name)
    if experiment.name in ("data", "resample"):
        assert "simulated tab" in folder
    else:
        assert len(set(files(folder).values())) == 3
        assert len(pd.read_csv(folder / "key.csv", index_col="student").drop_duplicates()) == 3
        fits = {name.split(".")[0] for name in pd.read_csv(folder / "key.csv").columns[1:]} - {"watch"}
        assert all(f"\n{fit} = " in (folder / "settings.txt").read_text("utf-8") for fit in fits)


def test_a_student_s_data_depend_on_the_seed_and_their_id_alone(homework, tmp_path):
    first = files(homework("sampling", "id\nb2\nc3\n"))
    later = files(homework("sampling", "id\nc3\na1\nb2\n", "--m", 7))
    assert (later.items() > first.items(), len(set(later.values()))) == (True, 3)
    assert not set(files(homework("sampling", "id\nb2\n", "--seed", 2, out="other")).items()) & later.items()
    assert "not on this list" in homework("sampling", "id\nc3\n")
    assert files(tmp_path / "out") == later


def test_ids_stay_text_and_inside_the_folder(homework, tmp_path):
    given = ["007", "7", "1e3", "../../up", "..", "C:\\x", "NUL", "=1+1", "Zoë Ng", "a%2Fb", "a/b"]
    folder = homework("sampling", "\n".join(["id", *given]))
    assert ids(folder) == [f"'{one}" if one.startswith("=") else one for one in given]
    assert (len(set(files(folder).values())), len(list(tmp_path.rglob("*.csv")))) == (len(given), len(given) + 2)
    assert {"007.csv", "7.csv", "Zoë Ng.csv"} <= files(folder).keys()


@given(st.lists(st.text("./\\%2Fa:~ ", min_size=1, max_size=4), min_size=2, max_size=2, unique=True))
def test_two_ids_never_share_a_file(students):
    one, other = map(file_name, students)
    assert one != other
    assert not set(one) & set("/\\:") and one[0] != "."


@pytest.mark.parametrize(
    "roster",
    [
        "007\n012\n",
        "\ufeffID\r\n007\r\n\r\n 012 \r\n",
        "Name;Student ID\nNg, A;007\n;\nLi, B;012\n",
        "Econometrics, spring\n\nname\tSTUDENT NO.\temail\nA\t007\ta@x\nB\t012\tb@x\n",
        'Last name,"ID"\n"Ng, A","007"\nLi,012',
    ],
)
def test_a_roster_as_people_save_it(homework, roster):
    assert ids(homework("sampling", roster)) == ["007", "012"]


def test_a_roster_in_a_workbook_or_with_its_column_named(homework, tmp_path):
    book = openpyxl.Workbook()
    for row in (["Class list"], [], ["Name", "ID"], ["A", "007"], ["B", 20270012]):
        book.active.append(row)
    book.save(tmp_path / "r.xlsx")
    assert ids(homework("sampling", tmp_path / "r.xlsx")) == ["007", "20270012"]
    assert ids(homework("sampling", "a,b\nx,y\n", "--id-column", "B", out="other")) == ["y"]


@pytest.mark.parametrize(
    ("students", "said"),
    [
        ("id\nab\nAB\n", "twice, in rows 2 and 3"),
        ("id,name\n1,A\n,B\n", "row 3 has no ID"),
        ("a,b\n1,2\n", "Which column"),
        ("id,Student ID\n1,2\n", "Several columns"),
        ("Spring class\ns1\ns2\n", "title or a student"),
        ("id\n", "no student"),
        (0, "1 to 10,000"),
        (10**9, "1 to 10,000"),
    ],
)
def test_a_bad_roster_is_explained_and_nothing_is_written(homework, tmp_path, students, said):
    assert said in homework("sampling", students)
    assert not (tmp_path / "out").exists()


def test_homework_replaces_only_an_earlier_one(homework, tmp_path):
    (mine := homework() / "students" / "marks.txt").write_text("mine")
    assert (len(files(homework("sampling", 4))), mine.read_text()) == (5, "mine")
    (theirs := tmp_path / "out" / "key.csv").write_text("student,mark\n1,70\n")
    assert ("would replace" in homework(), theirs.read_text()) == (True, "student,mark\n1,70\n")
