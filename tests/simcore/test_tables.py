"""Reading tables as people save them, through `betahat-cli fit`."""

import json
from pathlib import Path

import numpy as np
import openpyxl
import pytest

import simcore
from simcore.model.datasets import Dataset, Values
from simcore.tables import rows, sources

CASES = Path(__file__).parents[1] / "data" / "cases"
EXPECTED = json.loads((CASES / "expected.json").read_text())
X, Y = [950, 1250, 2400, 12000, 700], [-1.5, 2.25, 4, 19.5, 0.5]
CLEAN = "Größe,y\n950,-1.5\n1250,2.25\n2400,4\n12000,19.5\n700,0.5\n"


@pytest.fixture
def fit(cli, tmp_path):
    """Returns the JSON result, or the message of a refusal."""

    def call(content, *options, x="x"):
        path = content
        if not isinstance(content, Path):
            (path := tmp_path / "table.txt").write_bytes(content if isinstance(content, bytes) else content.encode())
        code, out, err = cli("fit", path, "--y", "y", "--x", x, "--json", *options)
        assert code == (0 if out else 2)
        return json.loads(out) if out else err

    return call


@pytest.mark.parametrize("name", [name for name, case in EXPECTED.items() if case["slope"] is not None])
def test_awkward_cases_agree_with_exact_arithmetic(fit, name):
    case = EXPECTED[name]
    options = [] if case["intercept_fitted"] else ["--no-intercept"]
    found = fit(CASES / name, *options)
    # The residuals of near_perfect are 1e-9, so reading its decimals as binary moves them in the 7th digit.

    def close(value):
        if isinstance(value, list):
            return list(map(close, value))
        return value and pytest.approx(value, rel=1e-5 if name == "near_perfect.csv" else 1e-12, abs=0)

    assert (found["n_used"], found["anova"]["df"][1]) == (case["n"], case["df_residual"])
    assert [found[key][-1] for key in ("coef", "se", "p")] == close([case["slope"], case["se_slope"], case["p_slope"]])
    assert [found["r_squared"], found["anova"]["ss"][1], found["anova"]["f"]] == close(
        [case["r_squared"], case["rss"], case.get("f")]
    )
    if case["intercept_fitted"]:
        assert found["coef"][0] == pytest.approx(case["intercept"], rel=1e-12, abs=1e-15)
    for kind, se in case.get("robust_se_slope", {}).items():
        robust = fit(CASES / name, *options, "--se", kind)
        assert robust["se"][-1] == close(se)
        assert ("leverage 1" in str(robust["notes"])) == (se is None)


def test_awkward_cases_say_what_is_wrong(fit):
    assert "“x” does not vary" in fit(CASES / "constant_x.csv")
    assert "row 8, “Inf” is infinite" in fit(CASES / "infinite_value.csv")
    assert fit(CASES / "missing_rows.csv")["notes"] == ["3 dropped for a missing value: rows 4, 7, 9."]
    assert "uncentred" in fit(CASES / "no_intercept.csv", "--no-intercept")["notes"][0]
    assert fit(CASES / "constant_y.csv")["t"] == [None, None]


def test_resamples_without_a_slope_are_counted_and_shown():
    x, y = np.loadtxt(CASES / "bootstrap_ties.csv", delimiter=",", skiprows=1).T
    outcome = simcore.run("resample", data=Dataset("ties", ("y", "x"), (Values(y), Values(x))), m=20_000)
    undefined = int(np.isnan(outcome.draws["slope"][outcome.draws["cell"] == "pairs"]).sum())
    assert undefined / 20_000 == pytest.approx(0.328, abs=3 * np.sqrt(0.328 * 0.672 / 20_000))
    assert f"{undefined:,} of 20,000" in " ".join(outcome.all_notes())


def body(text):
    return text.split("\n", 1)[1]


