"""A folder per chapter, and in it a module per tab, which defines EXPERIMENT."""

import importlib
import pkgutil
from functools import cache

from simcore.errors import InputError, quoted
from simcore.experiments.setup import CHAPTERS, Experiment


@cache
def experiments() -> dict[str, Experiment]:
    modules = pkgutil.walk_packages(__path__, f"{__name__}.")
    loaded = (importlib.import_module(module.name) for module in modules)
    found = [module.EXPERIMENT for module in loaded if hasattr(module, "EXPERIMENT")]
    return {e.name: e for e in sorted(found, key=lambda e: (CHAPTERS.index(e.chapter), e.position))}


def find(name: str) -> Experiment:
    """By its name, or else by the title of its tab."""
    titles = {e.title.lower(): e for e in experiments().values()}
    if found := (titles | experiments()).get(name.strip().lower()):
        return found
    raise InputError(f"There is no experiment {quoted(name)}. There are {', '.join(experiments())}.")
