"""Finding the totals that were left in a table, by their labels and by arithmetic."""

import re
from typing import Any

import numpy as np
import pandas as pd

from sm_bayesfactor.core.numerics.arrays import Bools, Floats, Ints, check_choice, label_at
from sm_bayesfactor.readers.crosstabs.headings import refuse_headings

_TOTAL = re.compile(r"(all|sum|overall|((grand|row|column|sub)[ _-]?)?totals?):?", re.IGNORECASE)
#: Such a name may be a category's, so it marks a total only where the counts bear that out.
_PERHAPS_TOTAL = re.compile(
    r"total|\b(all|any|sum|overall|combined|pooled|both|everyone)\b|\w ?[+&] ?\w", re.IGNORECASE
)


def is_total(label: Any) -> bool:
    return isinstance(label, str) and bool(_TOTAL.fullmatch(label.strip()))


def _levels(label: Any) -> tuple[Any, ...]:
    return label if isinstance(label, tuple) else (label,)


def _called_total(labels: pd.Index) -> Bools:
    called = [any(map(is_total, _levels(label))) for label in labels]
    return np.array(called, dtype=bool)


def refuse_total_level(codes: Ints, levels: pd.Index | None, counts: Floats) -> None:
    """In long data, a level that is called a total and holds half of all counts is one."""
    if levels is None:
        return
    sums = np.bincount(codes + 1, counts, minlength=len(levels) + 1)[1:]
    for position in np.flatnonzero((2 * sums == sums.sum()) & (sums > 0)):
        if _called_total(levels.take([int(position)])).any():
            raise ValueError(
                f"The rows labelled {label_at(levels, position)} hold the sum of the others. Drop "
                "them if they are totals; if they are a category, rename it or say margins=False."
            )


def labelled_totals(lines: Floats, labels: pd.Index, kind: str) -> Bools:
    """The lines that are called a total. Each must be the sum of the others."""
    totals: Bools = _called_total(labels) & lines.any(axis=1)
    wrong = totals & np.any(lines != lines[~totals].sum(axis=0), axis=1)
    if wrong.any():
        raise ValueError(
            f"The {kind} {label_at(labels, int(wrong.argmax()))} is named like a total, but is not "
            "the sum of the others. Drop it if it is a total or a subtotal, or say margins=False "
            "if it is a category."
        )
    return totals


def _sums_of_the_rest(lines: Floats) -> Bools:
    """The line, if any, that equals the sum of two or more others."""
    enough = np.count_nonzero(lines.any(axis=1)) > 2
    return np.asarray(enough & np.all(2 * lines == lines.sum(axis=0), axis=1))


def _refuse_subtotals(lines: Floats, labels: pd.Index, kind: str) -> None:
    for depth in range(1, labels.nlevels):
        outer = pd.DataFrame(labels.tolist()).iloc[:, :depth].ffill()
        keys = [column for _, column in outer.items()]
        for block in outer.groupby(keys, observed=True).indices.values():
            found = np.asarray(block)[_sums_of_the_rest(lines[block])]
            if found.size:
                raise ValueError(
                    f"The {kind} {label_at(labels, found[0])} is the sum of the rest of its group. "
                    "Drop it if it is a subtotal, or say margins=False if it is a category."
                )


def refuse_unlabelled(lines: Floats, labels: pd.Index, kind: str) -> None:
    for position, label in enumerate(labels):
        if pd.isna(_levels(label)[-1]) and lines[position].any():
            raise ValueError(
                f"A {kind} has counts but no label. Drop it if it holds missing values, as "
                "crosstab does by default, or say margins=False to count it as a category."
            )


def refuse_partial_sums(lines: Floats, labels: pd.Index, kind: str) -> None:
    """A line with a name such as "A+B total" that is the sum of the lines next to it."""
    for position, label in enumerate(labels):
        if not (_PERHAPS_TOTAL.search(str(_levels(label)[-1])) and lines[position].any()):
            continue
        for run in (lines[:position][::-1], lines[position + 1 :]):
            if np.all(np.cumsum(run, axis=0)[1:] == lines[position], axis=1).any():
                raise ValueError(
                    f"The {kind} {label_at(labels, position)} is the sum of the {kind}s next to "
                    "it. Drop it if it is a total or a subtotal, or say margins=False if it is a "
                    "category."
                )


def _at_an_end(found: Bools, lines: Floats) -> bool:
    return bool(found[lines.any(axis=1)][[0, -1]].any())


def without_margins(
    counts: Floats, rows: pd.Index, columns: pd.Index, margins: bool | None
) -> tuple[Floats, pd.Index, pd.Index, tuple[str, ...]]:
    """The table without its totals, and a note of what was left out."""
    check_choice("margins", margins, (None, True, False))
    if margins is not None and not margins:
        return counts, rows, columns, ()
    axes = [(counts, rows, "row"), (counts.T, columns, "column")]
    named = [labelled_totals(*axis) for axis in axes]
    summed = [_sums_of_the_rest(axis[0]) & ~n.any() for axis, n in zip(axes, named, strict=True)]
    both = all(s.any() and _at_an_end(s, axis[0]) for axis, s in zip(axes, summed, strict=True))
    notes = []
    for (_, labels, kind), by_name, by_sum in zip(axes, named, summed, strict=True):
        if by_sum.any() and not (margins or both):
            raise ValueError(
                f"The {kind} {label_at(labels, int(by_sum.argmax()))} equals the sum of the other "
                f"{kind}s. Say margins=True if it is a total, or margins=False if it is a category."
            )
        notes += [f"{kind} {label_at(labels, i)}" for i in np.flatnonzero(by_name | by_sum)]
    if margins and not notes:
        raise ValueError("margins=True, but no row or column equals the sum of the others.")
    keep_rows, keep_columns = (~(n | s) for n, s in zip(named, summed, strict=True))
    counts, rows, columns = (
        counts[keep_rows][:, keep_columns],
        rows[keep_rows],
        columns[keep_columns],
    )
    for axis in ((counts, rows, "row"), (counts.T, columns, "column")):
        _refuse_subtotals(*axis)
        refuse_partial_sums(*axis)
        refuse_unlabelled(*axis)
        if axis[1].names[-1] is None:  # an axis with a name holds one variable's categories
            refuse_headings(*axis)
    return counts, rows, columns, (f"Left out as totals: {', '.join(notes)}.",) if notes else ()
