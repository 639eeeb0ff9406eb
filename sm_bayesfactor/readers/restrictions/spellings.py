"""The many spellings of a linear hypothesis, read into one object."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from sm_bayesfactor.core.inference.coefficients import Coefficients
from sm_bayesfactor.core.numerics.arrays import Bools, Floats
from sm_bayesfactor.readers.restrictions.equations import read_equations
from sm_bayesfactor.readers.restrictions.matrices import read_values, read_weights

Hypothesis: TypeAlias = (
    str | Sequence[Any] | Mapping[str, Any] | pd.DataFrame | pd.Series | ArrayLike | None
)


@dataclass(frozen=True)
class Restriction:
    """matrix @ coefficients = values."""

    matrix: Floats
    values: Floats
    #: Rows that stand for a whole term, of which the data may estimate only a part.
    in_part: Bools

    def repeated(self, equations: int) -> "Restriction":
        matrix = np.kron(np.eye(equations), self.matrix)
        return Restriction(
            matrix, np.tile(self.values, equations), np.tile(self.in_part, equations)
        )

    def sides(self, names: list[str]) -> list[tuple[str, str]]:
        """Each row as the two sides of an equation."""

        def term(weight: float, name: str) -> str:
            factor = "" if abs(weight) == 1 else f"{abs(weight):g}*"
            return f"{'-' if weight < 0 else '+'} {factor}{name}"

        def left(row: Floats) -> str:
            terms = (
                term(row[i], names[i])
                for i in np.r_[np.flatnonzero(row > 0), np.flatnonzero(row < 0)]
            )
            return " ".join(terms).removeprefix("+ ")

        pairs = zip(self.matrix, self.values, strict=True)
        return [(left(row), f"{value + 0:g}") for row, value in pairs if row.any()]


def _is_pair(given: Any) -> bool:
    """Whether this is statsmodels' (R, q), and not two names, two weights or two rows."""
    if not isinstance(given, tuple) or len(given) != 2 or isinstance(given[1], str):
        return False
    labelled = isinstance(given[0], str | Mapping)
    return labelled or np.shape(given[0]) != np.shape(given[1]) or np.ndim(given[0]) == 2


def _texts(given: Any) -> list[str]:
    """The strings in a hypothesis, if it is made of strings alone."""
    if isinstance(given, str):
        return [given]
    listed = np.iterable(given) and not isinstance(given, Mapping | pd.DataFrame)
    return list(given) if listed and all(isinstance(item, str) for item in given) else []


def read_restriction(H: Any, xi: Any, known: Coefficients) -> Restriction:
    """In a model with several equations, a hypothesis that fits only the columns holds in each."""
    try:
        return _read(H, xi, known)
    except ValueError:
        if known.each is not None:
            with suppress(ValueError):
                return _read(H, xi, known.each).repeated(len(known.names) // len(known.each.names))
        raise


def _read(H: Any, xi: Any, known: Coefficients) -> Restriction:
    if hasattr(H, "coefs"):  # patsy's LinearConstraint
        H = pd.DataFrame(H.coefs, columns=H.variable_names), H.constants
    if in_rows := _is_pair(H):
        if xi is not None:
            raise ValueError("The pair (R, q) already holds the values. Leave xi out.")
        H, xi = H
    if not (texts := _texts(H)):
        matrix, values = read_weights(H, xi, known, in_rows=in_rows)
        return Restriction(matrix, values, np.zeros(len(matrix), dtype=bool))
    matrix, values, in_part = read_equations(texts, known)
    if xi is not None:
        if values.any() or any("=" in text and not known.columns_named(text) for text in texts):
            raise ValueError("The equations already hold their values. Leave xi out.")
        values = read_values(xi, len(matrix))
    return Restriction(matrix, values, in_part & (values == 0))
