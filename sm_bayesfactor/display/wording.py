"""The words that go with a result."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from sm_bayesfactor.core.base import Prior
from sm_bayesfactor.core.numerics.arrays import Ints, Numbers
from sm_bayesfactor.core.summaries.tables import pair_up

BOUND_MARK = " (upper bound)"
#: H1 in words, for each value of `alternative`.
RELATIONS = {"two-sided": "differs from", "greater": "is greater than", "less": "is less than"}


@dataclass(frozen=True, eq=False)
class Wording:
    #: The name of the test, or an array with one name for each test.
    test: Any
    null: str
    alternative: str
    #: What n counts.
    unit: str = ""
    notes: tuple[str, ...] = ()


def compared(subject: str, reference: str, alternative: str, equal: str = "is") -> tuple[str, str]:
    """H0 and H1 for one quantity."""
    return f"{subject} {equal} {reference}", f"{subject} {RELATIONS[alternative]} {reference}"


def listing(items: Iterable[object], most: int = 8) -> str:
    texts = [str(item) for item in items]
    rest = f" and {len(texts) - most} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def dropped_note(count: Numbers) -> tuple[str, ...]:
    total = np.sum(count)
    return (f"Observations dropped for a missing value: {total:.0f}.",) if total else ()


def prior_labels(
    prior: Prior, shape: tuple[int, ...], alternative: str, *, bound: bool
) -> tuple[list[str], Ints]:
    """The distinct priors of an array of tests as text, and which of them each test has."""
    mark = f", one-sided: {alternative}" * (alternative != "two-sided") + BOUND_MARK * bound
    codes: Ints = np.zeros(int(np.prod(shape)), dtype=np.intp)
    if not prior.shape:
        return [repr(prior) + mark], codes
    for name in prior.per_row:
        values = np.broadcast_to(getattr(prior, name), shape).ravel()
        codes = pair_up(codes, np.unique(values, return_inverse=True)[1])[0]
    first = np.unique(codes, return_index=True)[1]
    return [repr(prior.row(shape, position)) + mark for position in first], codes
