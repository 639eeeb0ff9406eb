"""`bf_summary_col`: regressions side by side, with Bayes factors."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from sm_bayesfactor.analyses.defaults import joint_prior
from sm_bayesfactor.analyses.models.coefficients import TestName, bf_of_hypothesis, read_fit
from sm_bayesfactor.analyses.models.terms import by_coefficient
from sm_bayesfactor.core.base import Prior
from sm_bayesfactor.core.inference.coefficients import UnknownNameError
from sm_bayesfactor.core.inference.fit import Fit
from sm_bayesfactor.display import numbers
from sm_bayesfactor.readers.restrictions.spellings import Hypothesis


def _under_coefficients(fit: Fit, shown: pd.Index, prior: Prior) -> dict[str, str]:
    columns = [i for i, name in enumerate(fit.coefficients.names) if name in shown]
    log_bf10 = by_coefficient(fit, columns, prior, "two-sided").log_bf10
    return {
        name: f"[{numbers.bayes_factor(value) or 'no test'}]" for name, value in log_bf10.items()
    }


def _joint(fits: Sequence[Fit], H: Hypothesis, prior: Prior) -> list[str]:
    """Blank for a model that lacks some of the coefficients, and an error if all do."""
    cells, unknown = [], None
    for fit in fits:
        try:
            cells.append(
                numbers.bayes_factor(bf_of_hypothesis(fit, H, None, prior, "two-sided").log_bf10)
            )
        except UnknownNameError as error:
            cells.append("")
            unknown = error
    if unknown and not any(cells):
        raise unknown
    return cells


def bf_summary_col(
    results: Any,
    tests: Mapping[str, Hypothesis] | None = None,
    *,
    test: TestName = "auto",
    prior: Prior | None = None,
    n: float | None = None,
    **options: Any,
) -> Any:
    """statsmodels' `summary_col`, with BF10 under each coefficient and a row for each joint test.

    Parameters
    ----------
    results : statsmodels results, or a list of them
    tests : dict, optional
        A label and a hypothesis for each joint test, as in `bf_from_ols`. The cell is blank for a
        model that lacks some of its coefficients.
    test, prior, n
        As in `bf_from_model`.
    **options
        Those of `summary_col`, such as `model_names`, `float_format` and `regressor_order`.

    Returns
    -------
    statsmodels.iolib.summary2.Summary
        Print it, or call its ``as_latex()`` or ``as_html()``.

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
    fits, chosen = [read_fit(result, test).with_n(n) for result in results], joint_prior(prior)
    if any(np.ndim(result.params) > 1 for result in results):
        raise TypeError("summary_col cannot lay out several equations. Use bf_table(by='coef').")
    summary = LiteralSummary()
    summary.__dict__.update(vars(summary_col(results, **options)))
    table = summary.tables[0]
    labels = table.index.astype(str)
    factors = [_under_coefficients(fit, labels, chosen) for fit in fits]
    rows = []
    for position, label in enumerate(labels):
        rows.append((label, table.iloc[position].tolist()))
        # A row without a label holds the standard errors of the coefficient above it.
        cells = [found.get(labels[position - 1], "") for found in factors]
        if not label and any(cells):
            rows.append(("", cells))
    rows += [(f"{label} (BF10)", _joint(fits, H, chosen)) for label, H in (tests or {}).items()]
    rows.append(("n for BF10", [numbers.size(fit.n) for fit in fits]))
    index, cells_by_row = zip(*rows, strict=True)
    summary.tables[0] = pd.DataFrame(list(cells_by_row), index=list(index), columns=table.columns)
    names = dict.fromkeys(fit.wording(fit.joint(0, 1)).test for fit in fits)
    bound = " Each is an upper bound: at most the value shown." * chosen.is_bound
    summary.add_text(f"BF10 in brackets, from {'; '.join(names)} tests. Prior: {chosen!r}.{bound}")
    return summary
