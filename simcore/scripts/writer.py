"""Prints an experiment's cells and statistics as one script."""

import hashlib
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from simcore.engine.cells import Cell
from simcore.engine.runs import Run
from simcore.estimators.accessors import WRITTEN_OUT
from simcore.estimators.errors.kinds import ERRORS
from simcore.estimators.estimator import Estimator
from simcore.estimators.methods import METHODS
from simcore.estimators.problem import Problem
from simcore.experiments.setup import Progress, Setup
from simcore.figure.headline import headline
from simcore.figure.report import Report
from simcore.figure.results import Result
from simcore.lazy import lazy
from simcore.model.expressions import (
    RESAMPLES,
    Expr,
    FromFit,
    FromResamples,
    Name,
    Number,
    Varies,
    asked_of_fits,
    call,
    has_draws,
    names_in,
    replaced,
)
from simcore.model.functions import GROUP, MISSING, varies
from simcore.model.process import Process, Variable
from simcore.program.bootstrap import Bootstrap
from simcore.program.measurement import Measurement
from simcore.scripts import regular
from simcore.scripts.by_hand import is_written_by_hand
from simcore.scripts.editable import Outline, editable
from simcore.scripts.expressions import Code
from simcore.scripts.fits import FitCode, library_fit, needing_a_library
from simcore.scripts.languages import Language, R, text_literal
from simcore.scripts.library import Lacking
from simcore.scripts.resampling import resampling_blocks

DIFFERENT_NUMBERS = "Its random numbers differ from Betahat's, so its results agree within Monte Carlo error."
_PATIENCE = 60  # seconds
_PACKAGES = re.compile(r"\b(nlme|sandwich|estimatr)::\w+\(")
_MOST_SHOWN = 3  # fits
_HELD = "# These belong with other parts of the script. To change one, do so in Betahat and show the code again."


def _definition(variable: Variable, process: Process, cell: Cell[Any], code: Code) -> str:
    """What is drawn once for all replications is listed, so that the script has the same values as the screen."""
    if Varies.SAMPLE in variable.varies or not has_draws(variable.expr):
        return code.definition(variable)
    largest = process.resized(max(cell.sizes, default=process.n))
    values = largest.fixed_columns(cell.seed)[variable.name][0]
    if not variable.varies & Varies.ROW:
        listed = code.language.number(values[0])
    else:
        listed = code.listed((variable, largest.n), f"{variable.name} fixed", values)
        listed = code.spelled("recycle", [listed]) if cell.sizes else listed
    return code.language.assign(code.identifier("variable", variable.name), listed)


def _counters(lines: Sequence[str], code: Code) -> list[str]:
    used, counters = set(re.findall(r"\w+", " ".join(lines))), code.language.counters(code.groups)
    return [code.language.assign(name, value) for name, value in counters.items() if name in used]


def _definitions(
    variables: Sequence[Variable], process: Process, cell: Cell[Any], code: Code, fits: FitCode
) -> list[str]:
    """Each comes after the fits that it takes."""
    code.kind, code.from_fit, steps = "variable", fits, []
    for variable in variables:
        definition = _definition(variable, process, cell, code)
        steps += [*fits.new_steps(), definition]
    return steps


def _asked(exprs: Sequence[Expr], estimators: Sequence[Estimator]) -> list[tuple[Estimator, FromFit]]:
    by_name = {one.name: one for one in estimators}
    return [(by_name[part.fit], part) for part in asked_of_fits(*exprs)]


def _needing_a_library(measurement: Measurement) -> set[Problem]:
    exprs = [*(step.expr for step in measurement.steps), *(expr for _, expr in measurement.columns)]
    return needing_a_library(_asked(exprs, measurement.estimators))


