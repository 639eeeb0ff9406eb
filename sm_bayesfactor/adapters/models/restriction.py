"""The many spellings of a linear hypothesis, read into one object."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from sm_bayesfactor.adapters.inputs import to_floats
from sm_bayesfactor.adapters.models.coefficients import Coefficients
from sm_bayesfactor.core.arrays import Bools, Floats
from sm_bayesfactor.core.design import independent_rows
from sm_bayesfactor.display.wording import listing

Hypothesis: TypeAlias = (
    str | Sequence[Any] | Mapping[str, Any] | pd.DataFrame | pd.Series | ArrayLike | None
)
_NUMBER = re.compile(r"[-+]?[\d.]+")


class UnknownNameError(ValueError):
    """The hypothesis speaks of a coefficient that this model lacks."""


@dataclass(frozen=True)
class Restriction:
    """matrix @ coefficients = values."""

    matrix: Floats
    values: Floats
    #: Rows that stand for a whole term, of which the data may estimate only a part.
    in_part: Bools

    def sides(self, names: list[str]) -> list[tuple[str, str]]:
        """Each row as the two sides of an equation."""

        def left(row: Floats) -> str:
            parts = (
                ("- " if row[i] < 0 else "+ ")
                + (f"{abs(row[i]):g}*" * (abs(row[i].item()) != 1))
                + names[i]
                for i in np.flatnonzero(row)
            )
            return " ".join(parts).removeprefix("+ ")

        pairs = zip(self.matrix, self.values, strict=True)
        return [(left(row), f"{value + 0:g}") for row, value in pairs if row.any()]


def _unknown(text: object, known: Coefficients) -> ValueError:
    if any(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", str(text)) for name in known.nuisance):
        return ValueError(
            f"{text!r} involves a nuisance parameter ({listing(known.nuisance)}). The method does "
            "not hold for those. Test regression coefficients only."
        )
    terms = [name for name in known.terms if name not in known.names]
    return UnknownNameError(
        f"{text!r} is not a coefficient, a term, or a linear equation in coefficients. The "
        f"coefficients are: {listing(known.names, 60)}."
        + (f" The terms are: {listing(terms, 60)}." if terms else "")
    )


def _split(text: str, separator: str) -> list[str]:
    """Split outside brackets."""
    parts, depth = [""], 0
    for character in text:
        depth += (character in "([") - (character in ")]")
        if character == separator and not depth:
            parts.append("")
        else:
            parts[-1] += character
    return [part.strip() for part in parts]


def _selection(columns: list[int], width: int) -> Restriction:
    rows = len(columns)
    return Restriction(np.eye(width)[columns], np.zeros(rows), np.full(rows, rows > 1))


def _equation(text: str, known: Coefficients) -> Restriction:
    import patsy

    for name in known.names:
        if name in text and (_NUMBER.fullmatch(name) or known.names.count(name) > 1):
            raise ValueError(
                f"{text!r} is ambiguous, since the name {name!r} is a number or is used twice. "
                "Rename the columns, or give H as an array."
            )
    spellings = {
        name.replace(a, b): i for i, name in enumerate(known.names) for a, b in ("'\"", "\"'")
    }
    spellings |= {name: i for i, name in enumerate(known.names)}
    try:
        parsed = patsy.DesignInfo(list(spellings)).linear_constraint(text.replace("`", ""))
    except patsy.PatsyError as error:
        raise _unknown(text, known) from error
    matrix = parsed.coefs @ np.eye(len(known.names))[list(spellings.values())]
    return Restriction(matrix, parsed.constants.ravel(), np.zeros(len(matrix), dtype=bool))


def _from_text(text: str, known: Coefficients) -> Iterator[Restriction]:
    width = len(known.names)
    for piece in [text] if known.columns_named(text) else _split(text.replace("==", "="), ","):
        *names, last = _split(piece, "=")
        zeroed = [known.columns_named(name) for name in names] if last == "0" else []
        if whole := known.columns_named(piece):
            yield _selection(whole, width)
        elif zeroed and all(zeroed) and last not in known.names:
            yield from (_selection(columns, width) for columns in zeroed if columns)
        else:
            yield _equation(piece, known)


def _from_labelled(frame: pd.DataFrame, known: Coefficients, xi: Any) -> tuple[Floats, Any]:
    """The rows of a frame that has coefficient names on one axis, and xi in their order."""

    def positions(axis: pd.Index) -> list[list[int] | None]:
        return [known.columns_named(str(label)) for label in axis]

    across, down = positions(frame.columns), positions(frame.index)
    if not any(across + down) and frame.index.dtype.kind == frame.columns.dtype.kind == "i":
        return _oriented(to_floats(frame.to_numpy(), "H"), known, xi), xi
    if all(across) and all(down):
        frame = frame.iloc[
            np.argsort([p[0] for p in down if p]), np.argsort([p[0] for p in across if p])
        ]
        if frame.shape[0] == frame.shape[1] and frame.index.equals(frame.columns):
            _check_square(to_floats(frame.to_numpy(), "H"), xi)
    elif all(down) or (not all(across) and (any(down) or frame.columns.dtype.kind == "i")):
        frame = frame.T
    weights = np.nan_to_num(to_floats(frame.to_numpy(), "H"), posinf=np.inf, neginf=-np.inf)
    matrix = np.zeros((len(frame), len(known.names)))
    for label, columns, column in zip(
        frame.columns, positions(frame.columns), weights.T, strict=True
    ):
        if columns and len(columns) == 1:
            matrix[:, columns[0]] += column
        elif str(label) not in known.nuisance or column.any():
            raise _unknown(label, known)
    if isinstance(xi, pd.Series) and xi.index.dtype.kind != "i":
        if set(xi.index) != set(frame.index):
            raise ValueError(
                "xi has other labels than the restrictions of H. Give it the same ones."
            )
        xi = xi.reindex(frame.index)
    return matrix, xi


def _check_square(matrix: Floats, xi: Any) -> None:
    """A square H can be read in two ways, which must be one hypothesis."""
    if np.array_equal(matrix, matrix.T):
        return
    values = _values(xi, len(matrix))
    try:
        ranks = {
            len(independent_rows(rows, np.resize(values, len(rows)))[0])
            for rows in (matrix, matrix.T, np.vstack([matrix, matrix.T]))
        }
    except ValueError:
        ranks = set()
    if len(ranks) != 1:
        raise ValueError(
            "H is square, and its rows and its columns state different hypotheses. Label one axis "
            "with the coefficient names, or give the pair (R, q) with one restriction in each row."
        )


def _oriented(given: Floats, known: Coefficients, xi: Any, *, in_rows: bool = False) -> Floats:
    """One restriction in each row, whichever way the array was laid out."""
    width, matrix = len(known.names), np.atleast_2d(given)
    widths = (width, width + len(known.nuisance))
    if matrix.ndim == 2 and not in_rows and len(matrix) in widths and matrix.shape[1] != width:
        matrix = (
            matrix if matrix.shape[1] in widths and len(matrix) != matrix.shape[1] else matrix.T
        )
    if matrix.ndim != 2 or matrix.shape[1] not in widths or not len(matrix):
        raise ValueError(
            f"H must have one weight for each of the {width} coefficients "
            f"({listing(known.names, 20)}); its shape is {given.shape}."
        )
    if len(matrix) == matrix.shape[1] and not in_rows and np.isfinite(matrix).all():
        _check_square(matrix, xi)
    if matrix[:, width:].any():
        raise _unknown(known.nuisance[0], known)
    return matrix[:, :width]


def _values(xi: Any, rows: int) -> Floats:
    values = to_floats(0.0 if xi is None else xi, "xi").ravel()
    if len(values) not in (1, rows) or not np.isfinite(values).all():
        raise ValueError(f"xi must be one finite number, or one for each of {rows} restrictions.")
    return np.broadcast_to(values, rows)


def _is_pair(given: Any) -> bool:
    """Whether this is statsmodels' (R, q), and not two names, two weights or two rows."""
    if not isinstance(given, tuple) or len(given) != 2 or isinstance(given[1], str):
        return False
    labelled = isinstance(given[0], str | Mapping)
    return labelled or np.shape(given[0]) != np.shape(given[1]) or np.ndim(given[0]) == 2


