"""Samples of a typed model with what we find in each, for R and statsmodels to fit again."""

import subprocess

import numpy as np
import pandas as pd
import pytest

import simcore

PANEL = """
groups = 9
size = 7
a = normal(0, 1) per group
c = normal(0, 1) per time
z = normal(0, 1)
q = uniform(-1, 2)
v = normal(0, 1)
w = exponential(1)
g = floor(uniform(1, 4))
h = floor(uniform(0, 3))
d = bernoulli(0.5)
u = normal(0, 1) + 0.3*c
x = 3 + z + 0.5*q + v + a
y = 1 + x - u + a + c + v + t(4)*(1 + w)
won = bernoulli(logistic(0.3*x - u - 1))
seen = bernoulli(0.8)
count = poisson(exp(0.2*x - 0.4*u + 0.3*a))
gap = sqrt(q + 0.7)
j = normal(0, 1) times 6
"""
TERMS = ["intercept", "x", "u"]
ROBUST = ["HC0", "HC1", "HC2", "HC3"]
# Our arguments → the rows and the weights that they mean
ROWS = {
    "": lambda data: data.assign(weight=1.0),
    ", where = seen": lambda data: data[data.seen == 1].assign(weight=1.0),
    ", weights = w": lambda data: data.assign(weight=data.w),
    ", weights = w*seen, where = z > -1": lambda data: data[(data.seen == 1) & (data.z > -1)].assign(weight=data.w),
}


def fitted(fit, terms=TERMS, asked=("coef", "se", "p"), process=PANEL, also=()):
    """Some samples, each with what we find in it. Those from the third on come from blocks in another memory order.

    Further lines after the `fit` are those that it builds on.
    """
    fit, _, earlier = fit.partition("\n")
    numbers = [f"{what}(fit, {term})" for what in asked for term in terms] + list(also)
    watches = "".join(f"watch number{i} = {number}\n" for i, number in enumerate(numbers))
    model = f"{process}\n{earlier}\nfit = {fit}\n{watches}"
    (draws,) = simcore.run("lab", model=model, m=70, workers=1).progress.draws.values()
    for row in (0, 3, 69):
        sample = draws.cell.sample(row)
        data = pd.DataFrame({name: values for name, values in sample.columns.items() if name.isidentifier()})
        data["group"], data["time"] = np.divmod(np.arange(sample.n), sample.n // sample.groups) + np.array([[1], [1]])
        yield data, [draws[f"watch.number{i}"].values()[row] for i in range(len(numbers))]


def table(reference, terms=slice(None)):
    return np.concatenate([np.asarray(v)[terms] for v in (reference.params, reference.bse, reference.pvalues)])


def in_r(code, samples, folder):
    """What the code gives for each sample, which it finds in `d`."""
    pd.concat(samples, keys=range(len(samples)), names=["sample"]).to_csv(folder / "samples.csv", float_format="%.17g")
    loop = f"for (d in split(read.csv('samples.csv'), ~sample)) cat(sprintf('%.17g', {{{code}}}), '\\n')"
    (folder / "fit.R").write_text(f"library(sandwich)\n{loop}")
    done = subprocess.run(["Rscript", "--vanilla", "fit.R"], capture_output=True, text=True, cwd=folder)
    assert done.returncode == 0, done.stderr
    return np.array([line.replace("NA", "nan").split() for line in done.stdout.splitlines()], float)


def same(expected, tolerance=1e-9):
    return pytest.approx(np.asarray(expected), rel=tolerance, abs=0)
