"""Sample moments that can be pooled in any order, and the t statistics that follow from them."""

from typing import NamedTuple, Self

import numpy as np

from sm_bayesfactor.core.numerics.arrays import Bools, Floats, Ints, floats
from sm_bayesfactor.core.summaries.tables import total

_ROUNDING = 4 * np.finfo(float).eps


class Moments(NamedTuple):
    """One entry for each sample. The mean is anchor + offset, which keeps digits far from zero."""

    n: Floats
    anchor: Floats
    offset: Floats
    squares: Floats
    #: The size of the numbers that the values came from, which sets their rounding error.
    magnitude: Floats

    @classmethod
    def of_values(cls, values: Floats, magnitude: Floats) -> Self:
        """Each value as a sample of one, or of none where it is missing."""
        seen, zeros = ~np.isnan(values), np.zeros(len(values))
        return cls(
            floats(seen), np.where(seen, values, 0), zeros, zeros, np.where(seen, magnitude, 0)
        )

    def pool(self, owner: Ints, size: int) -> "Moments":
        """Merge the samples that have the same owner."""
        n, anchor, magnitude = total(owner, self.n, size), np.zeros(size), np.zeros(size)
        filled = self.n > 0
        anchor[owner[filled]] = self.anchor[filled]
        means = self.anchor - anchor[owner] + self.offset
        offset = total(owner, self.n * means, size) / np.maximum(n, 1)
        squares = total(owner, self.squares + self.n * (means - offset[owner]) ** 2, size)
        np.maximum.at(magnitude, owner, self.magnitude)
        return Moments(n, anchor, offset, squares, magnitude)

    def take(self, rows: slice | Bools) -> "Moments":
        return Moments(*(values[rows] for values in self))

    @property
    def constant(self) -> Bools:
        """Whether the values differ by no more than rounding."""
        return np.sqrt(self.squares) <= np.sqrt(self.n) * _ROUNDING * self.magnitude


class Contrast(NamedTuple):
    """A t statistic with its degrees of freedom, effective n, mean difference and Cohen's d."""

    t: Floats
    df: Floats
    n: Floats
    difference: Floats
    cohen_d: Floats


def one_sample(sample: Moments, mu: float) -> Contrast:
    difference = sample.anchor - mu + sample.offset
    d = difference / np.sqrt(sample.squares / (sample.n - 1))
    return Contrast(d * np.sqrt(sample.n), sample.n - 1, sample.n, difference, d)


def effective_n(first: Floats, second: Floats) -> Floats:
    """The n under which the effect of a two-sample test is Cohen's d."""
    return first * second / (first + second)


def two_samples(first: Moments, second: Moments, mu: float, *, equal_var: bool) -> Contrast:
    difference = first.anchor - second.anchor - mu + (first.offset - second.offset)
    n, df = effective_n(first.n, second.n), first.n + second.n - 2
    d = difference / np.sqrt((first.squares + second.squares) / df)
    if equal_var:
        return Contrast(d * np.sqrt(n), df, n, difference, d)
    one, two = (sample.squares / (sample.n - 1) / sample.n for sample in (first, second))
    share = one / (one + two)
    welch_df = 1 / (share**2 / (first.n - 1) + (1 - share) ** 2 / (second.n - 1))
    return Contrast(difference / np.sqrt(one + two), welch_df, n, difference, d)
