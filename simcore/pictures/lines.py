"""Pictures as `show` lines, for the buttons that write them."""

import re
from collections.abc import Sequence

from simcore.figure.report import Showing
from simcore.model.text import name_text
from simcore.pictures.defaults import in_view, usual_pictures
from simcore.program.bound import BoundModel, Picture
from simcore.results.plottable import axes_of, main_terms, plottable, typed_name
from simcore.results.simulation import Simulation

VIEWS = {"histograms": "histogram", "means": "running", "intervals": "intervals", "diagram": "diagram"}  # → its kind
_PLAIN_TERM = re.compile(r"[A-Za-z][\w.]*(:[A-Za-z][\w.]*)*|(lag|diff|log|I)\([\w^]*\)")
_OF_ROWS = ("show sample(", "show population(", "show paths(")
_MOST_OFFERED = 4  # fits, and groups of numbers


def _term_text(term: str, fit: str = "") -> str:
    whole = f"{fit}.{term}" if fit else term
    return whole if _PLAIN_TERM.fullmatch(term) and name_text(fit or "a") == (fit or "a") else name_text(whole)


def _names(model: BoundModel, keys: Sequence[str]) -> list[str]:
    """A term stands alone if it is wanted in every fit that it is watched in, and nothing else has its name."""
    by_key, names = {one.key: one for one in model.watched}, []
    taken = {*(one.name for one in model.watched if not one.fit), *(one.name for one in model.estimators)}
    for key in keys:
        if not (watched := by_key.get(key)):
            names.append(name_text(key.removeprefix("report.")))
        elif watched.is_test or not watched.fit:
            names.append(name_text(watched.fit or watched.name))
        else:
            is_in_all = all(one.key in keys for one in model.watched if one.fit and one.name == watched.name)
            names.append(_term_text(watched.name, "" if is_in_all and watched.name not in taken else watched.fit))
    return list(dict.fromkeys(names))


def _sample_line(y: str, x: str, by: str = "") -> str:
    return f"show sample({y} ~ {x}{f', by = {by}' if by else ''})"


def line_of(model: BoundModel, picture: Picture) -> str:
    title, variables = f"  # {picture.title}" if picture.title else "", list(map(typed_name, picture.variables))
    if picture.kind == "sample":
        return _sample_line(*variables) + title
    if picture.kind in ("fan", "residuals", "partialling"):
        inside = [name_text(picture.subjects[0]), *map(_term_text, picture.subjects[1:])]
    else:
        inside = [*variables, *_names(model, picture.subjects)]
    of = [f"of = {picture.statistic}"] if picture.statistic else []
    return f"show {picture.kind}({', '.join([*inside, *of])}){title}"


def _offers(simulation: Simulation, usual: Sequence[Picture]) -> list[Picture]:
    """Each kind of picture that suits the model, of what it most likely is wanted."""
    model, terms = simulation.model, main_terms(simulation.model)
    y, *_ = axes = axes_of(model)
    offers = [
        usual[0],
        Picture("sample", variables=axes),
        *(Picture(kind, variables=(y,)) for kind in ("population", "paths")),
    ]
    for fit in [one for one in model.fits if not one.copy_of][:_MOST_OFFERED]:
        offers += [Picture("fan", (fit.name,))] * bool(fit.problem.regressors) + [Picture("residuals", (fit.name,))]
        if fit.problem.method == "ols" and (fit.problem.regressors[1:] or fit.problem.absorb) and fit.name in terms:
            term = fit.term_names[fit.problem.regressors.index(terms[fit.name]) + fit.problem.intercept]
            offers.append(Picture("partialling", (fit.name, term)))
    for keys in [one.subjects for one in usual if one.kind in ("histogram", "running")][:_MOST_OFFERED]:
        quantities = [simulation[key] for key in keys]
        offers += [Picture("running", keys)]
        if not quantities[0].is_share:
            offers += [Picture("histogram", keys), Picture("qq", keys), Picture("running", keys, "variance")]
        offers += [Picture("running", keys, "coverage")] * all("coverage" in one.statistics for one in quantities)
        offers += [Picture("intervals", keys)] * all(one.interval is not None for one in quantities)
        has_p = all("rejection" in one.statistics and "low" not in one.expected.parts for one in quantities)
        offers += [Picture("pvalues", keys)] * has_p
    pair = tuple(one.watched.key for one in simulation.quantities if not one.is_share)[:2]
    offers += [Picture("cloud", pair)] * (len(pair) == 2)
    offers += [Picture("running", (report.name,)) for report in simulation.reports[:_MOST_OFFERED]]
    return [*offers, *(one for one in usual if one.kind == "curve"), Picture("diagram")]


def showing(simulation: Simulation, pictures: Sequence[Picture]) -> Showing:
    """`pictures` are those on screen."""
    model = simulation.model

    def lines(own: Sequence[Picture]) -> list[str]:
        return list(dict.fromkeys(line_of(model, picture) for picture in own))

    axes = next((one.variables for one in pictures if one.kind == "sample"), None) or axes_of(model)
    kinds = [picture.kind for picture in pictures]
    views = [view for view in ("intervals", "histograms", "means") if VIEWS[view] in kinds]
    return Showing(
        lines=lines(pictures),
        view="diagram" if kinds[0] == "diagram" else next(iter(views), ""),
        views={view: lines(in_view(simulation, pictures, kind)) for view, kind in VIEWS.items()},
        offers=lines(_offers(simulation, usual_pictures(simulation))),
        axes=list(map(typed_name, axes)),
        variables=list(map(typed_name, plottable(model).values())),
    )


def with_toggled(lines: Sequence[str], line: str) -> list[str]:
    """Without this line if they have it, and else with it. The last one stays."""
    return [own for own in lines if own != line] or [line] if line in lines else [*lines, line]


def with_axes(lines: Sequence[str], axes: Sequence[str]) -> list[str]:
    """With a sample of this y, x and any colour in place of their first, or else at their head."""
    place = next((place for place, line in enumerate(lines) if line.startswith(_OF_ROWS)), None)
    before, after = ((), lines) if place is None else (lines[:place], lines[place + 1 :])
    return list(dict.fromkeys([*before, _sample_line(*axes), *after]))
