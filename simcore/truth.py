"""“Use as the truth”: a fitted line becomes the process of the Estimates and Inference tabs."""

from simcore.errors import InputError
from simcore.estimators.resampling import Specification
from simcore.experiments import experiments
from simcore.model.datasets import Values
from simcore.study.experiment import Setup
from simcore.theory.noise_laws import ResidualNoise
from simcore.theory.x_laws import ObservedX


def setups_from(fitted: Setup, own_residuals: bool) -> list[Setup]:
    """`fitted` is a setup of either data tab."""
    model = Specification(fitted["data"], fitted["degree"], fitted["intercept"])
    fit, x = model.fit, model.data.columns[1]
    if len(fit.terms) - model.intercept > 1:
        raise InputError("Only a straight line on one regressor can become the truth.")
    if not fit.residual_sd > 0:
        raise InputError("This fit leaves no residuals, so there is no noise to simulate.")
    values = {
        "beta0": float(fit.estimates[0]) * model.intercept,
        "beta1": float(fit.estimates[-1]),
        "sigma": fit.residual_sd,
        "x": ObservedX(data=x),
        "noise": ResidualNoise(data=Values(fit.residuals)) if own_residuals else "normal",
        "design": "fixed",
        "x0": float(x.array.mean()),
    }
    chosen = [e for e in experiments().values() if e.chapter in ("Estimates", "Inference")]
    return [e.setup({param.key: values[param.key] for param in e.params if param.key in values}) for e in chosen]