SAVED = {
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "grouped with points": "Größe;y\n950;-1,5\n1.250;2,25\n2.400;4\n12.000;19,5\n700;0,5",
    "grouped with commas": 'Größe,y\n950,-1.5\n"1,250",2.25\n"2,400",4\n"12,000",19.5\n700,0.5',
    "grouped with spaces": CLEAN.replace(",", "\t").replace("12000", "12\u202f000").replace("1250", "1 250"),
    "quoted decimal commas": 'Größe,y\n950,"-1,5"\n1250,"2,25"\n2400,4\n12000,"19,5"\n700,"0,5"',
    "runs of spaces": "  " + CLEAN.replace(",", "    ").replace("\n", "\n "),
    "single spaces and decimal commas": CLEAN.replace(",", " ").replace(".", ","),
    "padded, quoted, other case": '" GRÖSSE ", "Y"\n' + body(CLEAN),
    "BOM and CRLF": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "cp1252 and CR": CLEAN.replace("\n", "\r").encode("cp1252"),
    "UTF-16 and tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "titles and empty rows": "Survey, wave 2\n2024\n\nn,5\n" + CLEAN.replace("\n", "\n,\n\n"),
    "units, total and footer": "Größe,y\ncm,kg\n" + body(CLEAN) + "Total,24.75\nSource: our own\n",
    "means at the foot": "who,Größe,y\n"
    + "".join(f"a,{row}\n" for row in body(CLEAN).split())
    + "Mean,3460,4.95\nSD,1,1\n",
    "a category called average": "rating,Größe,y\n" + "".join(f"average,{row}\n" for row in body(CLEAN).split()),
    "dashes for units": "who,Größe,y\nname,-,-\n" + "".join(f"a,{row}\n" for row in body(CLEAN).split()),
    "comments": "# made by a script\n# Größe y\n" + body(CLEAN).replace(",", " "),
    "R's row names": '"Größe" "y"\n'
    + "".join(f'"{i + 1}" {x} {y}\n' for i, (x, y) in enumerate(zip(X, Y, strict=True))),
    "repeated header": CLEAN.replace("2400", "Größe,y\n2400"),
    "accounting": CLEAN.replace("-1.5", "($1.50)"),
    "units in the cells": "Größe,y\n" + body(CLEAN).replace(",", " cm,"),
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_a_file_as_people_save_it_gives_the_clean_fit(fit, content):
    found = fit(content, x="Größe")
    assert (found["n_used"], found["n_dropped"]) == (5, 0)
    assert found["coef"] == pytest.approx(np.polyfit(X, Y, 1)[::-1], rel=1e-10)


@pytest.mark.parametrize("name", sorted(SAVED.keys() - {"units in the cells"}))
def test_the_preview_finds_the_header_without_being_told_the_names(tmp_path, name):
    from simcore.tables.layout import find_layout
    from simcore.tables.options import Options

    (path := tmp_path / "t.txt").write_bytes(SAVED[name] if isinstance(SAVED[name], bytes) else SAVED[name].encode())
    assert find_layout(sources.open_source(path), Options()).holds(["Größe", "y"])


@pytest.mark.parametrize(
    ("content", "option", "answer", "largest_x"),
    [
        ("x\ty\n1,250\t1\n2,375\t2\n4,125\t4\n", "--decimal", "comma", 4.125),
        ("x\ty\n1.250\t1\n2.375\t2\n4.125\t4\n", "--decimal", "comma", 4125),
        ("x;y\n1,250;1\n2;2\n4,125;4\n", "--decimal", "comma", 4.125),
        ("x,y\n1,1\n2,2\n-9999,3\n4,4\n", "--missing", "-9999", 4),
        ("x,y\n15000,1\n92000,2\n-9999,3\n40000,4\n", "--missing", "-9999", 92000),
        ("x,y\n1,1\n2,2\n3,3\n999,4\n", "--missing", "none", 999),
        ("x,y\n1,1\n2,2\nrefused,3\n4,4\n", "--missing", "refused", 4),
    ],
)
def test_an_ambiguous_file_names_the_option_that_settles_it(fit, content, option, answer, largest_x):
    assert f"{option} {'x=' if option == '--missing' else ''}{answer}" in fit(content)
    intercept, slope = fit(content, option, answer)["coef"]
    assert intercept + slope * largest_x == pytest.approx(2 if largest_x == 92000 else 4, abs=0.6)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("x,y\n1,5,2\n2,3\n3,4\n", "row 2, has 3 cells"),
        ("x y z\n1 2 3\n2 5\n3 4 1\n4 1 1\n", "row 3, has 2 cells"),
        ("x;y\n1,5;1\n2.5;2\n3;4\n", "mixes decimal marks"),
        ("x,x,y\n1,2,3\n2,1,4\n3,5,5\n", "2 columns called"),
        ('x,y,note\n1,2,a\n2,3,"b\n3,5,c\n4,4,d\n5,9,e\n', "row 3: a quotation mark"),
        ("x,y\n1,a\n2,b\n", "holds text"),
        ("x,y\n1,2\n", "at least 2 complete rows"),
        ("x,y\n", "no row"),
        ("", "is empty"),
        (b"PK\x03\x04 not really", "damaged"),
    ],
)
def test_a_broken_file_is_refused_with_its_cause(fit, content, cause):
    assert cause in fit(content)


