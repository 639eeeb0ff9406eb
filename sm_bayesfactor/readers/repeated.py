"""Long data as a matrix, with a row for each subject and a column for each cell within them."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from sm_bayesfactor.core.numerics.arrays import Floats, Ints, label_at
from sm_bayesfactor.core.summaries.tables import total
from sm_bayesfactor.readers.columns import get_column
from sm_bayesfactor.readers.labels import encode

_MOST_CELLS = 2e8  # subjects times cells


@dataclass(frozen=True, eq=False)
class Subjects:
    #: Each row's subject, and -1 where that is missing.
    codes: Ints
    labels: pd.Index

    @classmethod
    def read(cls, data: pd.DataFrame, name: Hashable) -> Self:
        """Without a name, each row is a subject."""
        if name is None:
            return cls(np.arange(len(data)), data.index)
        return cls(*encode(get_column(data, name)))

    def constant(self, values: Floats, name: Hashable, remedy: str) -> Floats:
        """The one value that each subject has, or NaN."""
        known = (self.codes >= 0) & ~np.isnan(values)
        found = np.full(len(self.labels), np.nan)
        found[self.codes[known]] = values[known]
        if (differs := known & (found[self.codes] != values)).any():
            subject = label_at(self.labels, self.codes[differs.argmax()])
            raise ValueError(f"Subject {subject} has more than one value of {name!r}. {remedy}")
        return found

    def cell_means(self, values: Floats, factors: Sequence[tuple[Ints, int]]) -> Floats:
        """The mean of each cell's rows, or NaN if it has none. The last factor runs fastest."""
        cell, cells, known = self.codes, 1, (self.codes >= 0) & ~np.isnan(values)
        for codes, levels in factors:
            cell, cells, known = cell * levels + codes, cells * levels, known & (codes >= 0)
            if len(self.labels) * cells > _MOST_CELLS:
                raise ValueError(
                    f"The subjects times their cells are past the limit of {_MOST_CELLS:,.0f}. "
                    "Check that each within factor holds levels, not measurements."
                )
        size = len(self.labels) * cells
        counts = np.bincount(cell[known], minlength=size)
        means = total(cell[known], values[known], size) / np.where(counts > 0, counts, np.nan)
        return means.reshape(len(self.labels), cells)
