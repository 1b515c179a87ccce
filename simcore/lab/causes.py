"""What causes what in a model, and what each fit holds fixed."""

from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from simcore.engine.cells import Cell
from simcore.estimators.measurement import BoundModel
from simcore.figure.diagram import Arrow, Diagram, Node
from simcore.figure.graph_layout import arranged
from simcore.figure.report import Axis, Panel
from simcore.figure.theme import Role
from simcore.lab.plottable import main_terms, name_of, sources
from simcore.lab.results import fit_role
from simcore.model.evaluation import constant
from simcore.model.expressions import Call, Draw, Expr, Name, Number, Past, Varies, call, children
from simcore.model.functions import MISSING, is_hidden
from simcore.model.parser import parse
from simcore.model.statements import Definition
from simcore.model.variables import KEPT
from simcore.numbers import readable
from simcore.study.experiment import Setup

_MOST_NODES, _MOST_ARROWS = 16, 32
_CENTRED = ("normal", "laplace", "cauchy")  # laws with a centre and a spread
_KEPT_NODE = "(kept)"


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


def effects_of(expr: Expr, own: str, hidden: Mapping[str, Expr]) -> Effects:
    """On the variable `own`. The `hidden` variables are parts of it that binding has set apart."""

    def of(part: Expr) -> Effects:
        return effects_of(part, own, hidden)

    def spread(part: Expr) -> Effects:
        return dict.fromkeys(of(part), Effect(0.0, spreads=True))

    match expr, [constant(child) for child in children(expr)]:
        case Name(name), _:
            return of(hidden[name]) if name in hidden else {name_of(expr): Effect(1.0)}
        case Past(steps), _:
            return {name_of(call("lag", Name(own), Number(steps), MISSING)): Effect(1.0)}
        case Call("lag", (Name(name), _, _)), _ if name not in hidden:
            return {name_of(expr): Effect(1.0)}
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
    """The name under which each copy is drawn."""
    statements = [one for one in parse(text).statements if isinstance(one, Definition)]
    plain, copied = ({one.name for one in statements if bool(one.copies) == wanted} for wanted in (False, True))
    return {
        name: family
        for name, *_ in model.process.variables
        for family in sorted(copied, key=len)
        if name not in plain and name.startswith(family) and name[len(family) :].isdigit()
    }


def _graph(model: BoundModel, families: Mapping[str, str]) -> tuple[list[str], dict[tuple[str, str], str]]:
    """Its nodes, and the label of each arrow."""
    variables = model.process.variables
    hidden = {name: expr for name, expr, *_ in variables if is_hidden(name)}
    nodes, arrows = list[str](), dict[tuple[str, str], str]()
    for name, expr, *_ in variables:
        if name.startswith(KEPT) and isinstance(expr, Call):
            node, effects = _KEPT_NODE, _scaled(effects_of(expr.args[1], name, hidden), None)
        elif is_hidden(name):
            continue
        else:
            node, effects = families.get(name, name), effects_of(expr, name, hidden)
        for cause, effect in effects.items():
            key = (families.get(cause, cause), node)
            arrows[key] = effect.label if arrows.get(key, effect.label) == effect.label else ""
            nodes.append(key[0])
        nodes.append(node)
    return list(dict.fromkeys(nodes)), arrows


def held_fixed(model: BoundModel, families: Mapping[str, str]) -> dict[str, list[str]]:
    """For each fit, what its other regressors are made from, and the effects that it absorbs."""
    terms, found = main_terms(model), {}
    for fit in model.estimators:
        own = sources(terms[fit.name], {}) if fit.name in terms else []
        columns = [sources(column, {}) for column in fit.problem.regressors if column != terms[fit.name]]
        # Beside an interaction its own variables are held fixed, but not x beside its square.
        names = [name for column in columns for name in column if [name] != own]
        names = [name for name in names if len(own) > 1 or families.get(name, name) not in map(families.get, own)]
        absorbed = [
            name for name, kind in (("group", Varies.GROUP), ("time", Varies.TIME)) if kind in fit.problem.absorb
        ]
        found[fit.name] = list(dict.fromkeys([*(families.get(name, name) for name in names), *absorbed]))
    return found


def _caption(fit: str, names: list[str]) -> str:
    listed = [*names[:3], f"{len(names) - 3} more"] if len(names) > 4 else names or ["nothing"]
    return f"{fit} holds {' and '.join(filter(None, [', '.join(listed[:-1]), listed[-1]]))} fixed"


@lru_cache(maxsize=8)
def diagram_of(text: str, cell: Cell[BoundModel]) -> Diagram:
    """An absorbed effect holds fixed whatever varies only between groups, or only over time."""
    model = cell.process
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

    def frames(node: str) -> tuple[Role, ...]:
        absorbed = levels.get(node) in (Varies.GROUP, Varies.TIME)
        return tuple(
            fit_role(place)
            for place, fit in enumerate(model.estimators)
            if node in held[fit.name] or (absorbed and levels[node] in fit.problem.absorb)
        )[:4]

    return Diagram(
        tuple(Node(node, place, frames(node)) for node, place in zip(nodes, arranged(len(nodes), edges), strict=True)),
        tuple(Arrow(*edge, label) for edge, label in zip(edges, arrows.values(), strict=True)),
        captions,
    )


def diagram_panel(setup: Setup) -> Panel:
    unit, diagram = Axis("", (0, 1), holds=False), diagram_of(setup["model"], setup.cells[0])
    return Panel("diagram", "What causes what", unit, unit, [], results=(), takes_pins=False, diagram=diagram)
