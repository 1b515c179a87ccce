"""The variables of a typed model, as it draws them."""

import numpy as np

from simcore.experiments.lab.lab import EXPERIMENT as LAB


def drawn(lines, count=40, **values):
    """Every variable of some samples, with the shape (samples, n)."""
    (cell,) = LAB.setup({"model": f"{lines}\nwatch nothing = 0", **values}).cells
    sample = cell.draw(range(count))
    return {name: np.broadcast_to(column, (count, sample.n)) for name, column in sample.columns.items()}
