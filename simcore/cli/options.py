"""The options that several commands share."""

import argparse
from collections.abc import Sequence
from typing import Any, TypeAlias

from simcore.errors import InputError, quoted
from simcore.files.models import setup_named
from simcore.study.experiment import Setup

Commands: TypeAlias = "argparse._SubParsersAction[Any]"


def add_run_options(command: argparse.ArgumentParser) -> None:
    command.add_argument("experiment", help="its name, or the path of a .model file")
    command.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="a setting; see list")
    command.add_argument("--m", help="the number of replications")
    command.add_argument("--seed", metavar="S")
    command.add_argument("--workers", metavar="W", type=int, help="threads; they never change a result")


def pairs(option: str, texts: Sequence[str]) -> dict[str, str]:
    for text in texts:
        if "=" not in text:
            raise InputError(f"{option} takes KEY=VALUE, not {quoted(text)}.")
    return {key.strip(): value for key, value in (text.split("=", 1) for text in texts)}


def setup_of(args: argparse.Namespace) -> Setup:
    given = {key: getattr(args, key) for key in ("m", "seed") if getattr(args, key) is not None}
    return setup_named(args.experiment, pairs("--set", args.set) | given)
