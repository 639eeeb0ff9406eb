"""`bf_summary_col`: regressions side by side, with Bayes factors."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from sm_bayesfactor.analyses.defaults import joint_prior
from sm_bayesfactor.analyses.models.coefficients import of_hypothesis
from sm_bayesfactor.analyses.models.rows import sized_fit
from sm_bayesfactor.analyses.models.terms import by_coefficient
from sm_bayesfactor.core.base import Prior
from sm_bayesfactor.core.hypotheses import Side
from sm_bayesfactor.core.inference.coefficients import UnknownNameError
from sm_bayesfactor.core.inference.fit import Fit
from sm_bayesfactor.core.record import Record
from sm_bayesfactor.display import numbers, priors
from sm_bayesfactor.readers.fits.classes import TestName
from sm_bayesfactor.readers.restrictions.spellings import Hypothesis


@dataclass(frozen=True)
class _Column:
    """What `summary_col` reads of a fit, with the standard errors and p-values of our tests."""

    result: Any
    params: pd.Series
    bse: Any
    pvalues: Any
    model: SimpleNamespace
    rsquared: float
    rsquared_adj: float

    @property
    def tvalues(self) -> Any:
        return self.params / self.bse

    def conf_int(self, alpha: float) -> Any:
        """`summary_col` asks for it, and does not show it."""
        return np.full((len(self.params), 2), np.nan)


def _column(result: Any, fit: Fit, record: Record) -> _Column:
    remarks = fit.remarks
    table = pd.DataFrame(
        {
            "estimate": record.details.estimate,
            "error": record.details.std_error,
            "p": record.test.p_value(),
        },
        index=record.index,
    )
    if remarks.nuisance is not None:
        table = pd.concat(
            [table, pd.DataFrame(remarks.nuisance, fit.coefficients.nuisance, table.columns)]
        )
    model = SimpleNamespace(endog_names=remarks.response, exog_names=list(table.index))
    return _Column(result, table["estimate"], table["error"], table["p"], model, *remarks.r_squared)


def _on_results(
    info: Mapping[str, Any], results: Sequence[Any]
) -> dict[str, Callable[[_Column], Any]]:
    """The user's `info_dict`, whose functions take the fit and may be listed by its class."""

    def cell(label: str) -> Callable[[_Column], Any]:
        def value(column: _Column) -> Any:
            own = info.get(type(getattr(column.result, "model", None)).__name__, info)
            return own[label](column.result) if callable(own.get(label)) else ""

        return value

    chosen = [info.get(type(getattr(result, "model", None)).__name__, info) for result in results]
    return {label: cell(label) for own in chosen for label in own if callable(own[label])}


def _joint(fits: Sequence[Fit], H: Hypothesis, prior: Prior | None) -> list[str]:
    """Blank for a model that lacks some of the coefficients, and an error if all do."""
    cells, unknown = [], None
    for fit in fits:
        try:
            record = of_hypothesis(fit, H, None, prior, Side.BOTH)
            cells.append(numbers.bayes_factor(float(record.log_bf10)))
        except UnknownNameError as error:
            cells.append("")
            unknown = error
    if unknown and not any(cells):
        raise unknown
    return cells


def _with_factors(table: pd.DataFrame, records: Sequence[Record]) -> list[tuple[str, list[str]]]:
    """The table's rows, with BF10 under the standard errors, which are the rows without a label."""
    factors = [
        {
            name: f"[{numbers.bayes_factor(value) or 'no test'}]"
            for name, value in zip(r.index, r.log_bf10, strict=True)
        }
        for r in records
    ]
    rows, labels = [], table.index.astype(str)
    for position, label in enumerate(labels):
        rows.append(
            (label, [re.sub(r"^\(?nan\)?$", "", str(cell)) for cell in table.iloc[position]])
        )
        cells = [found.get(labels[position - 1], "") for found in factors]
        if not label and any(cells):
            rows.append(("", cells))
    return rows


def bf_summary_col(
    results: Any,
    tests: Mapping[str, Hypothesis] | None = None,
    *,
    test: TestName = "auto",
    prior: Prior | None = None,
    n: float | None = None,
    caption: str | None = None,
    **options: Any,
) -> Any:
    """statsmodels' `summary_col`, with BF10 under each coefficient and a row for each joint test.

    Parameters
    ----------
    results : a fit, or a list of them
        Of any library. The standard errors and stars are those of the tests that give BF10.
    tests : dict, optional
        A label and a hypothesis for each joint test, as in `bf_from_ols`. The cell is blank for a
        model that lacks some of its coefficients.
    test, prior, n
        As in `bf_from_model`.
    caption : str, optional
    **options
        Those of `summary_col`, such as `model_names`, `float_format` and `regressor_order`.

    Returns
    -------
    statsmodels.iolib.summary2.Summary
        Print it, or call its ``as_html()`` or ``as_latex()``, which needs booktabs.

    References
    ----------
    Johnson (2005), Bayes factors based on test statistics.

    Examples
    --------
    >>> data = sm.datasets.stackloss.load_pandas().data
    >>> fit = smf.ols("STACKLOSS ~ AIRFLOW + WATERTEMP + ACIDCONC", data).fit()
    >>> table = smbf.bf_summary_col([fit], tests={"Controls": ["WATERTEMP", "ACIDCONC"]})
    >>> table.tables[0].loc["Controls (BF10)"].tolist()
    ['8.89']
    """
    from statsmodels.iolib.summary2 import summary_col

    from sm_bayesfactor.tables.literal_summary import LiteralSummary

    results = list(results) if isinstance(results, list | tuple) else [results]
    fits = [sized_fit(result, test, n, prior) for result in results]
    if any(fit.equations > 1 for fit in fits):
        raise TypeError("summary_col cannot lay out several equations. Use bf_table(by='coef').")
    every = [list(range(len(fit.coefficients.names))) for fit in fits]
    records = [
        by_coefficient(fit, own, joint_prior(prior), Side.BOTH)
        for fit, own in zip(fits, every, strict=True)
    ]
    if options.get("info_dict"):
        options["info_dict"] = _on_results(options["info_dict"], results)
    summary = LiteralSummary()
    summary.__dict__.update(
        vars(summary_col(list(map(_column, results, fits, records)), **options))
    )
    table = summary.tables[0]
    rows = _with_factors(table, records)
    rows += [(f"{label} (BF10)", _joint(fits, H, prior)) for label, H in (tests or {}).items()]
    sizes = [numbers.span(record.test.n) for record in records]
    observations = [numbers.size(fit.sample.observations) for fit in fits]
    if sizes != observations:
        rows.append(("Observations", observations))
    rows.append(("n for BF10", sizes))
    index, cells_by_row = zip(*rows, strict=True)
    summary.tables[0] = pd.DataFrame(list(cells_by_row), index=list(index), columns=table.columns)
    names = dict.fromkeys(record.wording.test for record in records)
    summary.add_text(f"BF10 in brackets, from these tests: {'; '.join(names)}.")
    summary.add_text(f"Prior: {priors.in_words(priors.labels(records[0])[0][0])}.")
    if caption is not None:
        summary.add_title(caption)
    return summary
