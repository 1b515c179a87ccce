"""How two fits of observed data relate: by their rows, and as a smaller model inside a larger."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from simcore.estimators.data.generalised import GeneralisedRegression
from simcore.estimators.data.regression import Wald, chi_square_test, f_test
from simcore.estimators.data.specification import Specification


def same_rows(one: Specification, other: Specification) -> bool:
    return one.data.title == other.data.title and np.array_equal(one.frame.rows, other.frame.rows)


def same_response(one: Specification, other: Specification) -> bool:
    return (
        one.method == other.method
        and np.array_equal(one.fit.y, other.fit.y)
        and np.array_equal(one.fit.weights, other.fit.weights)
    )


def nested_test(small: Specification, large: Specification, kind: str) -> Wald | None:
    """That the larger adds nothing, if it can give every fit that the smaller can. The numbers tell, not the names.

    It uses the larger's errors, unless that absorbs more: absorbed effects have only the classical test.
    """
    inner, outer = small.fit, large.fit
    if not (same_rows(small, large) and same_response(small, large) and inner.df > outer.df):
        return None
    own, theirs = small.frame.absorbed, large.frame.absorbed
    # Random values for the groups lie in the larger model only if every such set of values does.
    luck = np.random.default_rng(0)
    vectors = [*inner.basis.vectors, *(luck.random(one.size)[one.codes] * inner.root for one in own)]
    loads = []
    for vector in vectors:
        rest, own_loads = outer.basis.project(outer.prepared(vector / inner.root))
        if np.linalg.norm(rest) > 1e-7 * np.linalg.norm(vector * outer.root / inner.root):
            return None
        loads.append(own_loads)
    count = inner.df - outer.df
    if (
        isinstance(inner, GeneralisedRegression)
        and isinstance(outer, GeneralisedRegression)
        and outer.kind_used(kind) == "classical"
    ):
        return chi_square_test("classical", inner.deviance - outer.deviance, count)
    if count == len(outer.terms) - len(inner.terms) and bool(own) == bool(theirs):
        return outer.test_of(np.linalg.svd(np.array(loads[: len(inner.terms)]))[2][-count:], kind)
    f = max(inner.rss - outer.rss, 0) / count / (outer.rss / outer.df) if outer.rss and outer.df else np.nan
    return f_test("classical", f, count, outer.df)


def nested_tests(fitted: Sequence[tuple[Specification, str]]) -> Iterator[tuple[int, int, Wald]]:
    """Each model, given with its kind of errors, against the largest that lies inside it. They count from 1."""
    order = sorted(range(len(fitted)), key=lambda place: fitted[place][0].fit.df)
    for large, (model, kind) in enumerate(fitted):
        tests = (
            (small + 1, large + 1, test) for small in order if (test := nested_test(fitted[small][0], model, kind))
        )
        yield from islice(tests, 1)
