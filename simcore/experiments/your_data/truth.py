"""“Use as the truth”: a line becomes the process of the Estimates and Inference tabs, and any other fit a model."""

from simcore.errors import InputError
from simcore.experiments import experiments, find
from simcore.experiments.lab.settings import TABLE
from simcore.experiments.setup import Setup
from simcore.experiments.your_data.as_model import model_from
from simcore.experiments.your_data.observed import model_and_term
from simcore.model.datasets import Values
from simcore.theory.noise_laws import ResidualNoise
from simcore.theory.x_laws import ObservedX


def setups_from(fitted: Setup, own_residuals: bool) -> list[Setup]:
    """`fitted` is a setup of either data tab. Raises InputError."""
    model, term = model_and_term(fitted)
    fit = model.fit
    if not fit.residual_sd > 0:
        raise InputError("This fit leaves no residuals, so there is no noise to simulate.")
    if len(model.slopes) > 1 or fit.is_weighted or fit.effects or fit.family:
        text, table = model_from(model, term, own_residuals)
        return [find("lab").setup({"model": text, TABLE.key: table})]
    x = Values(next(iter(fit.regressors.values())))
    values = {
        "beta0": float(fit.estimates[0]) * fit.intercept,
        "beta1": float(fit.estimates[-1]),
        "sigma": fit.residual_sd,
        "x": ObservedX(data=x),
        "noise": ResidualNoise(data=Values(fit.residuals)) if own_residuals else "normal",
        "design": "fixed",
        "x0": float(x.array.mean()),
    }
    chosen = [e for e in experiments().values() if e.chapter in ("Estimates", "Inference")]
    return [e.setup({param.key: values[param.key] for param in e.params if param.key in values}) for e in chosen]
