"""Why a typed model's fits come out as they do: their assumptions, what follows, and what would repair them."""

import math
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from simcore.engine.cells import Cell
from simcore.estimators.estimator import Estimator
from simcore.figure.report import Finding
from simcore.figure.theme import Role
from simcore.model.evaluation import constant
from simcore.model.expressions import FromFit
from simcore.model.functions import GROUP, KEPT
from simcore.model.r.translation import own_model
from simcore.model.statements import Keep
from simcore.numbers import readable
from simcore.program.bound import BoundModel
from simcore.results.plottable import main_terms, name_of
from simcore.results.simulation import fit_role
from simcore.theory.assumptions import Diagnosis, Verdict, diagnosis
from simcore.theory.predictions import GROWING, Theory
from simcore.theory.rules.reading import Reading
from simcore.theory.rules.theorist import Theorist, theorist_of

_TITLES = {
    "linear": "Linear",
    "exogenous": "Exogenous",
    "equal_variance": "Equal variance",
    "independent": "Independent",
    "normal": "Normal",
}
_SIGNS = {True: ("✓", Role.TRUTH), False: ("✗", Role.MISS), None: ("?", Role.DATA)}
_REPAIRS = {
    "intercept": "give the fit an intercept",
    "shape": "add the terms that y has, or fit a curve",
    "omitted": "add what is left out to the fit, or find an instrument",
    "outcome": "leave out what the outcome moves, or find an instrument",
    "past": "take more periods",
    "selection": "choose rows by the regressors alone",
    "unequal": "use se = HC3, or weights",
    "groups": "use se = cluster(group)",
    "times": "use se = cluster(time)",
    "time": "use se = newey_west(4), or fit the changes",
}
_BY_ROW = ("HC0", "HC1", "HC2", "HC3", "newey_west", "prewhitened", "bootstrap", "wild", "cluster", "CR2")
_MOST_EXPLAINED = 6  # fits


class Assumption(NamedTuple):
    holds: bool | None
    why: str
    lines: tuple[int, ...]


def _lines_by_name(text: str) -> dict[str, int]:
    statements = own_model(text).statements
    keeps = [one for one in statements if isinstance(one, Keep)]
    named = {one.name: one.at.line for one in statements[::-1] if isinstance(getattr(one, "name", None), str)}  # type: ignore[attr-defined]
    return named | {f"{KEPT}{place}": one.at.line for place, one in enumerate(keeps, start=1)}


def _assumption(verdict: Verdict, lines: Mapping[str, int]) -> Assumption:
    names = (name if name in lines else name.rstrip("0123456789") for name in verdict.variables)
    return Assumption(verdict.holds, verdict.why, tuple(sorted({lines[name] for name in names if name in lines})))


def _least_squares(model: BoundModel) -> list[Estimator]:
    return [fit for fit in model.one_of_each if fit.problem.method == "ols"]


def _diagnoses(theorist: Theorist, model: BoundModel, seed: int, most: int | None = None) -> dict[str, Diagnosis]:
    with np.errstate(all="ignore"):
        reading = Reading(model, seed)
    by_problem = {fit.problem: fit for fit in _least_squares(model)[:most]}
    found = {
        problem: diagnosis(theorist, reading, fit, name_of(problem.response)) for problem, fit in by_problem.items()
    }
    return {fit.name: found[fit.problem] for fit in _least_squares(model)[:most]}


def assumptions_of(model: BoundModel, text: str, seed: int) -> dict[str, dict[str, dict[str, Any]]]:
    """For each least-squares fit and each assumption: whether it holds, why, and the lines that break it."""
    lines, found = _lines_by_name(text), {}
    for name, own in _diagnoses(theorist_of(model, seed, True), model, seed).items():
        assumptions = {key: _assumption(verdict, lines) for key, verdict in own.verdicts.items()}
        found[model.estimator(name).copy_of or name] = {
            key: {"holds": one.holds, "why": one.why, "lines": list(one.lines)} for key, one in assumptions.items()
        }
    return found


def _about_centre(name: str, centre: Theory, truth: float, tolerance: float) -> str:
    """For a centre that has a value or a limit. The truth is NaN if there is none."""
    where = (centre.tends_to if centre.value is None else centre.value) or 0.0
    shown, aim = readable(where, min(centre.digits or 3, 3)), readable(truth, 3)
    is_off = abs(where - truth) > tolerance + 1e-9 * abs(truth)
    if centre.value is None:
        return f"The estimate of {name} tends to {shown}, {GROWING[centre.limit]}{f', and not to {aim}' * is_off}."
    about = "" if centre.kind == "exact" else "about "
    if not is_off:
        return f"The estimate of {name} is centred on {about}{shown}."
    bias = about + readable(where - truth, 2 if about else 3)
    return f"The estimate of {name} is biased by {bias}: it is centred on {shown}, and not on {aim}."


