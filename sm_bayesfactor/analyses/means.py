"""t tests on columns of measurements, for one group of rows or for many."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sm_bayesfactor.analyses.defaults import effect_prior
from sm_bayesfactor.analyses.reasons import details_of, first_reason, only
from sm_bayesfactor.analyses.statistics import TWO_SAMPLE_UNIT
from sm_bayesfactor.core.base import SIDES, Prior
from sm_bayesfactor.core.likelihoods.statistics import T
from sm_bayesfactor.core.numerics.arrays import Floats, Ints, check_choice
from sm_bayesfactor.core.summaries.samples import Moments, one_sample, two_samples
from sm_bayesfactor.core.summaries.tables import total
from sm_bayesfactor.display.wording import Wording, compared, dropped_note, listing
from sm_bayesfactor.readers.columns import exact_names, measurements
from sm_bayesfactor.readers.labels import categories, groups
from sm_bayesfactor.results.bayes_factor import BayesFactor

_CONSTANT = "the data are constant, so t is undefined"


@dataclass(frozen=True)
class TTest:
    """A requested test. It takes moments from rows, and finishes from moments."""

    value: Hashable
    group: Hashable
    paired_with: Hashable
    by: list[Hashable]
    levels: Sequence[Hashable] | None
    mu: float
    equal_var: bool
    alternative: str
    prior: Prior | None

    def __post_init__(self) -> None:
        check_choice("alternative", self.alternative, SIDES)
        if self.group is not None and self.paired_with is not None:
            raise ValueError("Give group= for two samples or paired_with= for pairs, not both.")
        if self.levels is not None and self.group is None:
            raise ValueError(
                "levels= chooses two labels of a column. Name that column with group=."
            )
        if not np.isfinite(self.mu):
            raise ValueError(f"mu must be a finite number; got {self.mu}.")

    @property
    def keys(self) -> list[Hashable]:
        """The columns that tell samples apart."""
        return self.by + ([] if self.group is None else [self.group])

    def moments_of_rows(self, data: pd.DataFrame) -> Moments:
        exact_names(data, [self.value, self.paired_with, *self.keys])
        values = measurements(data, self.value)
        others = 0.0 if self.paired_with is None else measurements(data, self.paired_with)
        return Moments.of_values(values - others, np.maximum(np.abs(values), np.abs(others)))

    def run(self, data: pd.DataFrame) -> BayesFactor:
        return self.finish(data, self.moments_of_rows(data), np.ones(len(data)))

    def _arms(self, keys: pd.DataFrame) -> tuple[Ints, list[Any]]:
        """0 and 1 for the two samples, -1 for a missing label, 2 for others; the two labels."""
        codes, found = categories(keys, self.group)
        labels = found.tolist()
        chosen = labels if self.levels is None else list(self.levels)
        if len(set(chosen)) != 2 or len(chosen) != 2 or not set(chosen) <= set(labels):
            raise ValueError(
                f"A t test compares two groups, and column {self.group!r} has {len(labels)}: "
                f"{listing(map(repr, labels))}. Choose two with levels=(first, second)."
            )
        arms = [chosen.index(label) if label in chosen else 2 for label in labels]
        return np.array([*arms, -1])[codes], chosen

    def _wording(self, labels: list[Any], dropped: Floats) -> Wording:
        mu, unit = f"{self.mu:.12g}", ""
        name, first, second = "one-sample t", f"the mean of {self.value}", mu
        if labels:
            name, unit = "Student t" if self.equal_var else "Welch t", TWO_SAMPLE_UNIT
            first += f" for {self.group} = {labels[0]}"
            second = f"that for {self.group} = {labels[1]}"
        elif self.paired_with is not None:
            name, second, unit = "paired t", f"that of {self.paired_with}", "pairs"
        if unit and self.mu:
            second += f" plus {mu}"
        words = compared(first, second, self.alternative, "equals")
        return Wording(name, *words, unit, dropped_note(dropped))

    def finish(self, keys: pd.DataFrame, moments: Moments, rows: Floats) -> BayesFactor:
        """`moments` summarises, for each row of `keys`, that many `rows` of the data."""
        owner, index = groups(keys, self.by)
        arm, labels = (0 * owner, []) if self.group is None else self._arms(keys)
        size = 1 if index is None else len(index)
        used = (owner >= 0) & (arm >= 0) & (arm < 2)
        lost = np.where(used, rows - moments.n, rows * (arm < 2))
        pooled = moments.take(used).pool(2 * owner[used] + arm[used], 2 * size)
        first, second = pooled.take(slice(0, None, 2)), pooled.take(slice(1, None, 2))
        sizes: dict[str, Floats] = {}
        with np.errstate(all="ignore"):
            if labels:
                found = two_samples(first, second, self.mu, equal_var=self.equal_var)
                least = np.minimum(first.n, second.n)
                few = (least < 1) | (found.df < 1) if self.equal_var else least < 2
                constant = first.constant & second.constant
                sizes = {"n1": first.n, "n2": second.n}
            else:
                found, few, constant = one_sample(first, self.mu), first.n < 2, first.constant
        reasons = first_reason({"a sample has fewer than two values": few, _CONSTANT: constant})
        t, df, n, difference, d = (only(values, reasons, index) for values in found)
        sizes["n_dropped"] = total(owner + 1, lost, size + 1)[1:]
        whole = {key: values.astype(np.int64) for key, values in sizes.items()}
        details = {"estimate": difference, "cohen_d": d, **details_of(whole, reasons, index)}
        test, wording = T(t, df, n, self.alternative), self._wording(labels, lost)
        return BayesFactor._of(test, effect_prior(self.prior), wording, index, **details)
