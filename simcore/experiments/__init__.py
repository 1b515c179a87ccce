"""One module per tab. Any module here whose name has no leading underscore defines EXPERIMENT."""

import importlib
import pkgutil
from functools import cache

from simcore.errors import InputError, quoted
from simcore.experiment import CHAPTERS, Experiment


@cache
def experiments() -> dict[str, Experiment]:
    names = [module.name for module in pkgutil.iter_modules(__path__) if not module.name.startswith("_")]
    found = [importlib.import_module(f"{__name__}.{name}").EXPERIMENT for name in names]
    return {e.name: e for e in sorted(found, key=lambda e: (CHAPTERS.index(e.chapter), e.position))}


def find(name: str) -> Experiment:
    """By its name, or else by the title of its tab."""
    titles = {e.title.lower(): e for e in experiments().values()}
    if found := (titles | experiments()).get(name.strip().lower()):
        return found
    raise InputError(f"There is no experiment {quoted(name)}. There are {', '.join(experiments())}.")
