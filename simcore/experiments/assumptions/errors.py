"""What the tabs on unequal and on persistent noise share: tests of the true slope, and the classical claim."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

from simcore.experiments import line
from simcore.experiments.line_reports import tails_of, with_tails
from simcore.experiments.reports import leading
from simcore.experiments.setup import Progress
from simcore.experiments.words import Lesson, formula
from simcore.figure.report import Panel, Report
from simcore.figure.results import Result
from simcore.figure.theme import Role
from simcore.pictures.histograms import histogram
from simcore.pictures.running import running
from simcore.results.quantities import Quantity
from simcore.results.reference import Reference
from simcore.results.simulation import Simulation
from simcore.theory import distributions
from simcore.theory.predictions import Tails


def report(progress: Progress, of_design: Callable[[Progress, Simulation], Report]) -> Report:
    """That of the first design, with the results of any other."""
    first, *others = (
        of_design(progress, progress.simulation(progress.draws[name])) for name in line.designs(progress.setup)
    )
    notes = [note for one in (first, *others) for note in one.words.notes]
    notes += ["Plots and tables show fixed x. The results for random x are in the export."] * len(others)
    results = [result for one in (first, *others) for result in one.results]
    return replace(first, results=results, words=replace(first.words, notes=list(dict.fromkeys(notes))))


def slope_of(progress: Progress, simulation: Simulation, key: str, label: str, role: Role, lost: int = 0) -> Quantity:
    """Its test is of the true slope."""
    one, of = simulation[key], "for differences with random x" if lost else "with random x"
    return with_tails(
        one.but(label=label, role=role, null=one.truth), tails_of(progress.setup, simulation.cell, lost, of)
    )


def rejections(test: Quantity, kind: str = "") -> Result:
    """With this kind of error, where a slope has several."""
    label = test.label if test.label[1].isupper() or "–" in test.label else test.label.lower()
    found = test.result("rejection", label, f"{test.label}: rejects\xa0the truth")
    return replace(found, key=found.key._replace(variant=kind))


def classical_claim(simulation: Simulation, slope: Quantity) -> Quantity:
    """The variance that the classical formula gives."""
    tails = slope.expected.tails
    return with_tails(
        simulation.watch("slope", "se_classical^2").but(role=Role.TEXTBOOK), Tails(tails.index / 2, tails.cause)
    )


def claimed_result(claim: Quantity) -> Result:
    found = claim.result("mean", "classical claim", "The variance that it claims")
    return replace(found, key=claim.key("claimed_variance"))


def claimed_formula(claim: Quantity) -> Lesson:
    theory = claim.prediction.mean
    return [] if theory.value is None else [formula(r"E\left[\frac{s^2}{S_{xx}}\right] = @", theory)]


def slopes_panel(plain: Quantity, repair: Quantity, claim: Quantity, results: Sequence[Result]) -> Panel:
    if variance := claim.prediction.mean.value:
        shape = distributions.normal().placed(plain.expected.truth or 0, math.sqrt(variance))
        plain = plain.but(claim=Reference("Classical claim", shape))
    return leading(histogram([plain.but(label="Least squares"), repair], "All slopes"), "slopes", *results)


def rejections_panel(tests: Sequence[Quantity], results: Sequence[Result]) -> Panel:
    return leading(running(tests, "rejection", "The true slope is rejected"), "rejections", *results)
