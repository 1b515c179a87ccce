"""What causes what in a model, and what each fit holds fixed."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from simcore.engine.cells import Cell
from simcore.estimators.estimator import Estimator
from simcore.figure.diagram import Arrow, Diagram, Node
from simcore.figure.graph_layout import arranged, with_those_that_close_no_cycle
from simcore.figure.report import Axis, Panel
from simcore.figure.theme import Role
from simcore.model.evaluation import constant
from simcore.model.expressions import Call, Draw, Expr, FromFit, Name, Number, Past, Varies, call, children, names_in
from simcore.model.functions import FUNCTIONS, GROUP, KEPT, MISSING, SHUFFLES, TIME, filters_around, is_hidden
from simcore.model.r.translation import own_model
from simcore.model.statements import Definition
from simcore.numbers import readable
from simcore.program.bound import BoundModel
from simcore.results.plottable import main_terms, name_of, sources
from simcore.results.simulation import Simulation, fit_role

_MOST_NODES, _MOST_ARROWS = 16, 32
_CENTRED = ("normal", "laplace", "cauchy")  # laws with a centre and a spread
_KEPT_NODE, _ROW_NODE = "(kept)", "(row)"
_ONE_TO_ONE = ("log", "log10", "log2", "sqrt", "exp", "negative")


class Effect(NamedTuple):
    slope: float | None  # None if it is not linear
    spreads: bool = False  # it also sets the size of the noise

    @property
    def label(self) -> str:
        if self.slope is None:
            return ""
        slope = [] if self.spreads and not self.slope else [readable(self.slope, 3)]
        return ", ".join([*slope, "spread"] if self.spreads else slope)


Effects = dict[str, Effect]  # by cause


def _summed(*parts: Effects) -> Effects:
    found: Effects = {}
    for part in parts:
        for cause, (slope, spreads) in part.items():
            before = found.get(cause, Effect(0.0))
            total = None if slope is None or before.slope is None else slope + before.slope
            found[cause] = Effect(total, spreads or before.spreads)
    return found


def _scaled(effects: Effects, by: float | None) -> Effects:
    return {
        cause: Effect(None if slope is None or by is None else slope * by, spreads)
        for cause, (slope, spreads) in effects.items()
    }


def _is_noise(expr: Expr) -> bool:
    return isinstance(expr, Draw) and expr.law in (*_CENTRED, "t") and (expr.law == "t" or constant(expr.args[0]) == 0)


def effects_of(expr: Expr, own: str, hidden: Mapping[str, Effects]) -> Effects:
    """On the variable `own`. `hidden` has those on the parts of it that binding has set apart."""

    def of(part: Expr) -> Effects:
        return effects_of(part, own, hidden)

    def spread(part: Expr) -> Effects:
        return dict.fromkeys(of(part), Effect(0.0, spreads=True))

    match expr, [constant(child) for child in children(expr)]:
        case Name(name), _:
            return hidden[name] if name in hidden else {name_of(expr): Effect(1.0)}
        case FromFit(), _:
            inputs = (Name(name) for name in expr.uses if not name.startswith(KEPT))
            return _scaled(_summed(*map(of, inputs), *map(of, expr.args)), None)
        case Call(name, (values, _, *within)), _ if name in SHUFFLES:  # which cuts any link through the row's number
            blocks = (filters_around(block)[1] for block in within[:1])
            causes = _summed(of(values), *map(of, blocks))
            return {cause: Effect(None) for cause in causes if cause not in (_ROW_NODE, "time", "group")}
        case Call("position"), _:
            return {}
        case Call("in_row"), _:
            return {_ROW_NODE: Effect(None)}
        case Past(steps), _:
            return {name_of(call("lag", Name(own), Number(steps), MISSING)): Effect(1.0)}
        case Call("lag", (Name(name), _, _)), _ if name not in hidden:
            return {name_of(expr): Effect(1.0)}
        case Call(name), _ if FUNCTIONS[name].over == "design":
            return {_ROW_NODE: Effect(None)}
        case Call("recursion", (rest, factor, _)), _:
            return _summed(of(rest), _scaled(of(Past(1)), constant(factor)))
        case Call("+" | "-" as sign, (a, b)), _:
            return _summed(of(a), _scaled(of(b), 1 if sign == "+" else -1))
        case Call("negative", (a,)), _:
            return _scaled(of(a), -1)
        case (Call("*", (a, _)), [_, float(by)]) | (Call("*", (_, a)), [float(by), _]):
            return _scaled(of(a), by)
        case Call("/", (a, _)), [_, float(by)] if by:
            return _scaled(of(a), 1 / by)
        case Call("*", (a, b)), _ if _is_noise(a) or _is_noise(b):
            return spread(a) | spread(b)
        case Draw(law, (centre, size)), _ if law in _CENTRED:
            return _summed(of(centre), spread(size))
    return _scaled(_summed(*map(of, children(expr))), None)


def _families(text: str, model: BoundModel) -> dict[str, str]:
    """The name under which each copy is drawn. One that the model singles out is drawn under its own."""
    statements = own_model(text).statements
    definitions = [one for one in statements if isinstance(one, Definition)]
    plain, copied = ({one.name for one in definitions if bool(one.copies) == wanted} for wanted in (False, True))
    families = {
        name: family
        for name, *_ in model.process.variables
        for family in sorted(copied, key=len)
        if name not in plain and name.startswith(family) and name[len(family) :].isdigit()
    }
    named = names_in(*(expr for one in statements for expr in one.expressions), *main_terms(model).values())
    split = {families[name] for name in named if name in families}
    return {
        name: f"other {family}" if family in split else family for name, family in families.items() if name not in named
    }


def _own_filter(fit: Estimator) -> Expr | None:
    """Its `where`, without what it has from `keep`."""
    match fit.problem.where:
        case Name(name) if name.startswith(KEPT):
            return None
        case Call("&", (Name(name), own)) if name.startswith(KEPT):
            return own
    return fit.problem.where


def _filter_nodes(model: BoundModel) -> dict[Expr, str]:
    """For each different `where`, a node that is named after the first fit to have it."""
    nodes: dict[Expr, str] = {}
    for fit in model.estimators:
        if test := _own_filter(fit):
            nodes.setdefault(test, f"(in {fit.name})")
    return nodes


def _graph(model: BoundModel, families: Mapping[str, str]) -> tuple[list[str], dict[tuple[str, str], str]]:
    """Its nodes, and the label of each arrow."""
    variables = model.process.variables
    hidden: dict[str, Effects] = {}
    for name, expr, *_ in (variable for variable in variables if is_hidden(variable.name)):
        hidden[name] = effects_of(expr, name, hidden)
    causes: list[tuple[str, Effects]] = []
    for name, expr, *_ in variables:
        if name.startswith(KEPT) and isinstance(expr, Call):
            causes.append((_KEPT_NODE, _scaled(effects_of(expr.args[1], name, hidden), None)))
        elif not is_hidden(name):
            causes.append((families.get(name, name), effects_of(expr, name, hidden)))
    causes += [(node, _scaled(effects_of(test, node, hidden), None)) for test, node in _filter_nodes(model).items()]

    nodes, arrows = list[str](), dict[tuple[str, str], str]()
    texts = dict(model.process.levels)
    for node, effects in causes:
        for cause, effect in (_scaled(effects, None) if node in texts else effects).items():
            key = (families.get(cause, cause), node)
            arrows[key] = effect.label if arrows.get(key, effect.label) == effect.label else ""
            nodes.append(key[0])
        nodes.append(node)
    return _with_shared_row(list(dict.fromkeys(nodes)), arrows)


def _with_shared_row(
    nodes: list[str], arrows: dict[tuple[str, str], str]
) -> tuple[list[str], dict[tuple[str, str], str]]:
    """Designs, time and group all follow from the row's number, which links them. One alone is linked to nothing."""
    if _ROW_NODE in nodes:
        arrows |= {
            (_ROW_NODE, name): "" for name in ("time", "group") if name in nodes and name not in {e for _, e in arrows}
        }
    if sum(cause == _ROW_NODE for cause, _ in arrows) > 1:
        return nodes, arrows
    return [node for node in nodes if node != _ROW_NODE], {
        key: label for key, label in arrows.items() if key[0] != _ROW_NODE
    }


