"""Sample moments that can be pooled in any order, and the t statistics that follow from them."""

from typing import Any, NamedTuple, Self

import numpy as np

from sm_bayesfactor.core.numerics.arrays import Bools, Floats, Ints, Numbers, floats
from sm_bayesfactor.core.summaries.tables import total

_ROUNDING = 4 * np.finfo(float).eps
#: What a subtraction of larger numbers leaves, as in (x + 0.1) - x: absolute, and relative below 1.
_RESIDUE = 1e-9


def is_rounding(spread: Numbers, magnitude: Numbers) -> Bools:
    """Whether an SD is no more than the rounding error of numbers of this size."""
    return np.asarray(
        spread <= np.maximum(_ROUNDING * magnitude, _RESIDUE * np.minimum(magnitude, 1))
    )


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
        anchor, magnitude = np.where(seen, values, 0), np.where(seen, magnitude, 0)
        return cls(floats(seen), anchor, zeros, zeros, magnitude)

    @classmethod
    def of_groups(cls, values: Floats, owner: Ints, size: int, coarseness: float = 1) -> Self:
        """A sample for each owner. `coarseness` is the values' rounding error over a float's."""
        if (missing := np.isnan(values)).any():
            values, owner = values[~missing], owner[~missing]
        n, anchor = floats(np.bincount(owner, minlength=size)), np.zeros(size)
        anchor[owner] = values
        rest = values - anchor[owner]
        offset = total(owner, rest, size) / np.maximum(n, 1)
        rest -= offset[owner]
        return cls(n, anchor, offset, total(owner, rest * rest, size), np.abs(anchor) * coarseness)

    @classmethod
    def of_summary(cls, mean: Floats, sd: Floats, n: Floats) -> Self:
        mean, sd, n = np.broadcast_arrays(mean, sd, n)
        return cls(n, mean, np.zeros(n.shape), sd**2 * (n - 1), np.zeros(n.shape))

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

    def accumulated(self) -> "Moments":
        """Each sample merged with all that come before it, by Welford's updates."""
        n, anchor = np.cumsum(self.n), self.anchor[np.argmax(self.n > 0)]
        means = self.anchor - anchor + self.offset
        offset = np.cumsum(self.n * means) / np.maximum(n, 1)
        shift = (means - np.r_[0, offset[:-1]]) ** 2 * self.n * (n - self.n) / np.maximum(n, 1)
        squares, magnitude = np.cumsum(self.squares + shift), np.maximum.accumulate(self.magnitude)
        return Moments(n, np.full(len(n), anchor), offset, squares, magnitude)

    def take(self, rows: Any) -> "Moments":
        return Moments(*(values[rows] for values in self))

    @property
    def mean(self) -> Floats:
        return np.where(self.n > 0, self.anchor + self.offset, np.nan)

    @property
    def successes(self) -> Floats:
        """For samples of 0 and 1: how many are 1."""
        return floats(np.round(self.n * np.nan_to_num(self.mean)))

    @property
    def variance(self) -> Floats:
        return self.squares / np.where(self.n > 1, self.n - 1, np.nan)

    @property
    def constant(self) -> Bools:
        """Whether the values differ by no more than rounding."""
        return is_rounding(np.sqrt(self.squares / np.maximum(self.n, 1)), self.magnitude)


class Contrast(NamedTuple):
    """A t statistic, its degrees of freedom and effective n, and the effect that it tests."""

    t: Floats
    df: Floats
    n: Floats
    estimate: Floats
    std_error: Floats
    cohen_d: Floats
    #: Where Welch's df were lowered to what the sample sizes allow.
    capped: Bools | bool = False


def one_sample(sample: Moments, mu: float) -> Contrast:
    sd = np.sqrt(sample.variance)
    d, root = (sample.anchor - mu + sample.offset) / sd, np.sqrt(sample.n)
    return Contrast(d * root, sample.n - 1, sample.n, sample.mean, sd / root, d)


def effective_n(first: Floats, second: Floats) -> Floats:
    """The n under which the effect of a two-sample test is Cohen's d."""
    return first * second / (first + second)


def _welch_df(share: Floats, first: Floats, second: Floats) -> Floats:
    """`share` is the first sample's part in the variance of the difference."""
    return 1 / (share**2 / (first - 1) + (1 - share) ** 2 / (second - 1))


def two_samples(first: Moments, second: Moments, mu: float, *, equal_var: bool) -> Contrast:
    excess = first.anchor - second.anchor - mu + (first.offset - second.offset)
    n, df = effective_n(first.n, second.n), floats(first.n + second.n - 2)
    sd = np.sqrt((first.squares + second.squares) / df)
    error, capped = floats(sd / np.sqrt(n)), np.zeros(np.shape(df), dtype=bool)
    if not equal_var:
        one, two = first.variance / first.n, second.variance / second.n
        # A small sample whose variance is low by chance must not borrow the other's df.
        most = _welch_df(second.n / (first.n + second.n), first.n, second.n)
        error = floats(np.sqrt(one + two))
        df = _welch_df(one / (one + two), first.n, second.n)
        capped, df = df > most * (1 + 1e-9), np.minimum(df, most)
    return Contrast(excess / error, df, n, excess + mu, error, excess / sd, capped)


def one_way(groups: Moments) -> tuple[Floats, Floats, Floats]:
    """Welch's F and its two df, for samples along the last axis. Empty ones are left out."""
    used = groups.n > 0
    k, weights = used.sum(axis=-1), np.where(used, groups.n / groups.variance, 0)
    shares = weights / weights.sum(axis=-1, keepdims=True)
    means = np.where(used, groups.mean, 0)
    means -= np.sum(shares * means, axis=-1, keepdims=True)

    def spread(parts: Floats) -> Floats:
        return floats(np.sum(np.where(used, (1 - parts) ** 2 / (groups.n - 1), 0), axis=-1))

    # As for two samples, the df are at most those that equal variances would give.
    noise = np.maximum(spread(shares), spread(groups.n / groups.n.sum(axis=-1, keepdims=True)))
    f = np.sum(weights * means**2, axis=-1) / (k - 1) / (1 + 2 * (k - 2) * noise / (k**2 - 1))
    return f, k - 1.0, (k**2 - 1) / (3 * noise)
