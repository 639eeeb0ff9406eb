"""The last step of every test of independence: from counted tables to a result."""

from dataclasses import dataclass, replace
from typing import Any, get_args

import numpy as np
import pandas as pd

from sm_bayesfactor.analyses.defaults import cells_prior
from sm_bayesfactor.analyses.reasons import details_of, first_reason, only
from sm_bayesfactor.core.base import Prior, Test
from sm_bayesfactor.core.likelihoods.statistics import W_OF_COUNTS, Chi2
from sm_bayesfactor.core.likelihoods.whole_table import WholeTable
from sm_bayesfactor.core.numerics.arrays import Floats, Ints, check_choice
from sm_bayesfactor.core.priors.gunel_dickey import GunelDickey
from sm_bayesfactor.core.record import Details, Record, Wording
from sm_bayesfactor.core.summaries.strata import MOST_CELLS, mantel_haenszel
from sm_bayesfactor.core.summaries.tables import Method, Tables, takes_g2, total
from sm_bayesfactor.results.bayes_factor import BayesFactor

STATISTIC_NAMES = np.array(["Pearson chi2", "likelihood-ratio G2"], dtype=object)
_MOST_CELLS = 1e8
_MOST_UNIQUE = 50


@dataclass(frozen=True)
class Independence:
    """The user's choices, and the words for the result."""

    c: Any
    prior: Prior | None
    method: str
    wording: Wording
    #: The labels of the tables, or None for a single one.
    index: pd.Index | None = None

    def __post_init__(self) -> None:
        if self.method == "exact":
            raise ValueError(
                "method='exact' is for goodness of fit. For a table, give prior=GunelDickey()."
            )
        check_choice("method", self.method, get_args(Method))

    def _result(
        self, test: Test, outside: Floats, names: Any, reasons: Any, details: dict[str, Any]
    ) -> BayesFactor:
        wording = replace(self.wording, test=names[0] if self.index is None else names)
        prior = cells_prior(self.prior, self.c, only(outside, reasons, self.index))
        further = details_of(
            Details(details.pop("observations", None), columns=details), reasons, self.index
        )
        return BayesFactor(Record.of(test, prior, wording, self.index, further))

    def of_tables(
        self,
        tables: Tables,
        *,
        raw: bool = False,
        excuses: dict[str, Any] | None = None,
        **details: Any,
    ) -> BayesFactor:
        """`raw` tables were counted from observations, whose columns may be identifiers.

        `excuses` holds further reasons for no test, with the tables that each applies to.
        """
        exact = self.prior if isinstance(self.prior, GunelDickey) else None
        rows, columns = tables.rows.per_table, tables.columns.per_table
        reasons = first_reason({
            **(excuses or {}),
            "fewer than two rows or two columns have counts": np.isnan(tables.df),
            f"the table is over the limit of {_MOST_CELLS:,.0f} cells; check for identifiers":
                rows * columns > _MOST_CELLS,
            f"each row has its own level, past the limit of {_MOST_UNIQUE}, like an identifier":
                raw & (np.maximum(rows, columns) == tables.n) & (tables.n > _MOST_UNIQUE),
            "hypergeometric sampling needs a 2 x 2 table":
                (tables.df > 1) & bool(exact and exact.sampling == "hypergeometric"),
        })  # fmt: skip
        g2 = takes_g2(tables.pearson, tables.g2, self.method)
        value = only(np.where(g2, tables.g2, tables.pearson), reasons, self.index)
        df = only(tables.df, reasons, self.index)
        n = tables.n[0] if self.index is None else tables.n
        names = STATISTIC_NAMES[g2.astype(int)]
        test: Test = Chi2(value, df, n, W_OF_COUNTS)
        if exact:
            test, names = WholeTable(value, df, n, tables), "Gunel-Dickey, shown with " + names
        details = {"cramers_v": np.where(reasons == "", tables.cramers_v, np.nan), **details}
        return self._result(test, tables.outside, names, reasons, details)

    def of_strata(self, strata: Tables, group: Ints, **details: Any) -> BayesFactor:
        if self.method == "likelihood-ratio":
            raise ValueError("strata= uses the Mantel-Haenszel statistic. Leave method= out.")
        found = mantel_haenszel(strata, group, 1 if self.index is None else len(self.index))
        reasons = first_reason({
            f"the table is over the limit of {MOST_CELLS} cells for strata=, or has too many "
            "strata for its size; merge some levels": found.too_large,
            "no stratum has two rows and two columns with counts": ~(found.df > 0),
        })  # fmt: skip
        capped = takes_g2(found.statistic, found.g2, self.method)
        value = only(np.where(capped, found.g2, found.statistic), reasons, self.index)
        df = only(found.df, reasons, self.index)
        name = "Cochran-Mantel-Haenszel"
        names = np.array([name, f"{name}, capped at G2"], dtype=object)[capped.astype(int)]
        test = Chi2(value, df, found.n[0] if self.index is None else found.n, W_OF_COUNTS)
        details["observations"] = total(group, strata.n, len(found.n))
        return self._result(test, found.outside, names, reasons, details)


def independent(first: object, second: object, within: str = "") -> Wording:
    pair = f"{first} and {second}"
    return Wording("", f"{pair} are independent{within}", f"{pair} are associated{within}")
