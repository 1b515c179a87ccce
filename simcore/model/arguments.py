"""Matches the arguments of a call to its parameters, by name and then by place."""

from collections.abc import Mapping, Sequence

from simcore.errors import quoted
from simcore.model.expressions import Call, Expr, Number, children, key_of
from simcore.model.mistakes import ModelError


def _usage(call: Call, parameters: Sequence[str]) -> str:
    return f"Write {call.name}({', '.join(parameters)})."


def given_arguments(call: Call, parameters: Sequence[str], required: int = 0) -> dict[str, Expr]:
    """Those that are given, by parameter. As in R, a name may be cut short. The first few may be `required`."""
    given, unnamed = dict[str, Expr](), list[Expr]()
    for arg in call.args:
        if not (key := key_of(arg)):
            unnamed.append(arg)
            continue
        meant = [key] if key in parameters else [name for name in parameters if name.startswith(key)]
        if len(meant) != 1 or meant[0] in given:
            raise ModelError(f"{call.name} takes no further argument {quoted(key)}. {_usage(call, parameters)}", arg.at)
        given[meant[0]] = children(arg)[1]
    free = [name for name in parameters if name not in given]
    if len(unnamed) > len(free):
        raise ModelError(f"{call.name} has too many arguments. {_usage(call, parameters)}", unnamed[len(free)].at)
    given |= dict(zip(free, unnamed, strict=False))
    _require(call, parameters, [name for name in parameters[:required] if name not in given])
    return given


def _require(call: Call, parameters: Sequence[str], lacking: Sequence[str]) -> None:
    if lacking:
        raise ModelError(f"{call.name} needs its {lacking[0]}. {_usage(call, parameters)}", call.at)


def arguments(call: Call, parameters: Sequence[str], defaults: Mapping[str, float | None]) -> list[Expr]:
    """One for each parameter, in their order. One that has no default must be given."""
    if len(call.args) == len(parameters) and not any(map(key_of, call.args)):
        return list(call.args)
    given = given_arguments(call, parameters)
    _require(call, parameters, [name for name in parameters if name not in given and defaults.get(name) is None])
    return [given.get(name) or Number(defaults[name] or 0) for name in parameters]


def without(call: Call, key: str) -> tuple[Call, Expr | None]:
    """The call without the argument of that name, and the value of that argument."""
    for place, arg in enumerate(call.args):
        if key_of(arg) == key:
            return Call(call.name, call.args[:place] + call.args[place + 1 :], at=call.at), children(arg)[1]
    return call, None
