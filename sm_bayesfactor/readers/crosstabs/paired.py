"""A table of paired outcomes, whose two axes must hold the same labels."""

import re
from contextlib import suppress

import numpy as np
import pandas as pd

from sm_bayesfactor.core.numerics.arrays import Floats
from sm_bayesfactor.core.phrases import listing
from sm_bayesfactor.readers.columns import plain_name

_TRUTHS = {"true": "1.0", "false": "0.0"}


def _key(text: str) -> str:
    """True, 1 and "1.0" are one outcome."""
    with suppress(ValueError):
        return repr(float(text))
    return _TRUTHS.get(text, text)


def _keys(texts: list[str], *, whole: bool) -> pd.Index:
    """Unless `whole`, without the words that all share, as in "before: yes" and "before: no"."""
    words = [re.split(r"[\s_:=,()]+", plain_name(text)) for text in texts]
    shared = set() if whole else set.intersection(*map(set, words))
    return pd.Index([_key(" ".join(word for word in own if word not in shared)) for own in words])


def same_outcomes(
    counts: Floats, index: pd.Index, header: pd.Index
) -> tuple[Floats, list[str], list[str]]:
    """The 2 x 2 table with its outcomes in the same order on both axes, and their labels."""
    rows, columns = (
        [", ".join(map(str, label)) if isinstance(label, tuple) else str(label) for label in axis]
        for axis in (index, header)
    )
    for whole in (True, False):
        down, across = _keys(rows, whole=whole), _keys(columns, whole=whole)
        if down.isin(across).any():
            levels = down.append(across).unique()
            square = np.zeros((len(levels), len(levels)))
            np.add.at(square, np.ix_(levels.get_indexer(down), levels.get_indexer(across)), counts)
            used = np.flatnonzero((square + square.T).any(axis=0) | (len(levels) == 2))
            spellings = (
                dict(zip(across.append(down), columns + rows, strict=True)),
                dict(zip(down.append(across), rows + columns, strict=True)),
            )
            if len(used) == 2:
                first, second = ([own[level] for level in levels[used]] for own in spellings)
                return square[used][:, used], first, second
            break
    else:
        unlabelled = ["0", "1"] in (rows, columns) and None in (index.name, header.name)
        if unlabelled and counts.shape == (2, 2):
            return counts, rows, columns
    raise ValueError(
        "McNemar's test needs a 2 x 2 table with the same two outcomes on both axes; got rows "
        f"{listing(rows)} and columns {listing(columns)}. Give both axes the same labels."
    )