class _Loop:
    """What a script does with one cell."""

    def __init__(self, cell: Cell[Any], results: Sequence[Result], goal: int) -> None:
        source = cell.first if cell.first and goal == 1 else cell.source
        assert isinstance(source, Process) and isinstance(cell.measure, Measurement)
        self.cell, self.process, self.estimators = cell, source, cell.measure.estimators
        self.statistics = {r.name: r.statistic.value for r in results if r.statistic and r.statistic.cell == cell.name}
        is_varied = all(name.endswith(f"[{cell.name}]") for name in self.statistics)
        self.suffix = f"[{cell.name}]" if is_varied else ""  # of the names of its results
        wanted = names_in(*self.statistics.values())
        self.kept = {name: expr for name, expr in cell.measure.columns if name in wanted}
        resampled = {expr.watch for expr in self.kept.values() if isinstance(expr, FromResamples)}
        self.bootstraps = {
            name: one for name, one in cell.measure.bootstraps if name in resampled and isinstance(one, Bootstrap)
        }
        carried = [expr for one in self.bootstraps.values() for _, expr in one.carried]
        inputs = [
            expr for estimator, _ in _asked(list(self.kept.values()), self.estimators) for expr in estimator.inputs
        ]
        self.variables = source.needed_for(*inputs, *self.kept.values(), *carried).variables
        self.asked = _asked([*(one.expr for one in self.variables), *self.kept.values()], self.estimators)
        self.problems = list(dict.fromkeys(estimator.problem for estimator, _ in self.asked))
        self.needing_library = needing_a_library(self.asked)
        self.may_fail = bool(self.needing_library) or any(
            _needing_a_library(one.redone) for one in self.bootstraps.values()
        )
        self.lacking: list[str] = []  # in the language of the steps that were last written
        self._unknown: set[str] = set()  # the columns that need what is lacking
        # A longer run only repeats the ladder.
        self.sizes = cell.sizes[: (cell.rows_at(goal) - 1) % len(cell.sizes) + 1] if cell.sizes else ()
        self.samples = cell.fits_for(len(self.sizes) or goal) if self.statistics else 0

    @lazy
    def regular(self) -> list[Problem]:
        smallest = self.process.resized(min(self.sizes)) if self.sizes else self.process
        shown = (problem for problem in self.problems if regular.can_show(problem, self.process, self.cell.seed))
        return [problem for problem in shown if regular.is_regular(problem, smallest, self.cell.seed)]

    def by_library(self, code: Code) -> list[Problem]:
        """Those that a library fits just as Betahat does, with all that is asked of them."""
        problems = [problem for problem in self.regular if problem.method == "ols" and not problem.absorb]
        for estimator, asked in self.asked:
            if estimator.problem in problems and asked.what not in ("from_other_folds", *WRITTEN_OUT):
                trial = Code(code.language, self.process.n, self.process.groups)
                what = "se" if asked.what in ("p", "confint") else asked.what
                try:
                    library_fit(trial, estimator.problem, "", self.process).answer(estimator, replace(asked, what=what))
                except Lacking:
                    problems.remove(estimator.problem)
        return problems

    def seconds(self, code: Code, problems: Collection[Problem]) -> float:
        """That the library would take for these."""
        n = sum(self.sizes) // len(self.sizes) if self.sizes else self.process.n
        refits = {
            one.problem: one.errors.number for one, _ in self.asked if one.errors and one.errors.kind == "bootstrap"
        }
        return self.samples * sum(regular.seconds(code, one, n) * (1 + refits.get(one, 0)) for one in problems)

    def steps(self, code: Code, in_a_hurry: bool) -> tuple[list[str], dict[str, str]]:
        """What it takes to draw one sample and fit it, and the values that are kept of it."""
        by_library = () if in_a_hurry else self.by_library(code)
        code.resize(self.process.n, self.process.groups)
        fits = FitCode(code, self.estimators, self.process, by_library, self.needing_library)
        steps = _definitions(self.variables, self.process, self.cell, code, fits)
        values = {name: code(expr) for name, expr in self.kept.items() if not isinstance(expr, FromResamples)}
        steps += fits.new_steps()
        lacking = dict(fits.lacking)
        for watch, bootstrap in self.bootstraps.items():
            resamples = Name(f"{watch} in resamples", Varies.ROW)
            steps += self._resampling(bootstrap, resamples, code, lacking)
            own = (
                (name, one) for name, one in self.kept.items() if isinstance(one, FromResamples) and one.watch == watch
            )
            values |= {name: code(replaced(one.summary, {RESAMPLES: resamples})) for name, one in own}
        self.lacking = list(lacking.values())
        self._unknown = {name for name, expr in self.kept.items() if self._needs(expr, lacking)}
        kept = {code.identifier("column", name): values[name] for name in self.kept}
        return [*_counters([*steps, *kept.values()], code), *steps], kept

    def _needs(self, expr: Expr, lacking: Collection[FromFit]) -> bool:
        """Whether it follows from any of these, also through a variable or a later fit."""
        inputs = [one for estimator, _ in _asked([expr], self.estimators) for one in estimator.inputs]
        behind = self.process.needed_for(expr, *inputs).variables if lacking else ()
        return any(asked in lacking for asked in asked_of_fits(expr, *(one.expr for one in behind)))

    def _resampling(self, bootstrap: Bootstrap, result: Name, code: Code, lacking: dict[FromFit, str]) -> list[str]:
        """A function of the rows that are drawn, and the step that gives its value in each resample."""
        language, redone = code.language, bootstrap.redone
        carried = []
        for name, expr in bootstrap.carried:
            values = code(expr) if isinstance(expr, Name) else f"({code(expr)})"
            carried.append(
                language.assign(code(Name(name)), f"{values}[drawn]" if varies(expr) & Varies.ROW else values)
            )
        fits = FitCode(code, redone.estimators, self.process, (), _needing_a_library(redone))
        steps = _definitions(redone.steps, self.process, self.cell, code, fits)
        value, function = (
            code(redone.columns[0][1]),
            code.identifier("function", f"again {result.name.rpartition(' in ')[0]}"),
        )
        lacking |= fits.lacking
        unit = GROUP if bootstrap.by_group else call("row_number")
        among = code.rows(bootstrap.among or Number(1))
        return [
            language.function(function, "drawn", [*carried, *steps, *fits.new_steps()], value),
            language.assign(code(result), f"bootstrap({function}, {bootstrap.count}, {code(unit)}, {among})"),
        ]

    def reported(self, code: Code) -> dict[str, str]:
        """The code for each result, by its name without the suffix."""
        return {
            name.removesuffix(self.suffix): code(expr if self._unknown.isdisjoint(names_in(expr)) else MISSING)
            for name, expr in self.statistics.items()
        }

    def _table(self, problem: Problem, code: Code) -> list[str]:
        """The library's own, and after it any other errors that Betahat uses."""
        own = [(one, asked) for one, asked in self.asked if one.problem == problem]
        fit = library_fit(code, problem, own[0][0].name, self.process)
        titles, errors = dict[str, None](), dict[str, None]()
        for estimator, asked in own:
            if asked.what in ("se", "p") and estimator.errors and estimator.errors.kind != "classical":
                titles[title := ERRORS[estimator.errors.kind].title] = None
                with suppress(Lacking):
                    if problem.method == "ols" and is_written_by_hand(estimator, replace(asked, what="p")):
                        words = f"Standard error of {estimator.term_names[asked.term]}, {title}: "
                        errors[code.language.said(words, fit.error(asked.term, estimator.errors))] = None
        return [*fit.steps, code.language.shown(fit.name, " or ".join(titles)), *errors]

    def one_sample(self, code: Code) -> list[str]:
        """With the library’s own tables."""
        shown = self.regular[:_MOST_SHOWN]
        inputs = [expr for estimator, _ in self.asked if estimator.problem in shown for expr in estimator.inputs]
        code.resize(self.process.n, self.process.groups)
        fits = FitCode(code, self.estimators, self.process, (), self.needing_library)
        steps = _definitions(self.process.needed_for(*inputs).variables, self.process, self.cell, code, fits)
        steps += [step for problem in shown for step in self._table(problem, code)]
        return ["\n".join(["# One sample", *_counters(steps, code), *steps])] if inputs else []


