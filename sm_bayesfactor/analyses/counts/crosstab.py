"""Tests of one table of counts: independence, and change in paired observations."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from sm_bayesfactor.analyses.counts.independence import Independence, independent
from sm_bayesfactor.core.base import SIDES, Alternative, Prior
from sm_bayesfactor.core.likelihoods.binomial import Beta, Binomial
from sm_bayesfactor.core.numerics.arrays import Floats, check_choice, floats
from sm_bayesfactor.core.summaries.tables import Method, Tables
from sm_bayesfactor.display.wording import Wording, compared, listing
from sm_bayesfactor.readers.columns import plain_name
from sm_bayesfactor.readers.crosstabs.cells import read_cells
from sm_bayesfactor.readers.crosstabs.margins import without_margins
from sm_bayesfactor.results.bayes_factor import BayesFactor
from sm_bayesfactor.results.binomial import BinomialBayesFactor
from sm_bayesfactor.results.frames import label_texts


def _read(table: Any, margins: bool | None) -> tuple[Floats, pd.Index, pd.Index, tuple[str, ...]]:
    if margins is None and not isinstance(table, pd.DataFrame):
        margins = False
    return without_margins(*read_cells(table), margins)


def _axis_name(labels: pd.Index, otherwise: str) -> str:
    return " x ".join(str(name) for name in labels.names if name is not None) or otherwise


def bf_from_crosstab(
    table: pd.DataFrame | ArrayLike,
    *,
    c: float | None = None,
    prior: Prior | None = None,
    method: Method = "auto",
    margins: bool | None = None,
) -> BayesFactor:
    """The evidence that the rows and columns of a table of counts are associated.

    Parameters
    ----------
    table : DataFrame or 2-D array
        Counts. Empty rows and columns are left out, and so are a DataFrame's totals.
    c : float, optional
        Short for ``prior=Dirichlet(c)``.
    prior : Prior, default Dirichlet(df + 1)
        ``GunelDickey()`` gives the exact test of JASP and R BayesFactor.
    method : {"auto", "pearson", "likelihood-ratio"}
        "auto" takes Pearson's statistic unless it exceeds G2 by more than 2, as rare cells make it.
    margins : bool, optional
        Where the table leaves it unclear: True if it has totals, False if every line is a category.

    Examples
    --------
    >>> round(smbf.bf_from_crosstab([[12, 3], [4, 11]]).log_bf10, 6)
    2.697156
    """
    counts, rows, columns, notes = _read(table, margins)
    if min(counts.any(axis=0).sum(), counts.any(axis=1).sum()) < 2:
        raise ValueError(
            "A test of independence needs at least two rows and two columns with counts. For one "
            "set of counts, use the Series method: table[column].bf.chi2(). For long data, name "
            'the columns: df.bf.chi2("a", "b", counts="n").'
        )
    wording = independent(_axis_name(rows, "rows"), _axis_name(columns, "columns"))
    choices = Independence(c, prior, method, replace(wording, notes=notes))
    return choices.of_tables(Tables.single(counts))


def _paired(
    counts: Floats, rows: list[str], columns: list[str]
) -> tuple[Floats, list[str], list[str]]:
    """The table with the same two outcomes in the same order on both axes, where labels allow."""
    keys = [pd.Index([plain_name(text) for text in axis]) for axis in (rows, columns)]
    if keys[0].isin(keys[1]).any():
        levels = keys[0].append(keys[1]).unique()
        square = np.zeros((len(levels), len(levels)))
        np.add.at(square, np.ix_(*(levels.get_indexer(key) for key in keys)), counts)
        used = np.flatnonzero((square + square.T).any(axis=0) | (len(levels) == 2))
        spelling = dict(zip(keys[1].append(keys[0]), columns + rows, strict=True))
        counts, rows = square[used][:, used], [spelling[level] for level in levels[used]]
        columns = rows
    if counts.shape != (2, 2):
        raise ValueError(
            "McNemar's test needs a 2 x 2 table with the same two outcomes on both axes; got rows "
            f"{listing(rows)} and columns {listing(columns)}."
        )
    return counts, rows, columns


def mcnemar(
    table: pd.DataFrame, *, prior: Beta, alternative: Alternative, margins: bool | None
) -> BinomialBayesFactor:
    check_choice("alternative", alternative, SIDES)
    counts, index, header, notes = _read(table, margins)
    counts, rows, columns = _paired(counts, label_texts(index), label_texts(header))
    forward, back = (f"the chance of row {rows[i]} with column {columns[1 - i]}" for i in (0, 1))
    wording = Wording(
        "McNemar, exact binomial",
        *compared(forward, back, alternative, "equals"),
        "pairs with two different outcomes",
        notes,
    )
    test = Binomial(counts[0, 1], counts[0, 1] + counts[1, 0], floats(0.5), alternative)
    return BinomialBayesFactor._of(test, prior, wording)
