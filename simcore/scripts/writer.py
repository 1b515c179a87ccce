"""Prints an experiment's cells and statistics as one script."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from simcore.engine.cells import Cell
from simcore.engine.runs import Run
from simcore.estimators.measurement import Measurement
from simcore.figure.results import Result
from simcore.model.expressions import Draw, Expr, FromFit, Varies, names_in, walk
from simcore.model.process import Process, Variable
from simcore.scripts.expressions import Code
from simcore.scripts.fits import FitCode
from simcore.scripts.languages import Language, text_literal
from simcore.scripts.resampling import resampling_blocks
from simcore.study.experiment import Progress, Setup

DIFFERENT_NUMBERS = "Its random numbers differ from Betahat's, so its results agree within Monte Carlo error."


def _definition(variable: Variable, process: Process, cell: Cell[Any], code: Code) -> str:
    """What is drawn once for all replications is listed, so that the script has the same values as the screen."""
    if Varies.SAMPLE in variable.varies or not any(isinstance(part, Draw) for part in walk(variable.expr)):
        return code.definition(variable)
    largest = process.resized(max(cell.sizes, default=process.n))
    values = largest.fixed_columns(cell.seed)[variable.name][0]
    if not variable.varies & Varies.ROW:
        listed = code.language.number(values[0])
    else:
        listed = code.listed((variable, largest.n), f"{variable.name} fixed", values)
        listed = code.spelled("recycle", [listed]) if cell.sizes else listed
    return code.language.assign(code.identifier("variable", variable.name), listed)


def _steps(
    process: Process, cell: Cell[Any], kept: Sequence[tuple[str, Expr]], code: Code
) -> tuple[list[str], dict[str, str]]:
    """What it takes to draw one sample and fit it, and the values that are kept of it."""
    assert isinstance(cell.measure, Measurement)
    asked = {part.fit for _, expr in kept for part in walk(expr) if isinstance(part, FromFit)}
    inputs = [expr for one in cell.measure.estimators if one.name in asked for expr in one.problem.inputs]
    needed = process.needed_for(*inputs, *(expr for _, expr in kept))
    code.kind, code.from_fit = "variable", (fits := FitCode(code, cell.measure.estimators))
    steps = [_definition(variable, process, cell, code) for variable in needed.variables]
    values = {code.identifier("column", name): code(expr) for name, expr in kept}
    used = set(re.findall(r"\w+", " ".join([*steps, *fits.steps, *values.values()])))
    counters = [
        code.language.assign(name, value) for name, value in code.language.counters(code.groups).items() if name in used
    ]
    return [*counters, *steps, *fits.steps], values


def _simulated(setup: Setup, results: Sequence[Result], language: Language) -> list[str]:
    sources = {cell.name: cell.first if cell.first and setup.goal == 1 else cell.source for cell in setup.cells}
    main = sources[setup.cells[0].name]
    assert isinstance(main, Process)
    code = Code(language, main.n, main.groups)
    samplers = dict[str, str]()
    blocks = []
    runs = []
    for cell in setup.cells:
        statistics = {r.name: r.statistic.value for r in results if r.statistic and r.statistic.cell == cell.name}
        if not statistics:
            continue
        process, wanted = sources[cell.name], names_in(*statistics.values())
        assert isinstance(process, Process) and isinstance(cell.measure, Measurement) and isinstance(cell.pooled, int)
        steps, values = _steps(process, cell, [pair for pair in cell.measure.columns if pair[0] in wanted], code)
        sampler = samplers.setdefault(str((steps, values)), own := code.identifier("function", f"sample {cell.name}"))
        if sampler == own:
            blocks.append(language.sampler(sampler, steps, values))
        code.kind, reporter = "column", code.identifier("function", f"report {cell.name}")
        blocks.append(
            language.reporter(reporter, list(values), {name: code(expr) for name, expr in statistics.items()})
        )
        sizes = None
        if cell.sizes:  # a longer run only repeats the ladder
            reached = cell.sizes[: (cell.rows_at(setup.goal) - 1) % len(cell.sizes) + 1]
            sizes = code.listed(reached, "sample sizes", np.array(reached, float))
        runs.append(f"{reporter}({language.repeated(sampler, sizes, cell.pooled)})")
    settings = {"m": setup.goal, "n": main.n, **code.settings}
    return [
        "\n".join(language.assign(name, language.number(value)) for name, value in settings.items()),
        *blocks,
        *language.helpers_for("\n".join(blocks)),
        *(language.vector(name, language.numbers(values)) for name, values in code.lists.items()),
        "\n".join(runs),
    ]


def script(setup: Setup, language: Language) -> str:
    if isinstance(setup.cells[0].source, Process):
        report = setup.experiment.report(Progress(setup, 0, Run(setup.cells).draws(0)))
        blocks = _simulated(setup, report.results, language)
    else:
        blocks = resampling_blocks(setup.cells, setup.goal, language)
    body = "\n\n".join(blocks)
    # The question is a user's text, and Python takes a comment in the first two lines for the name of an encoding.
    what = "A model from Betahat" if setup.is_typed else f"Betahat's experiment {text_literal(setup.experiment.name)}"
    header = f"# {what}.\n# {DIFFERENT_NUMBERS}\n# {setup.question}"
    return f"{header}\n\n{language.opening(setup['seed'], body)}\n\n{body}\n"