def _size_of(loop: _Loop, main: Process) -> str:
    """The code for the n of its samples."""
    return "n" if loop.sizes or loop.process.n == main.n else str(loop.process.n)


def _histogram(loops: Sequence[_Loop], report: Report, code: Code, file: str) -> list[str]:
    """Of the first estimate that the headline is made from."""
    leads = [r.statistic for r in [*headline(report), *report.results] if r.statistic]
    for lead in leads:
        loop = next(loop for loop in loops if loop.cell.name == lead.cell)
        if name := next((name for name in names_in(lead.value) if name in loop.kept), None):
            values = code.language.column(code.identifier("draws", f"draws {lead.cell}"), list(loop.kept).index(name))
            return [f"# A histogram, and a short summary\n{code.language.histogram(values, name, file)}"]
    return []


def _loops(setup: Setup, report: Report) -> list[_Loop]:
    return [loop for cell in setup.cells if (loop := _Loop(cell, report.results, setup.goal)).statistics]


def _report(setup: Setup) -> Report:
    return setup.experiment.report(Progress(setup, 0, Run(setup.cells).draws(0), has_pictures=False, has_time=False))


def _numbers(setup: Setup, code: Code, main: Process) -> dict[str, float]:
    """All that have a name. With groups, n follows from two of them."""
    size = {code.identifier(main.n / main.groups, "size"): main.n // main.groups} if main.groups > 1 else {"n": main.n}
    return {"m": setup.goal, **size, **code.settings}


def _outline(setup: Setup, report: Report, language: Language) -> Outline:
    loops = _loops(setup, report)
    code, parts = Code(language, loops[0].process.n, loops[0].process.groups), list[object]()
    for loop in loops:
        parts += [loop.steps(code, in_a_hurry=True), loop.sizes, loop.cell.pooled, _size_of(loop, loops[0].process)]
        code.kind = "column"
        code.resize(loops[0].process.n, loops[0].process.groups)
        parts += map(code, loop.statistics.values())
    parts += (hashlib.sha256(values.tobytes()).digest() for values in code.lists.values())
    return Outline(parts, _numbers(setup, code, loops[0].process))


def _settings(setup: Setup, report: Report, code: Code, main: Process) -> list[str]:
    language, numbers = code.language, _numbers(setup, code, main)
    free = editable(setup, _outline(setup, report, language), lambda other: _outline(other, _report(other), language))
    lines = {name: language.assign(name, language.number(value)) for name, value in numbers.items()}
    own, others = ([line for name, line in lines.items() if (name in free) == kind] for kind in (True, False))
    blocks = [[heading, *block] for heading, block in (("# Settings", own), (_HELD, others)) if block]
    if main.groups > 1:
        blocks[-1].append(language.assign("n", f"{code.groups} * {code.identifier(main.n / main.groups, 'size')}"))
    return ["\n".join(block) for block in blocks]


def _about_libraries(loops: Sequence[_Loop], code: Code) -> list[str]:
    """What a reader should know of the fits that only a library does."""
    problems, notes = [problem for loop in loops for problem in loop.needing_library], []
    if lacking := dict.fromkeys(what for loop in loops for what in loop.lacking):
        library = "R's usual packages lack" if isinstance(code.language, R) else "statsmodels lacks"
        notes.append(f"{library} {' and '.join(lacking)}, so the results that need that are undefined here.")
    if any(METHODS[problem.method].family for problem in problems):
        notes.append("Where the outcomes separate, the library gives a large estimate in place of none.")
    if any(problem.method == "mixed" for problem in problems) and not isinstance(code.language, R):
        notes.append(
            "With a random intercept, statsmodels has slightly other errors than Betahat and nlme, and z for t."
        )
    if (minutes := sum(loop.seconds(code, loop.needing_library) for loop in loops) / 60) > 2:
        notes.append(f"It takes about {float(f'{minutes:.1g}'):,.0f} minutes, unless you lower m.")
    return notes


def _simulated(setup: Setup, report: Report, language: Language, file: str) -> tuple[list[str], list[str]]:
    """Its blocks, and the notes for its header."""
    loops = _loops(setup, report)
    main = loops[0].process
    code = Code(language, main.n, main.groups)
    in_a_hurry = sum(loop.seconds(code, loop.by_library(code)) for loop in loops) > _PATIENCE
    samplers, reporters = dict[str, str](), dict[str, str]()  # their names, by what they do
    functions, runs = list[str](), ["# The loop, and its results"]
    for loop in loops:
        name, pooled, (steps, values) = loop.cell.name, loop.cell.pooled, loop.steps(code, in_a_hurry)
        assert isinstance(pooled, int)
        sampler = samplers.setdefault(str((steps, values)), own := code.identifier("function", f"sample {name}"))
        if sampler == own:
            functions.append(f"# Draws one sample and fits it\n{language.sampler(sampler, steps, values)}")
        code.kind = "column"
        code.resize(main.n, main.groups)  # outside a sample, n is that of the settings
        printed = (list(values), loop.reported(code))
        reporter = reporters.setdefault(str(printed), own := code.identifier("function", f"report {name}"))
        if reporter == own:
            functions.append(language.reporter(reporter, *printed, suffixed=any(one.suffix for one in loops)))
        sizes = code.listed(loop.sizes, "sample sizes", np.array(loop.sizes, float)) if loop.sizes else None
        draws = code.identifier("draws", f"draws {name}")
        n = _size_of(loop, main)
        repeated = f"attempts({sampler}, m, {n})" if loop.may_fail else language.repeated(sampler, sizes, pooled, n)
        given = f"{draws}, {text_literal(loop.suffix)}" if loop.suffix else draws
        runs += [language.assign(draws, repeated), f"{reporter}({given})"]
    if in_a_hurry:
        count = sum(loop.samples for loop in loops)
        functions[0] = (
            f"# Its fits are written out, since the library would be slow for {count:,} samples.\n{functions[0]}"
        )
    running = [*loops[0].one_sample(code), "\n".join(runs), *_histogram(loops, report, code, file)]
    lists = [language.vector(name, language.numbers(values)) for name, values in code.lists.items()]
    blocks = [
        *_settings(setup, report, code, main),
        *functions,
        *language.helpers_for("\n".join([*functions, *running])),
        *(["# The same in every sample, and just as in Betahat\n" + "\n\n".join(lists)] if lists else []),
        *running,
    ]
    return blocks, _about_libraries(loops, code)


def script(setup: Setup, language: Language) -> str:
    file, notes = f"betahat-{setup.experiment.name}-histogram.png", [DIFFERENT_NUMBERS]
    if isinstance(setup.cells[0].source, Process):
        report = _report(setup)
        blocks, said = _simulated(setup, report, language, file)
        notes += said
        if {cell.name for cell in setup.cells} - {r.statistic.cell for r in report.results if r.statistic}:
            notes.append("It leaves out the further runs that only a plot uses.")
    else:
        blocks = resampling_blocks(setup, language, file)
    body = "\n\n".join(blocks)
    if packages := dict.fromkeys(_PACKAGES.findall(body) if isinstance(language, R) else ()):
        notes.append(f"It needs the package{'s' * (len(packages) > 1)} {' and '.join(packages)}.")
    # The question is a user's text, and Python takes a comment in the first two lines for the name of an encoding.
    what = "A model from Betahat" if setup.is_typed else f"Betahat's experiment {text_literal(setup.experiment.name)}"
    header = "\n".join(f"# {line}" for line in (f"{what}.", *notes, setup.question))
    return f"{header}\n\n{language.opening(setup['seed'], body)}\n\n{body}\n"
