"""A tab’s model as text that stands alone, with the tab’s current settings."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from simcore.errors import InputError
from simcore.model.expressions import Call, Expr, Listed, Name, Number, call, names_in, walk, with_children
from simcore.model.laws import LAWS
from simcore.model.mistakes import MAX_CHARACTERS
from simcore.model.parser import parse
from simcore.model.statements import OWN_DATA, Definition, Fit, Setting, Statement
from simcore.model.text import statement_text
from simcore.study import settings
from simcore.study.experiment import Setup
from simcore.study.line import Typed

FIRST_MODEL = """# What does least squares make of this?
n = 50
slope = 2 from 0 to 4

x = uniform(0, 10)
y = 1 + slope*x + normal(0, 3)

line = ols(y ~ x)
watch x truth slope
"""


def _tidied(expr: Expr) -> Expr:
    """Without streams, and without what adds 0 or divides by 1."""
    match expr:
        case Call(name, args) if name in LAWS:
            given = [arg for arg in args if not (isinstance(arg, Call) and arg.args[0] == Name("stream"))]
            return call(name, *given, *(Number(one.default or 0) for one in LAWS[name].parameters[len(given) :]))
        case Call("+" | "-", (kept, Number(0))) | Call("+", (Number(0), kept)):
            return kept
        case Call("*" | "/", (kept, Number(1))) | Call("*", (Number(1), kept)):
            return kept
    return expr


def _written_out(expr: Expr, given: Mapping[str, Expr]) -> Expr:
    if isinstance(expr, Name) and expr.name in given:
        return _written_out(given[expr.name], {})
    if isinstance(expr, Number):
        return Number(float(f"{expr.value:.12g}"))
    return _tidied(with_children(expr, lambda child: _written_out(child, given)))


def _rewritten(statement: Statement, given: Mapping[str, Expr]) -> Statement:
    if isinstance(statement, Fit):
        return replace(statement, options=tuple((key, _written_out(value, given)) for key, value in statement.options))
    assert isinstance(statement, Definition)
    expr = _written_out(statement.expr, given)
    draws = any(isinstance(part, Call) and part.name in LAWS for part in walk(expr))
    return replace(statement, expr=expr, fixed=statement.fixed and draws)


def has_model(setup: Setup) -> bool:
    return setup.experiment.chapter not in ("Your data", "Lab")


def fits_of(setup: Setup) -> Sequence[str]:
    """The names of the fits and tests that its model has in the Lab."""
    if setup.is_typed:
        return [estimator.name for estimator in setup.cells[0].process.estimators]
    if setup.model_text:
        return [one.name for one in parse(setup.model_text).statements if isinstance(one, Fit)]
    return setup.experiment.starter.fits


def model_of(setup: Setup) -> str:
    """Raises InputError."""
    if setup.model_text:
        return f"# {setup.question}\n{setup.model_text}"
    typed, starter = setup.cells[0].origin, setup.experiment.starter
    assert isinstance(typed, Typed)
    numbers = {key: param for key, param in setup.params.items() if isinstance(param, settings.Number)}
    given = {name: expr for name, expr in typed.given.items() if name not in numbers}
    fits = [
        _rewritten(one, given) for one in typed.model.statements if isinstance(one, Fit) and one.name in starter.fits
    ]
    watches = parse(starter.watches).statements
    used, process = names_in(*(expr for one in (*fits, *watches) for expr in one.expressions)), list[Statement]()
    for one in typed.model.statements[::-1]:
        if isinstance(one, Definition) and one.name in used:
            process.insert(0, _rewritten(one, given))
            used += names_in(*process[0].expressions)
    values = {**setup.values, "n": min(setup["n"], starter.largest_n)}
    sliders = [Setting("n", values["n"])]
    sliders += [Setting(key, values[key], numbers[key].range.typical) for key in numbers if key in used and key != "n"]
    if values.get("level", 0.95) != 0.95:
        sliders.append(Setting("level", values["level"]))

    def line(statement: Statement) -> str:
        lists = any(isinstance(part, Listed) for expr in statement.expressions for part in walk(expr))
        return statement_text(statement).replace(" * ", "*") + (f"  {OWN_DATA}" if lists and setup.own_data() else "")

    parts = ("\n".join(map(line, part)) for part in (sliders, process, [*fits, *watches]))
    if len(text := f"# {setup.question}\n" + "\n\n".join(parts) + "\n") > MAX_CHARACTERS:
        raise InputError(
            f"With the values of your data in it, this model is longer than the limit of {MAX_CHARACTERS:,} "
            "characters. Choose another law for x and for the noise first."
        )
    return text
