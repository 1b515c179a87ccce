"""Prints the fits and tests of a model, and what is asked of them: by a library, or by the script’s own functions."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace

from simcore.estimators.accessors import WRITTEN_OUT
from simcore.estimators.estimator import Estimator
from simcore.estimators.problem import Problem
from simcore.model.expressions import FromFit, call
from simcore.model.process import Process
from simcore.scripts.by_hand import HandFit, is_written_by_hand
from simcore.scripts.expressions import TRAINING, Code
from simcore.scripts.languages import R
from simcore.scripts.library import Lacking, LibraryFit, from_error
from simcore.scripts.python_library import PythonFit
from simcore.scripts.r_library import RFit
from simcore.scripts.tests import spelled_test


def library_fit(code: Code, problem: Problem, name: str, process: Process, keeps_rows: bool = False) -> LibraryFit:
    """Raises Lacking."""
    return (RFit if isinstance(code.language, R) else PythonFit)(code, problem, name, process, keeps_rows)


def needing_a_library(asked: Sequence[tuple[Estimator, FromFit]]) -> set[Problem]:
    """The problems of which something is asked that a script has no function of its own for."""
    problems = {estimator.problem for estimator, one in asked if not is_written_by_hand(estimator, one)}
    return problems | {part for problem in problems if not problem.terms for part in problem.parts}


class FitCode:
    """Fits that differ only in their errors are solved once. What the language lacks is undefined, and is listed."""

    def __init__(
        self,
        code: Code,
        estimators: Sequence[Estimator],
        process: Process,
        by_library: Collection[Problem],
        needing_library: Collection[Problem],
    ) -> None:
        """`by_library` are those for which a library is wanted although the script's own functions would do."""
        self._code = code
        self._estimators = {estimator.name: estimator for estimator in estimators}
        self._process = process
        self._by_library = by_library
        self._needing_library = needing_library
        self._library_fits: dict[Problem, LibraryFit] = {}
        self._hand_fits: dict[Problem, HandFit] = {}
        self._further: dict[str, str] = {}  # by its name, the step of each test and the function for any folds
        self._given: dict[object, int] = {}  # how many steps of each have been handed out
        self.lacking: dict[FromFit, str] = {}  # with what the language lacks for it

    def new_steps(self) -> list[str]:
        """Those that it has taken to answer all since the last call."""
        fits: list[LibraryFit | HandFit] = [*self._library_fits.values(), *self._hand_fits.values()]
        steps = []
        for fit in fits:
            steps += fit.steps[self._given.get(fit, 0) :]
            self._given[fit] = len(fit.steps)
        steps += [step for name, step in self._further.items() if name not in self._given]
        self._given |= dict.fromkeys(self._further, 1)
        return steps

    def _library_fit(self, problem: Problem, fallback: str = "smaller") -> LibraryFit:
        if problem not in self._library_fits:
            name = next((name for name, one in self._estimators.items() if one.problem == problem), fallback)
            keeps_rows = problem in self._needing_library
            self._library_fits[problem] = library_fit(self._code, problem, name, self._process, keeps_rows)
        return self._library_fits[problem]

    def _of_test(self, test: Estimator, asked: FromFit) -> str:
        if asked.what == "dropped":
            raise Lacking("a count of the rows that a test drops")
        call, numbers = spelled_test(test, self._code, self._library_fit)
        name = self._code.identifier("test", test.name)
        self._further[name] = self._code.language.assign(name, call)
        return numbers[asked.what].replace("{0}", name)

    def _from_other_folds(self, estimator: Estimator, asked: FromFit) -> str:
        """By a function that fits the training rows and predicts all."""

        def trained(problem: Problem) -> Problem:
            where = call("&", problem.where, TRAINING) if problem.where else TRAINING
            return replace(problem, where=where, parts=tuple(map(trained, problem.parts)))

        code, (folds, *columns) = self._code, asked.args
        inner = replace(estimator, name=f"{estimator.name} on the others", problem=trained(estimator.problem))
        prediction = FromFit("predict", inner.name, args=tuple(columns))
        fits = FitCode(code, [inner], self._process, (), needing_a_library([(inner, prediction)]))
        value = fits._answer(prediction)
        name = code.identifier(asked, f"predicted by {estimator.name}")
        self._further[name] = code.language.function(name, "training", fits.new_steps(), value)
        return f"by_folds({name}, {code(folds)})"

    def _answer(self, asked: FromFit) -> str:
        """Raises Lacking."""
        estimator = self._estimators[asked.fit]
        problem, kind = estimator.problem, estimator.error_kind
        if estimator.method.is_test:
            return self._of_test(estimator, asked)
        if asked.what in WRITTEN_OUT:
            return self._code(asked.args[0])
        if asked.what == "from_other_folds":
            return self._from_other_folds(estimator, asked)
        if asked.what in ("p", "confint") and kind and kind.inference == "error":
            return from_error(estimator, asked, self._answer, self._code)
        if not is_written_by_hand(estimator, asked):
            return self._library_fit(problem).answer(estimator, asked)
        if problem in self._by_library or (problem in self._needing_library and asked.what != "infinite"):
            with suppress(Lacking):
                return self._library_fit(problem).answer(estimator, asked)
        if problem not in self._hand_fits:
            self._hand_fits[problem] = HandFit(self._code, problem, estimator.name)
        return self._hand_fits[problem].answer(estimator, asked)

    def __call__(self, asked: FromFit) -> str:
        try:
            return self._answer(asked)
        except Lacking as what:
            self.lacking[asked] = str(what)
            return self._code.spelled("NA", [])