def _about_bias(theorist: Theorist, model: BoundModel, fit: Estimator, found: Diagnosis) -> str:
    """Of the coefficient that is watched first."""
    main = main_terms(model).get(fit.name)
    term = fit.problem.regressors.index(main) + fit.problem.intercept if main else 0
    value, name = FromFit("coef", fit.name, term), fit.term_names[term]
    if any(part.startswith("poly(") for part in fit.term_names):
        is_sound = found.verdicts["linear"].holds and found.verdicts["exogenous"].holds
        return "Its predictions are centred on the true curve." if is_sound else ""
    effect = math.nan if found.effects is None else float(found.effects[term])
    truths = (constant(one.truth) for one in model.watched if one.value == value and one.truth)
    truth, known = next((truth for truth in truths if truth is not None), effect), theorist.of(value)
    verdicts = (found.verdicts["linear"].holds, found.verdicts["exogenous"].holds)
    if all(verdicts) and known.mean.kind == "exact" and math.isfinite(effect):
        if math.isclose(effect, truth, rel_tol=1e-9, abs_tol=1e-12):
            return f"The estimate of {name} is unbiased."
        return f"The estimate of {name} is unbiased for {readable(effect, 3)}, which is not the truth that is watched."
    centre = known.median if known.mean.value is None and not known.median.says_nothing else known.mean
    if centre.value is not None or centre.tends_to is not None:
        return _about_centre(name, centre, truth, known.tolerance)
    return f"The estimate of {name} may be biased, by an amount that no rule gives." if False in verdicts else ""


def _allows_for(fit: Estimator, kind: str) -> bool:
    """Whether its errors allow for what breaks an assumption in this way."""
    errors = fit.errors
    if not errors or errors.kind not in _BY_ROW:
        return False
    if kind == "time":
        return errors.kind in ("newey_west", "prewhitened") or errors.cluster == GROUP
    return kind == "unequal" or (errors.cluster is not None and name_of(errors.cluster) == kind.removesuffix("s"))


def _about_errors(fit: Estimator, verdicts: Mapping[str, Verdict]) -> str:
    title = fit.error_kind.title if fit.error_kind else ""
    noise = [verdicts["equal_variance"], verdicts["independent"]]
    broken = [verdict for verdict in noise if verdict.holds is False and verdict.kind != "finite"]
    if not all(_allows_for(fit, verdict.kind) for verdict in broken):
        return f"Its {title} errors cannot be trusted."
    if False in (verdicts["linear"].holds, verdicts["exogenous"].holds):
        return "No standard error allows for a bias."
    is_open = verdicts["independent"].holds is None or (
        verdicts["equal_variance"].holds is None and title == "classical"
    )
    if (
        is_open
        or None in (verdicts["linear"].holds, verdicts["exogenous"].holds)
        or verdicts["independent"].kind == "finite"
    ):
        return f"Whether its {title} errors can be trusted, the text does not tell."
    if title == "classical" and verdicts["normal"].holds:
        return "Its classical errors, tests and intervals are exact."
    if verdicts["equal_variance"].holds is None:
        return f"Its {title} errors need the noise to have a variance, and a large sample."
    needs = "many groups" if fit.errors and fit.errors.cluster else "a large sample"
    unless = ", if the series is stationary" if verdicts["independent"].kind == "time" else ""
    return f"Its {title} errors can be trusted with {needs}{unless}."


def _about_repairs(fit: Estimator, verdicts: Mapping[str, Verdict]) -> str:
    kinds = [one.kind for one in verdicts.values() if one.holds is False and not _allows_for(fit, one.kind)]
    if {"groups", "times", "time"} & {*kinds}:
        kinds = [kind for kind in kinds if kind != "unequal"]  # those errors allow for it too
    if "time" in kinds and fit.problem.absorb:
        kinds[kinds.index("time")] = "groups"
    repairs = [
        _REPAIRS[kind].replace(" y ", f" {name_of(fit.problem.response)} ") for kind in kinds if kind in _REPAIRS
    ]
    return f"To repair it, {'; '.join(repairs)}." if repairs else ""


def _line_of(key: str, assumption: Assumption) -> Finding:
    sign, role = _SIGNS[assumption.holds]
    numbers = ", ".join(map(str, assumption.lines))
    lines = f" (line{'s' * (len(assumption.lines) > 1)}\xa0{numbers})" if numbers else ""
    return Finding(
        f"{sign} {_TITLES[key]}", "" if assumption.holds else f"{assumption.why}{lines}", role, assumption.lines
    )


@lru_cache(maxsize=16)
def findings(cell: Cell[BoundModel], text: str, has_time: bool) -> list[Finding]:
    """In words, for the first least-squares fits."""
    model, lines, found = cell.model, _lines_by_name(text), list[Finding]()
    theorist, roles = theorist_of(model, cell.seed, has_time), [fit.name for fit in model.one_of_each]
    for name, own in _diagnoses(theorist, model, cell.seed, _MOST_EXPLAINED).items():
        fit = model.estimator(name)
        found.append(Finding(fit.copy_of or name, "", fit_role(roles.index(name)), is_heading=True))
        found += [_line_of(key, _assumption(verdict, lines)) for key, verdict in own.verdicts.items()]
        sentences = (
            _about_bias(theorist, model, fit, own),
            _about_errors(fit, own.verdicts),
            _about_repairs(fit, own.verdicts),
        )
        found.append(Finding("", " ".join(filter(None, sentences)), Role.DATA))
    if (more := len(_least_squares(model)) - _MOST_EXPLAINED) > 0:
        found.append(Finding("", f"The command line gives the assumptions of the other {more}.", Role.DATA))
    return found or [
        Finding("", "The five assumptions are those of least squares, and this model has no ols fit.", Role.DATA)
    ]