def _lag_links(nodes: Sequence[str], families: Mapping[str, str]) -> list[tuple[int, int]]:
    """From each variable to the nodes of its earlier values."""
    lags = {place: re.fullmatch(r"lag\(`?(.+?)`?(, \d+)?\)", node) for place, node in enumerate(nodes)}
    series = {place: families.get(found[1], found[1]) for place, found in lags.items() if found}
    return [(nodes.index(name), place) for place, name in series.items() if name in nodes]


def _pins_down(column: Expr, term: str) -> bool:
    """Whether holding this term fixed holds the one variable in it fixed, as log(z) does and z > 0 does not."""
    while isinstance(column, Call) and column.name in _ONE_TO_ONE:
        column = column.args[0]
    return sources(column, {}) == [name_of(column)] or term.startswith(("factor(", "poly("))


def _held_by(fit: Estimator, main: Expr) -> list[str]:
    """The variables that its other regressors hold fixed, and then any of those that hold none by themselves."""
    own = sources(main, {})
    columns = dict(zip(fit.problem.regressors, fit.term_names[fit.problem.intercept :], strict=True))
    others = {column: sources(column, {}) for column, term in columns.items() if term and column != main}
    held = [
        names[0]
        for column, names in others.items()
        if len(names) == 1 and names != own and _pins_down(column, columns[column])
    ]
    # Beside x, neither its square nor its product with a variable that is held says more.
    return held + [columns[column] for column, names in others.items() if not {*names} <= {*held, *own}]


