"""The pictures that a model gets if it has no `show` line, and the statistic that each number leads with."""

from collections.abc import Sequence

from simcore.figure.results import Result
from simcore.model.expressions import Call, Expr, Past, walk
from simcore.model.functions import FUNCTIONS, TIME
from simcore.program.bound import BoundModel, Picture
from simcore.results.plottable import axes_of
from simcore.results.quantities import Quantity
from simcore.results.simulation import Simulation

MOST_DRAWN = 12  # watched numbers
OF_THE_SAMPLE = ("sample", "population", "fan", "residuals", "paths", "partialling")  # kinds of picture
_MOST_ROWS = 4
_MOST_CURVES = 2  # panels


def _belong_together(one: Quantity, other: Quantity) -> bool:
    """Fits of one term, or numbers of one kind and a like size that aim at one truth."""
    a, b = one.expected, other.expected
    if bool(a.watched.fit) != bool(b.watched.fit) or one.is_share != other.is_share:
        return False
    if a.watched.is_test or b.watched.is_test:
        return bool(a.reference and b.reference and a.reference.name[0] == b.reference.name[0])
    has_one_truth = a.truth is not None and a.watched.truth == b.watched.truth
    is_like_size = a.spread < 10 * b.spread and b.spread < 10 * a.spread
    return bool(a.watched.fit and a.watched.name == b.watched.name) or (has_one_truth and is_like_size)


def _grouped(quantities: Sequence[Quantity]) -> list[list[Quantity]]:
    groups: list[list[Quantity]] = []
    for one in quantities:
        if group := next((own for own in groups if len(own) < _MOST_ROWS and _belong_together(own[0], one)), None):
            group.append(one)
        else:
            groups.append([one])
    return groups


def centre_for(quantities: Sequence[Quantity]) -> str:
    """If one has only a median to lead with, all do, so that like is set beside like."""
    return "mean" if all(one.statistics[0] == "mean" for one in quantities) else "median"


def _is_on_target(quantity: Quantity) -> bool:
    """By exact theory or else by the pilot, so that the answer does not change when slow theory comes."""
    expected, bias = quantity.expected, quantity.theory("bias")
    if expected.truth is None:
        return False
    return not bias.value if bias.kind == "exact" else abs(expected.centre - expected.truth) < 0.2 * expected.spread


def lead_for(quantities: Sequence[Quantity]) -> str:
    """The statistic in which the lesson most likely lies.

    Numbers that differ only in their errors have the same estimates, so their tests lead. So do tests, and a watch that
    has been given an error. Rivals that all hit their truth differ in their spread.
    """
    first, problems = quantities[0], {(one.estimator and one.estimator.problem, one.name) for one in quantities}
    are_tests = first.watched.is_test or not first.watched.fit or len(quantities) > len(problems)
    if are_tests and all("rejection" in one.statistics for one in quantities):
        return "coverage" if all("coverage" in one.statistics for one in quantities) else "rejection"
    has_spreads = centre_for(quantities) == "mean" and not first.is_share
    return "sd" if quantities[1:] and has_spreads and all(map(_is_on_target, quantities)) else centre_for(quantities)


def _looks_back(part: Expr) -> bool:
    if isinstance(part, Call):
        return part.name == "cumsum" or FUNCTIONS[part.name].over == "time"
    return isinstance(part, Past)


def _has_memory(model: BoundModel, variable: Expr) -> bool:
    lines = [variable, *(one.expr for one in model.process.needed_for(variable).variables)]
    return any(_looks_back(part) for line in lines for part in walk(line))


def of_sample(model: BoundModel) -> Picture:
    """A variable that nothing is set against is drawn over time if it has a memory, and else under its law."""
    y, x, *_ = axes = axes_of(model)
    if x != TIME or y == TIME or any(fit.problem.regressors for fit in model.fits):
        return Picture("sample", variables=axes)
    return Picture("paths" if _has_memory(model, y) else "population", variables=(y,))


def _curves(simulation: Simulation, groups: Sequence[Sequence[Quantity]]) -> list[Picture]:
    """Results of one kind share a panel."""
    leads: list[tuple[str, Result]] = [(result.name, result) for result in simulation.reports]
    leads += [(one.watched.key, one.result(lead_for(group))) for group in groups for one in group]
    alike: dict[object, list[tuple[str, Result]]] = {}
    for key, result in leads:
        is_comparable = result.is_share or result.key.source not in ("watch", "report")
        truth = None if result.key.source == "report" else simulation[key].expected.truth
        kind = ("" if result.is_share else result.key.quantity) if is_comparable else truth
        alike.setdefault(result.key if kind is None else (kind, result.label), []).append((key, result))
    return [
        Picture("curve", tuple(key for key, _ in own[:_MOST_ROWS]), own[0][1].key.statistic)
        for own in list(alike.values())[:_MOST_CURVES]
    ]


def usual_pictures(simulation: Simulation) -> list[Picture]:
    """The sample, the numbers that invite comparison together, and the curves of a setting that is varied."""
    groups = _grouped(simulation.quantities[:MOST_DRAWN])
    numbers = [
        Picture("running" if group[0].is_share else "histogram", tuple(one.watched.key for one in group))
        for group in groups
    ]
    return [of_sample(simulation.model), *numbers, *(_curves(simulation, groups) if simulation.ladder else [])]


def in_view(simulation: Simulation, pictures: Sequence[Picture], kind: str) -> list[Picture]:
    """With its numbers as a histogram, running or intervals where they can be, or with the diagram first."""
    if kind == "diagram":
        rest = pictures[1:] if pictures[0].kind in OF_THE_SAMPLE else pictures
        return [Picture(kind), *(picture for picture in rest if picture.kind != kind)]
    viewed = list[Picture]()
    for picture in pictures:
        if picture.kind in ("histogram", "running", "intervals") and (keys := picture.watched):
            tested = tuple(key for key in keys if simulation[key].interval)
            own = "running" if kind == "running" or simulation[keys[0]].is_share else "histogram"
            if kind == "intervals" and tested:
                picture = Picture(kind, tested)
            elif own != picture.kind:
                picture = Picture(own, keys)
        viewed.append(of_sample(simulation.model) if picture.kind == "diagram" and not viewed else picture)
    return list(dict.fromkeys(viewed))
