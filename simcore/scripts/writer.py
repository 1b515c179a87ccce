"""Puts a process and an experiment's recipe together as one script."""

import re
from collections.abc import Sequence
from dataclasses import replace

from simcore.engine.cells import Cell
from simcore.engine.streams import fixed_x
from simcore.estimators.resampling import Resampler
from simcore.model.process import Process
from simcore.numbers import typed
from simcore.scripts import process as drawing
from simcore.scripts.languages import Language
from simcore.scripts.resampling import resampling_blocks
from simcore.study.experiment import Setup
from simcore.study.recipe import Recipe
from simcore.theory.x_laws import RandomX

DIFFERENT_NUMBERS = "Its random numbers differ from Betahat's, so its results agree within Monte Carlo error."


def _kept(steps: Sequence[str], recipe: Recipe) -> list[str]:
    """The values of each sample that the results need."""
    wanted = set(re.findall(r"\w+", " ".join(recipe.results.values())))
    return [name for name in dict.fromkeys(step.partition(" = ")[0] for step in steps) if name in wanted]


def _simulated(cells: Sequence[Cell[Process]], goal: int, recipe: Recipe, language: Language) -> list[str]:
    process = cells[0].process
    settings = {"m": goal, "n": process.n, "beta0": process.beta0, "beta1": process.beta1, "sigma": process.sigma}
    blocks = ["\n".join(language.line(f"{name} = {typed(value)}") for name, value in settings.items())]
    blocks += [*drawing.x_definitions(process, language), *drawing.noise_definitions(process, language)]
    reused = [cell for cell in cells if cell.process.fixed and isinstance(process.x, RandomX)]
    if reused:
        size = max(max(cell.sizes, default=process.n) for cell in reused)
        blocks.append(drawing.fixed_x_definition(fixed_x(replace(reused[0].process, n=size), cells[0].seed), language))
    steps = [*drawing.sample_steps(process, language), *recipe.steps]
    blocks.append(language.simulation(steps, _kept(steps, recipe), recipe.results))
    calls = []
    for cell in cells:
        x = "draw_x(n)" if cell not in reused else "x_fixed"
        if cell in reused and any(other.sizes for other in reused):
            x = language.draws["recycle"].format(x)
        if cell.sizes:
            rows = cell.rows_at(goal)  # a longer run only repeats the ladder
            sizes = cell.sizes[: (rows - 1) % len(cell.sizes) + 1]
            if (definition := language.vector("sizes", map(str, sizes))) not in blocks:
                blocks.append(definition)
        assert isinstance(cell.pooled, int)
        calls.append(language.cell(cell.name, f"one_sample(n, {x})", "sizes" if cell.sizes else None, cell.pooled))
    return [*blocks, "\n".join(calls)]


def _observed(cell: Cell[Process], recipe: Recipe, language: Language) -> list[str]:
    x, y = zip(*cell.given, strict=True)
    return [
        language.vector("x", drawing.numbers(x)),
        language.vector("y", drawing.numbers(y)),
        language.line("m = 1"),
        language.simulation(recipe.steps, _kept(recipe.steps, recipe), recipe.results),
        language.cell(cell.name, f"one_sample({len(x)}, x)", None, 1),
    ]


def script(setup: Setup, language: Language) -> str:
    experiment, recipe = setup.experiment, setup.experiment.recipe(setup)
    cells = [cell for cell in setup.cells if isinstance(cell.pooled, int)]  # fresh checkpoints repeat the main run
    constants = [
        language.line(f"{name} = {typed(value)}  # {note}") for name, (value, note) in recipe.constants.items()
    ]
    if isinstance(cells[0].process, Resampler):
        blocks = resampling_blocks(cells, setup.goal, language)
    elif cells[0].given and setup.goal == 1:
        blocks = _observed(cells[0], recipe, language)
    else:
        blocks = _simulated(cells, setup.goal, recipe, language)
    body = "\n\n".join(filter(None, ["\n".join(constants), *blocks]))
    header = f'# {experiment.question}\n# Betahat\'s experiment "{experiment.name}".\n# {DIFFERENT_NUMBERS}'
    return f"{header}\n\n{language.opening(setup['seed'], body)}\n\n{body}\n"