def held_fixed(model: BoundModel, families: Mapping[str, str]) -> dict[str, list[str]]:
    """For each fit, what its other regressors hold fixed, and the effects that it absorbs."""
    terms, found = main_terms(model), {}
    for fit in model.fits:
        names = _held_by(fit, terms[fit.name]) if fit.name in terms else []
        absorbed = list(map(name_of, fit.problem.absorb))
        found[fit.copy_of or fit.name] = list(dict.fromkeys([*(families.get(name, name) for name in names), *absorbed]))
    return found


def _caption(fit: str, names: list[str]) -> str:
    listed = [*names[:3], f"{len(names) - 3} more"] if len(names) > 4 else names or ["nothing"]
    return f"{fit} holds {' and '.join(filter(None, [', '.join(listed[:-1]), listed[-1]]))} fixed"


@lru_cache(maxsize=8)
def _diagram_of(text: str, cell: Cell[BoundModel]) -> Diagram:
    """An absorbed effect holds fixed whatever varies only between groups, or only over time."""
    model = cell.model
    families = _families(text, model)
    (nodes, arrows), held = _graph(model, families), held_fixed(model, families)
    captions = tuple((_caption(fit, names), fit_role(place)) for place, (fit, names) in enumerate(held.items()))
    captions = tuple(pair for pair, names in zip(captions, held.values(), strict=True) if names or len(held) < 3)
    if held and not any(held.values()):
        captions = (("No fit holds anything fixed", Role.DATA),)
    if len(nodes) > _MOST_NODES or len(arrows) > _MOST_ARROWS:
        return Diagram((), (), captions)
    levels = {families.get(one.name, one.name): one.varies & Varies.ROW for one in model.process.variables}
    edges = tuple((nodes.index(cause), nodes.index(effect)) for cause, effect in arrows)

    filters = _filter_nodes(model)

    def frames(node: str) -> tuple[Role, ...]:
        level = {Varies.GROUP: GROUP, Varies.TIME: TIME}.get(levels.get(node, Varies.NEVER))
        return tuple(
            fit_role(place)
            for place, fit in enumerate(model.one_of_each)
            if node in held.get(fit.copy_of or fit.name, ())
            or level in fit.problem.absorb
            or node == filters.get(_own_filter(fit) or MISSING)
        )[:4]

    # A variable comes before its lag, unless that lag is among its own causes.
    links = _lag_links(nodes, families)
    places = arranged(len(nodes), with_those_that_close_no_cycle(edges, links))
    return Diagram(
        tuple(Node(node, place, frames(node)) for node, place in zip(nodes, places, strict=True)),
        tuple(Arrow(*edge, label) for edge, label in zip(edges, arrows.values(), strict=True)),
        captions,
        links=tuple(links),
    )


def diagram(simulation: Simulation, title: str = "What causes what") -> Panel:
    unit, drawn = Axis("", (0, 1), holds=False), _diagram_of(simulation.text, simulation.cell)
    return Panel("diagram", title, unit, unit, [], results=(), takes_pins=False, diagram=drawn)
