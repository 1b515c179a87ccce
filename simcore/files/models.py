"""Model files, which work wherever the name of an experiment does."""

from collections.abc import Mapping
from pathlib import Path

from simcore.disk.atomic import read_bytes
from simcore.errors import InputError
from simcore.experiments import find
from simcore.experiments.lab.settings import EXAMPLES, TABLE
from simcore.experiments.setup import Setup
from simcore.files.model_tables import table_for

ENDING = ".model"
_MOST_BYTES = 1_000_000


def examples() -> list[Path]:
    return sorted(EXAMPLES.glob(f"*{ENDING}"))


def read_model(path: Path) -> str:
    """The bare name of an example gives that example, unless there is such a file."""
    if str(path) == path.name and path.name in (one.name for one in examples()) and not path.exists():
        path = EXAMPLES / path.name
    try:
        text = read_bytes(path, _MOST_BYTES).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path.name} is not UTF-8 text. Save it again with the encoding UTF-8.") from None
    if text.startswith("{\\rtf"):
        raise InputError(f"{path.name} is formatted text (RTF). Save it again as plain text.")
    return text


def is_model_file(name: str | Path) -> bool:
    return str(name).lower().endswith((ENDING, f"{ENDING}.txt"))


def setup_named(name: str | Path, given: Mapping[str, object]) -> Setup:
    """`name` is that of an experiment, or the path of a model."""
    if isinstance(name, Path) or is_model_file(name):
        text = read_model(Path(name))
        return find("lab").setup({"model": text, TABLE.key: table_for(text, Path(name).parent), **given})
    try:
        experiment = find(name)
    except InputError as error:
        raise InputError(f"{error} The name of a model file ends in {ENDING}, as in schooling{ENDING}.") from None
    return experiment.setup(given)
