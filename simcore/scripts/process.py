"""The part of a script that draws a sample from a process."""

from collections.abc import Iterable

from simcore.engine.arrays import Floats
from simcore.engine.cancellation import cancellable
from simcore.model.process import Process
from simcore.numbers import typed
from simcore.scripts.languages import Language
from simcore.theory.laws import Law
from simcore.theory.noise_laws import BetaNoise, ResidualNoise, StudentNoise
from simcore.theory.x_laws import ListedX

_MOST_LISTED = 100

# A law in terms of Language.draws. {a} and {b} are its arguments.
_X = {
    "exponential": "{exponential} / {a}",
    "uniform": "{a} + ({b} - {a}) * {uniform}",
    "normal": "{a} + {b} * {normal}",
    "lognormal": "{lognormal}",
    "grid": "{a} + ({b} - {a}) * {count} / (n - 1)",
    "dummy": "floor(({count} + 1) * {a} + 0.5) - floor({count} * {a} + 0.5)",
}
_NOISE = {
    "normal": "{normal}",
    "uniform": "sqrt(12) * ({uniform} - 0.5)",
    "exponential": "{exponential} - 1",
    "laplace": "({exponential} - {exponential}) / sqrt(2)",
    "cauchy": "{cauchy}",
}


def literal(value: float) -> str:
    return f"({typed(value)})" if value < 0 else typed(value)


def numbers(values: Iterable[float]) -> list[str]:
    return [typed(value) for value in cancellable(values)]


def _spelled(template: str, law: Law, language: Language) -> str:
    a, b = [*map(literal, law.args), "", ""][:2]
    return template.format(a=a, b=b, **{name: code.format(a, b) for name, code in language.draws.items()})


def x_definitions(process: Process, language: Language) -> list[str]:
    law, moved = process.x, f" + {literal(process.x_offset)}" if process.x_offset else ""
    if isinstance(law, ListedX):
        draw = language.draws["recycle"].format("x_values") + moved
        return [language.vector("x_values", numbers(law.listed())), language.function("draw_x", "n", [], draw)]
    draw = _spelled(_X[law.name], law, language)
    if process.persistence:
        mean = literal(process.x_moments()[0])
        draw = f"{mean} + ar1({draw} - {mean}, {typed(process.persistence.rho_x)})"
    return [language.function("draw_x", "n", [], draw + moved)]


def fixed_x_definition(x: Floats, language: Language) -> str:
    if len(x) <= _MOST_LISTED:
        return "# The same fixed x as on screen\n" + language.vector("x_fixed", (f"{value:.12g}" for value in x))
    matched = f"x_fixed = {typed(x.mean())} + {typed(x.std(ddof=1))} * (x_fixed - mean(x_fixed)) / sqrt(var(x_fixed))"
    comment = "# A fixed x with the same mean and spread as the one on screen"
    return "\n".join([comment, language.line(f"x_fixed = draw_x({len(x)})"), language.line(matched)])


def noise_definitions(process: Process, language: Language) -> list[str]:
    law = process.noise
    if isinstance(law, ResidualNoise):
        draw = language.draws["resample"].format("residuals")
        return [language.vector("residuals", numbers(law.standard)), language.function("draw_noise", "n", [], draw)]
    if isinstance(law, BetaNoise):
        template = "({{beta}} - {:.10g}) / {:.10g}".format(*law.raw_moments())
    else:
        template = f"{law.scale():.10g} * {{t}}" if isinstance(law, StudentNoise) else _NOISE[law.name]
    return [language.function("draw_noise", "n", [], _spelled(template, law, language))]


def sample_steps(process: Process, language: Language) -> list[str]:
    """From n and x to y."""
    normal, uniform = language.draws["normal"], language.draws["uniform"]
    steps, line = ["noise = draw_noise(n)"], "beta0 + beta1 * x"

    def mix(rho: float, shared: str, own: str) -> str:
        return f"{literal(rho)} * {shared} + sqrt(1 - {literal(rho)}**2) * {own}"

    if part := process.endogeneity:
        mean, sd = map(literal, process.x_moments())
        steps += [f"z = {normal}  # the instrument", f"v = (x - {mean}) / {sd}"]
        steps += [f"x = {mean} + {sd} * ({mix(part.strength, 'z', 'v')})", f"noise = {mix(part.rho, 'v', 'noise')}"]
    if outliers := process.outliers:
        steps.append(f"noise = noise * (1 + {typed(outliers.size - 1)} * ({uniform} < {typed(outliers.share)}))")
    if process.persistence:
        steps.append(f"noise = ar1(noise, {typed(process.persistence.rho_noise)})")
    if process.unequal:
        steps.append(f"noise = noise * abs(x + {literal(process.unequal.shift)})**{typed(process.unequal.gamma)}")
    if process.second:
        mean, sd = map(literal, process.x_moments())
        steps.append(f"z = {mix(process.second.rho, f'(x - {mean})', f'{sd} * {normal}')}")
        line += f" + {literal(process.second.beta2)} * z"
    steps.append(f"y = {line} + sigma * noise")
    return steps + ([f"x = x + {typed(part.x_error)} * {normal}  # as measured"] if part and part.x_error else [])