@pytest.mark.parametrize("foot", [",,\n,15,30", "Overall,3,6.0", "Gemiddeld,3,6"])
def test_a_last_row_of_sums_or_means_under_any_name_is_asked_about(fit, foot):
    content = f"id,x,y\n1,1,2\n2,2,5\n3,3,5\n4,4,9\n5,5,9\n{foot}\n"
    assert "--totals skip or --totals keep" in fit(content)
    assert [fit(content, "--totals", answer)["n_used"] for answer in ("skip", "keep")] == [5, 6]


def test_a_last_record_with_only_its_name_is_dropped_and_counted(fit):
    assert fit("name,x,y\nAl,1,2\nBo,2,3\nCy,4,4\nDi,,\n")["dropped_rows"] == [5]


def test_collinear_columns_are_named(fit):
    rows = "".join(
        f"{a},{b},{round(a + b, 1)},{c},{a * c}\n"
        for a, b, c in np.random.default_rng(1).integers(0, 99, (20, 3)) / 10 + 1000
    )
    assert "“sum” is collinear with “x” and “b”," in fit("x,b,sum,c,y\n" + rows, "--x", "c", "--x", "b", "--x", "sum")
    assert "“x^2” is collinear" in fit("x,y\n0,1\n1,2\n0,2\n1,4\n", "--degree", 2)


def test_a_workbook_is_searched_for_the_table(fit, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    for row in [
        ["A title"],
        [],
        [None, "x", "y"],
        *([None, x, str(y)] for x, y in zip(X, Y, strict=True)),
        [None, "#N/A", 1],
    ]:
        (book["Data"] if "Data" in book else book.create_sheet("Data")).append(row)
    book.save(path := tmp_path / "book.xlsx")
    assert (fit(path)["coef"], fit(path)["dropped_rows"]) == (pytest.approx(np.polyfit(X, Y, 1)[::-1]), [9])
    book.copy_worksheet(book["Data"])
    book.save(path)
    assert "--sheet Data or" in fit(path)
    assert fit(path, "--sheet", "data")["n_used"] == 5
    book["Data"]["XFD1000000"] = "stray"
    book.save(path)
    assert "reaches cell XFD1000000" in fit(path)


def test_limits_are_enforced(fit, tmp_path, monkeypatch):
    with (path := tmp_path / "huge.csv").open("wb") as file:
        file.truncate(sources.MAX_BYTES + 1)
    assert "larger than the limit of 300 MB" in fit(path)
    monkeypatch.setattr(rows, "MAX_ROWS", 100)
    assert "more than the limit of 100 rows" in fit("x,y\n" + "1,2\n" * 10_000)


def test_several_formulas_parse_the_file_once_and_get_what_each_gets_alone(cli, tmp_path, monkeypatch):
    values = np.random.default_rng(2).normal(size=(1000, 3)).round(3)
    lines = [f"{y},{a},{'NA' if row == 700 else b},{'xyz'[row % 3]}" for row, (y, a, b) in enumerate(values)]
    (path := tmp_path / "table.csv").write_text("\n".join(["Wages", "", "y,a,b,kind", *lines, "", "Source: a survey"]))
    formulas = ["y ~ a", "y ~ a + b", "y ~ b + kind", "y ~ a"]
    alone = [json.loads(cli("fit", path, "--json", "--formula", formula)[1]) for formula in formulas]
    assert [found["n_used"] for found in alone] == [1000, 999, 999, 1000]

    passes, parsed = [], sources.TextSource.rows

    def counted(self, part):
        yield from parsed(self, part)
        passes.append(part)

    monkeypatch.setattr(sources.TextSource, "rows", counted)
    _, out, _ = cli("fit", path, "--json", *(f"--formula={formula}" for formula in formulas))
    assert (json.loads(out)["models"], passes) == (alone, ["comma"])
