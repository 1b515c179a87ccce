"""Runs many generated scripts, and reads what they print."""

import contextlib
import io
import subprocess
import warnings

import numpy as np
import pytest

from simcore.scripts.languages import Python, R
from simcore.scripts.writer import script

NO_R = pytest.mark.needs("R")
LANGUAGES = pytest.mark.parametrize(
    "language", [pytest.param(R(), marks=NO_R, id="R"), pytest.param(Python(), id="numpy")]
)


def printed_by(language, outcomes, folder):
    """One run of the interpreter for all scripts, since starting it takes longer than they do."""
    scripts, found = [script(outcome.setup, language) for outcome in outcomes], []
    if isinstance(language, R):
        for index, text in enumerate(scripts):
            (folder / f"{index}.R").write_text(text, "utf-8")
        each = f"for (i in 1:{len(scripts)} - 1) {{ source(paste0(i, '.R'), new.env()); cat('@') }}"
        done = subprocess.run(["Rscript", "--vanilla", "-e", each], capture_output=True, text=True, cwd=folder)
        assert done.returncode == 0, (done.stderr[-300:], scripts[done.stdout.count("@")])
        found = done.stdout.split("@")[:-1]
    for text in scripts[len(found) :]:
        with contextlib.redirect_stdout(io.StringIO()) as out, np.errstate(), warnings.catch_warnings(action="ignore"):
            exec(text.partition("# A histogram")[0], {})
        found.append(out.getvalue())
    lines = [[line.rsplit(maxsplit=1) for line in text.splitlines()] for text in found]
    return [{name: float(value.replace("NA", "nan")) for name, value in own} for own in lines]
