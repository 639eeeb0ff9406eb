"""`BayesFactor`, the result of every test."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self, TypeAlias

import numpy as np
import pandas as pd
import scipy
from numpy.typing import ArrayLike

from sm_bayesfactor.core import sensitivity
from sm_bayesfactor.core.base import Prior, Test, evaluate
from sm_bayesfactor.core.calibration import calibrate, check_threshold
from sm_bayesfactor.core.grades import GradingName, grading_named
from sm_bayesfactor.core.likelihoods.p_value import PValue
from sm_bayesfactor.core.numerics.arrays import Floats, floats, refuse
from sm_bayesfactor.display import curves, numbers, summary
from sm_bayesfactor.display.wording import Wording
from sm_bayesfactor.results import frames

if TYPE_CHECKING:
    from matplotlib.axes import Axes

#: A scalar for one test, a Series for labelled tests, and otherwise an array.
Values: TypeAlias = Any

_MOST_CURVES = 10
_MOST_ONE_BY_ONE = 10_000


@dataclass(frozen=True, eq=False, repr=False)
class BayesFactor:
    """The evidence for H1 over H0, from one test or from many.

    Values are floats for one test, Series for labelled tests, and otherwise arrays.
    ``result[label]`` takes one test out of many.

    Attributes
    ----------
    statistic
        What was tested: its ``value``, degrees of freedom and ``n``.
    prior
        The prior under H1.

    Examples
    --------
    >>> result = smbf.bf_from_crosstab([[12, 3], [4, 11]])
    >>> round(result.bf10, 2), result.evidence()
    (14.84, 'positive for H1')
    """

    statistic: Test
    prior: Prior
    _log_bf10: Floats
    _wording: Wording
    _index: pd.Index | None = None
    #: Further columns of `to_frame`.
    _details: Mapping[str, Any] = field(default_factory=dict)
    #: For a maximum, the prior whose scale was searched.
    _searched: Prior | None = None

    __iter__ = None  # a result is not a tuple, and `[]` takes labels

    @classmethod
    def _of(
        cls,
        test: Test,
        prior: Prior,
        wording: Wording,
        index: pd.Index | None = None,
        **details: Any,
    ) -> Self:
        log_bf10 = evaluate(test, prior)
        if index is not None and log_bf10.shape != index.shape:
            raise ValueError(
                f"The prior must hold one value, or one for each of {len(index)} rows."
            )
        return cls(test, prior, log_bf10, wording, index, details)

    def _labelled(self, values: Any, name: str) -> Values:
        values = np.array(np.broadcast_to(values, self._log_bf10.shape))
        if self._index is not None:
            return pd.Series(values, index=self._index.copy(), name=name)
        return values if values.ndim else values.item()

    @property
    def log_bf10(self) -> Values:
        """The natural log of BF10. This is what is stored, and it never overflows."""
        return self._labelled(self._log_bf10, "log_bf10")

    @property
    def two_log_bf10(self) -> Values:
        """2 ln BF10, the scale of Kass and Raftery's grades."""
        return self._labelled(2 * self._log_bf10, "two_log_bf10")

    @property
    def bf10(self) -> Values:
        """How many times as likely the data are under H1 as under H0; inf beyond 1e308."""
        return self._labelled(frames.from_log(self._log_bf10), "bf10")

    @property
    def bf01(self) -> Values:
        """How many times as likely the data are under H0 as under H1."""
        return self._labelled(frames.from_log(-self._log_bf10), "bf01")

    @property
    def n(self) -> Values:
        """The number of independent units, which scales the prior."""
        return self._labelled(self.statistic.n, "n")

    @property
    def is_bound(self) -> bool:
        """Whether the prior was chosen to suit the data, so that BF10 is an upper bound."""
        return self.prior.is_bound or self._searched is not None

    def evidence(self, scale: GradingName = "kass-raftery") -> Values:
        """The grade in words; for many tests, an ordered categorical.

        Parameters
        ----------
        scale : {"kass-raftery", "kass-raftery-bf", "jeffreys", "lee-wagenmakers"}

        Examples
        --------
        >>> smbf.bf_from_z(0.3, n=500).evidence("lee-wagenmakers")
        'strong for H0'
        """
        if not self._log_bf10.ndim:
            return grading_named(scale).grade(float(self._log_bf10), bound=self.is_bound)
        grades = frames.grades(self._log_bf10, scale, bound=self.is_bound)
        if self._index is not None:
            return pd.Series(grades, index=self._index.copy(), name="evidence")
        return (
            grades
            if self._log_bf10.ndim == 1
            else self._labelled(np.asarray(grades).reshape(self._log_bf10.shape), "evidence")
        )

    def posterior_probability(self, prior_odds: float = 1) -> Values:
        """P(H1 given the data), where `prior_odds` is P(H1) / P(H0) before the data.

        Examples
        --------
        >>> round(smbf.bf_from_z(3.5, n=100).posterior_probability(prior_odds=1 / 99), 2)
        0.3
        """
        if isinstance(prior_odds, pd.Series) and not prior_odds.index.equals(self._index):
            raise ValueError("prior_odds has other labels than the result. Reindex it first.")
        odds = floats(prior_odds)
        refuse(~((odds > 0) & (odds < np.inf)), odds, "prior_odds must be finite and above 0")
        chance = scipy.special.expit(self._log_bf10 + np.log(odds))
        fits = chance.shape == self._log_bf10.shape
        return self._labelled(chance, "posterior_probability") if fits else chance

    def _column(self, name: str, scale: str) -> Any:
        return frames.column(
            name, self.statistic, self.prior, self._log_bf10, scale, bound=self.is_bound
        )

    def to_frame(self, scale: GradingName = "kass-raftery") -> pd.DataFrame:
        """One row for each test. This is the form in which to save results.

        Examples
        --------
        >>> smbf.bf_from_f([1.0, 9.0], 2, 57, n=60).to_frame()[["statistic", "n", "evidence"]]
           statistic     n         evidence
        0        1.0  60.0  positive for H0
        1        9.0  60.0    strong for H1
        """
        return self._frame(frames.STANDARD, scale)

    def _frame(self, names: tuple[str, ...], scale: str) -> pd.DataFrame:
        shape = self._log_bf10.shape
        columns = {"test": frames.flat(self._wording.test, shape)}
        columns |= {name: self._column(name, scale) for name in names}
        columns |= {name: frames.flat(values, shape) for name, values in self._details.items()}
        return pd.DataFrame(columns, index=None if self._index is None else self._index.copy())

    @property
    def _labels(self) -> pd.Index:
        return pd.RangeIndex(self._log_bf10.size) if self._index is None else self._index

    def _at(self, position: int) -> Self:
        shape = self._log_bf10.shape

        def one(values: Any) -> Any:
            return np.broadcast_to(values, shape).flat[position]

        return type(self)(
            self.statistic.row(shape, position),
            self.prior.row(shape, position),
            floats(one(self._log_bf10)),
            replace(self._wording, test=str(one(self._wording.test))),
            None,
            {name: one(values) for name, values in self._details.items()},
            self._searched and self._searched.row(shape, position),
        )

    def __getitem__(self, label: Hashable) -> Self:
        found = np.atleast_1d(np.arange(self._log_bf10.size)[self._labels.get_loc(label)])
        if len(found) != 1:
            raise KeyError(f"{label!r} names {len(found)} tests. Give the whole label of one.")
        return self._at(int(found[0]))

    def _each(self) -> dict[int, Self]:
        """The tests that have a result, by position."""
        positions = np.flatnonzero(~np.isnan(self._log_bf10))
        if not 0 < len(positions) <= _MOST_ONE_BY_ONE:
            raise ValueError(
                f"This takes 1 to {_MOST_ONE_BY_ONE} tests that have a result, and there are "
                f"{len(positions)}. Select one with result[label]."
            )
        return {position: self._at(position) for position in positions.tolist()}

    def _stacked(self, frame_of: Callable[[Self], pd.DataFrame]) -> pd.DataFrame:
        parts = {position: frame_of(one) for position, one in self._each().items()}
        if not self._log_bf10.ndim:
            return parts[0]
        keys = self._labels[list(parts)]
        return pd.concat(parts.values(), keys=keys, names=list(keys.names))

    def summary(self, scale: GradingName = "kass-raftery") -> str:
        """The result in words, as `print` and notebooks show it.

        Examples
        --------
        >>> print(smbf.bf_from_t(2.9, 29, n=30).summary().splitlines()[5])
          BF10         7.12
        """
        grading, wording = grading_named(scale), self._wording
        lines = summary.hypotheses(wording)
        if self._log_bf10.ndim:
            preview = frames.preview(self._frame(frames.PREVIEWED, scale), bound=self.is_bound)
            title = f"Bayes factors of {self._log_bf10.size} tests"
            return summary.Summary.of(title, lines + summary.notes(wording), *preview)
        log_bf10 = float(self._log_bf10)
        if np.isnan(log_bf10):
            lines.append(("No test", self._details.get("reason") or "An input is missing."))
        else:
            lines += [("Statistic", numbers.statistic(self.statistic)), ("Prior", repr(self.prior))]
            lines += summary.verdict(log_bf10, grading, bound=self.is_bound)
            if not self.is_bound:
                lines += summary.robustness(self.statistic, self._family, grading)
            lines += summary.estimates(self._details)
        return summary.Summary.of(f"Bayes factor: {wording.test}", lines + summary.notes(wording))

    def __repr__(self) -> str:
        return str(self.summary())

    def _repr_html_(self) -> str:
        return str(self.summary()._repr_html_())  # type: ignore[attr-defined]

    def report(self, scale: GradingName = "kass-raftery") -> Values:
        """One sentence for a paper, in APA style; for many tests, one each.

        Examples
        --------
        >>> smbf.bf_from_t(2.9, 29, n=30).report()  # doctest: +ELLIPSIS
        'The evidence was positive for H1 (...), t(29) = 2.90, n = 30, p = .007, BF10 = 7.12, ...'
        """
        grading, bound = grading_named(scale), self.is_bound
        sentences = [
            summary.sentence(
                one.statistic, one.prior, float(one._log_bf10), one._wording, grading, bound=bound
            )
            for one in map(self._at, range(self._log_bf10.size))
        ]
        return self._labelled(np.array(sentences, object).reshape(self._log_bf10.shape), "report")

    @property
    def _family(self) -> Prior:
        """The prior whose scale can be varied."""
        if isinstance(self.statistic, PValue):
            raise ValueError(
                "A bound from a p-value has no n, and so no scale to vary. Give the statistic and "
                "its n to bf_from_z, bf_from_t, bf_from_chi2 or bf_from_f."
            )
        return self._searched or self.prior.varied(self.statistic)

    def _scales(self, values: ArrayLike | None) -> Floats:
        if values is None:
            return sensitivity.default_settings(self.statistic, self._family)
        return sensitivity.checked_settings(self._family, floats(values).ravel())

    def sensitivity(
        self, values: ArrayLike | None = None, scale: GradingName = "kass-raftery"
    ) -> pd.DataFrame:
        """BF10 at other scales of the prior.

        Parameters
        ----------
        values : array_like, optional
            By default, a grid that spans the usual scales, the prior in use and the maximum.
        scale : str
            The scale of evidence, as in `evidence`.

        Examples
        --------
        >>> smbf.bf_from_chi2(12.65, 6, n=707).sensitivity([10, 636])[["c", "evidence"]]
               c            evidence
        0   10.0  very strong for H0
        1  636.0     positive for H1
        """
        return self._stacked(
            lambda one: frames.curve(one.statistic, one._family, one._scales(values), scale)
        )

    def regions(self, scale: GradingName = "kass-raftery") -> pd.DataFrame:
        """The ranges of the prior's scale over which the grade stays the same.

        Examples
        --------
        >>> smbf.bf_from_chi2(12.65, 6, n=707).regions().round(1).head(2)
           lower  upper            evidence
        0    0.0   16.5  very strong for H0
        1   16.5   35.9       strong for H0
        """
        return self._stacked(lambda one: frames.regions(one.statistic, one._family, scale))

    def maximum(self) -> Self:
        """The result at the scale that favours H1 most. It is an upper bound, and says so.

        Where the curve has no peak, the scale is the limit that it rises toward, such as 0.

        Examples
        --------
        >>> best = smbf.bf_from_chi2(12.65, 6, n=707).maximum()
        >>> best.prior, best.evidence()
        (Dirichlet(c=636.895), 'at most positive for H1')
        """
        if isinstance(self.statistic, PValue):
            return self
        family = self._family
        best, height = sensitivity.maximum(self.statistic, family)
        best = np.broadcast_to(best, self._log_bf10.shape)
        prior = family.set_to(best if best.ndim else float(best))
        return replace(
            self, prior=prior, _log_bf10=np.broadcast_to(height, best.shape), _searched=family
        )

    def plot(
        self,
        values: ArrayLike | None = None,
        *,
        scale: GradingName = "kass-raftery",
        ax: "Axes | None" = None,
    ) -> "Axes":
        """Draw `sensitivity` over the bands of evidence, for up to ten tests.

        Examples
        --------
        >>> smbf.bf_from_chi2(12.65, 6, n=707).plot().get_ylabel()
        '2 ln BF10'
        """
        if self._log_bf10.size > _MOST_CURVES:
            raise ValueError(
                f"plot() draws at most {_MOST_CURVES} curves. Select one test with result[label], "
                "or compare them all with result.to_frame().bf.plot()."
            )
        names = frames.label_texts(self._labels)
        drawn = [(names[i], one.statistic, one._family) for i, one in self._each().items()]
        title = f"Sensitivity to the scale of {type(self._family).__name__}"
        if not self._log_bf10.ndim:
            title += f"\n{numbers.statistic(self.statistic)}"
        grading = grading_named(scale)
        return curves.plot_sensitivity(
            ax, drawn, self._scales(values), grading, title, bound=self.is_bound
        )

    def calibration(self, threshold: float = 10) -> pd.DataFrame:
        """How often a study of this size gives each verdict, under H0 and under H1's prior.

        The chances are exact, given the statistic's distribution. `favors_h1` is that of
        BF10 >= `threshold`, and `favors_h0` that of BF01 >= `threshold`. `as_extreme` is
        P(BF10 >= observed) under H0, and P(BF10 <= observed) under H1.

        Examples
        --------
        >>> smbf.bf_from_z(2.5, n=400).calibration(10).round(3)
            favors_h1  favors_h0  inconclusive  as_extreme
        H0      0.001      0.762         0.237       0.012
        H1      0.871      0.047         0.082       0.099
        """
        check_threshold(threshold)
        if self._searched is not None or isinstance(self.statistic, PValue):
            raise ValueError("A bound has no prior fixed in advance. Calibrate a result that has.")
        columns = ["favors_h1", "favors_h0", "inconclusive", "as_extreme"]
        return self._stacked(
            lambda one: pd.DataFrame(
                calibrate(one.statistic, one.prior, threshold), index=["H0", "H1"], columns=columns
            )
        )
