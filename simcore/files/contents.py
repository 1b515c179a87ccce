"""What the contents list: every tab, the example models, and the models in a folder of the user's."""

from pathlib import Path
from typing import NamedTuple

from simcore.engine.runs import Pool
from simcore.errors import InputError
from simcore.experiments import experiments, find
from simcore.figure.report import Panel, focus_of
from simcore.figure.rows import stacked
from simcore.files.models import examples, is_model_file, read_model, setup_named
from simcore.model.datasets import tidy
from simcore.teaching.session import simulate

EXAMPLES, OWN = "Example models", "Your models"
MOST_OWN = 200
_REPLICATIONS, _EFFORT = 400, 500_000_000  # of a preview
_LONGEST_QUESTION = 95  # characters


class Entry(NamedTuple):
    name: str
    title: str
    question: str
    chapter: str
    keywords: str  # for a model, its text
    path: Path | None = None  # of a model


def _of_file(path: Path, chapter: str) -> Entry:
    """One that cannot be read says why in place of its question."""
    stem = path.name[: path.name.lower().rindex(".model")]
    try:
        text = read_model(path)
        question = text.strip().partition("\n")[0].lstrip("# ")
    except InputError as error:
        text, question = "", str(error)
    title = stem.replace("-", " ").replace("_", " ")
    return Entry(
        stem, tidy(title[:1].upper() + title[1:], 28), tidy(question, _LONGEST_QUESTION), chapter, text[:2000], path
    )


def entries(folder: Path | None) -> tuple[list[Entry], str]:
    """Also what must be said of the folder."""
    tabs = [Entry(one.name, one.title, one.question, one.chapter, one.keywords) for one in experiments().values()]
    try:
        own = sorted(filter(is_model_file, folder.iterdir()), key=lambda path: path.name.casefold()) if folder else []
        note = "It has no .model file." if folder and not own else ""
    except OSError as error:
        own, note = [], f"It cannot be read: {error.strerror}."
    if own[MOST_OWN:]:
        note = f"The first {MOST_OWN} of {len(own):,} are listed."
    models = [*(_of_file(path, EXAMPLES) for path in examples()), *(_of_file(path, OWN) for path in own[:MOST_OWN])]
    return [*tabs, *models], note


def preview(entry: Entry) -> list[Panel]:
    """The panels that matter most, from a short run. A model that has a mistake has none."""
    try:
        setup = setup_named(entry.path, {}) if entry.path else find(entry.name).first_setup()
    except InputError:
        return []
    effort = sum(cell.model.effort for cell in setup.cells) if entry.path else 1
    with Pool(1) as pool:
        report = simulate(
            setup.changed({"m": min(setup.goal, _REPLICATIONS, max(int(_EFFORT / effort), 1))}), pool
        ).report
    keys = [panel.key for panel in focus_of(report)[:2]]
    return [stacked(panel, 100) for panel in report.panels if panel.key in keys]