def read_restriction(H: Any, xi: Any, known: Coefficients) -> Restriction:
    if hasattr(H, "coefs"):  # patsy's LinearConstraint
        H = pd.DataFrame(H.coefs, columns=H.variable_names), H.constants
    if in_rows := _is_pair(H):
        if xi is not None:
            raise ValueError("The pair (R, q) already holds the values. Leave xi out.")
        H, xi = H
    items = [H] if isinstance(H, str | Mapping) else H
    if isinstance(items, pd.Index | pd.Series | np.ndarray | set) and all(
        isinstance(i, str) for i in items
    ):
        items = list(items)
    listed = isinstance(items, list | tuple) and len(items) > 0
    if listed and all(isinstance(item, str) for item in items):
        parts = [part for item in items for part in _from_text(item.strip(), known)]
        matrix, values, in_part = (
            np.concatenate(arrays)
            for arrays in zip(*((p.matrix, p.values, p.in_part) for p in parts), strict=True)
        )
        if xi is None:
            return Restriction(matrix, values, in_part)
        if values.any() or any("=" in item and not known.columns_named(item) for item in items):
            raise ValueError("The equations already hold their values. Leave xi out.")
        values = _values(xi, len(matrix))
        return Restriction(matrix, values, in_part & (values == 0))
    if isinstance(H, Mapping) and any(pd.api.types.is_list_like(value) for value in H.values()):
        H = pd.DataFrame(dict(H))
    elif isinstance(H, pd.Series) or (listed and all(isinstance(item, Mapping) for item in items)):
        H = pd.DataFrame([H] if isinstance(H, pd.Series) else list(items)).reset_index(drop=True)
    if isinstance(H, pd.DataFrame):
        matrix, xi = _from_labelled(H, known, xi)
    else:
        matrix = _oriented(to_floats(H, "H"), known, xi, in_rows=in_rows)
    if not np.isfinite(matrix).all():
        raise ValueError("H must hold finite numbers.")
    return Restriction(matrix, _values(xi, len(matrix)), np.zeros(len(matrix), dtype=bool))
