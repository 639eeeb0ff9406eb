"""What a patsy or formulaic specification says of a model: its terms, and its marginal means."""

import ast
import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sm_bayesfactor.core.inference.coefficients import Coefficients, Term
from sm_bayesfactor.core.numerics.arrays import Floats, floats
from sm_bayesfactor.core.phrases import listing

_COMPARISON = re.compile(r"I\([^()]*([<>]|[=!]=)[^()]*\)")
_MOST_CELLS = 5e7  # rows of a grid of levels, times the model's columns
_EDITED = (
    "The fit's formula no longer gives its columns: its data were edited after it was fitted. "
    "Fit the model again."
)


def _is_patsy(spec: Any) -> bool:
    return hasattr(spec, "factor_infos")


def _categorical(spec: Any, frame: Any) -> set[str]:
    """formulaic takes booleans for numbers, and patsy for categories. We follow patsy."""
    if _is_patsy(spec):
        return {f.name() for f, info in spec.factor_infos.items() if info.type == "categorical"}
    found = {name for name, state in spec.encoder_state.items() if state[0].value == "categorical"}
    dtypes = getattr(frame, "dtypes", {})
    for name in {factor.expr for term in spec.term_slices for factor in term.factors}:
        if _COMPARISON.fullmatch(name) or (name in dtypes and dtypes[name].kind == "b"):
            found.add(name)
    return found


def read_terms(
    spec: Any, frame: Any, names: list[str], exog: Floats, nuisance: list[str]
) -> Coefficients:
    built = list(spec.column_names)
    if len(built) == len(names) and set(built) != set(names):
        built = names  # the user has renamed them
    if not set(names) <= set(built):
        raise ValueError(_EDITED)
    position, categorical = {name: i for i, name in enumerate(names)}, _categorical(spec, frame)
    found = []
    for term, at in spec.term_slices.items():
        factors = [factor.name() if _is_patsy(spec) else factor.expr for factor in term.factors]
        factors = [] if factors == ["1"] else factors
        if columns := [position[column] for column in built[at] if column in position]:
            own = frozenset(factors)
            found.append((":".join(factors) or "Intercept", Term(columns, own, own & categorical)))
    terms = dict(sorted(found, key=lambda pair: pair[1].columns[0]))
    interacting = {f for term in terms.values() if len(term.factors) > 1 for f in term.categorical}
    sum_coded = frozenset(
        name
        for name in interacting & terms.keys()
        if np.allclose(pd.DataFrame(exog[:, terms[name].columns]).drop_duplicates().sum(), 0)
    )
    return Coefficients(names, terms, nuisance, sum_coded=sum_coded)


def _variables(factor: str, frame: pd.DataFrame) -> list[str]:
    """The columns that a factor's expression reads."""
    if factor in frame.columns:
        return [factor]
    tree = ast.parse(re.sub(r"`([^`]*)`", lambda quoted: f"Q({quoted[1]!r})", factor))
    calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call)]
    functions = [call.func for call in calls]
    names = [n.id for n in ast.walk(tree) if isinstance(n, ast.Name) and n not in functions]
    names += [ast.literal_eval(c.args[0]) for c in calls if getattr(c.func, "id", "") == "Q"]
    return [name for name in dict.fromkeys(names) if name in frame.columns]


@dataclass(frozen=True, eq=False)
class MarginalMeans:
    """Means that weigh the other factors' levels equally, and hold covariates at their means."""

    spec: Any
    frame: Any
    #: The positions of the frame's rows that the fit left out.
    dropped: Sequence[int]
    coefficients: Coefficients
    #: The fit's design matrix, to check that the frame still gives it.
    exog: Floats | None

    def _design(self, rows: pd.DataFrame) -> Floats:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            if _is_patsy(self.spec):
                import patsy

                (built,) = patsy.build_design_matrices([self.spec], rows)
            else:
                built = self.spec.get_model_matrix(rows)
        columns, names = list(self.spec.column_names), self.coefficients.names
        if len(built) != len(rows):
            raise ValueError(_EDITED)
        if not set(names) <= set(columns):
            return floats(built)
        return floats(built)[:, [columns.index(name) for name in names]]

    def _used(self) -> tuple[pd.DataFrame, dict[str, list[str]]]:
        """The rows and columns that the fit used, and the variables of each factor."""
        frame = pd.DataFrame(self.frame)
        factors = dict.fromkeys(
            f for term in self.coefficients.terms.values() for f in term.factors
        )
        variables = {factor: _variables(factor, frame) for factor in sorted(factors)}
        if lost := [factor for factor, names in variables.items() if not names]:
            raise ValueError(
                f"{lost[0]!r} uses no column of the fit's data, so it cannot be held fixed. Put it "
                "in the frame, and fit again."
            )
        kept = np.delete(np.arange(len(frame)), np.asarray(self.dropped, dtype=int))
        rows = frame[list(dict.fromkeys(n for names in variables.values() for n in names))].iloc[
            kept
        ]
        rows = rows.reset_index(drop=True)
        if self.exog is not None:
            # Some models drop their own incomplete rows, and keep no record of which.
            rows = rows if len(rows) == len(self.exog) else rows.dropna()
            if len(rows) != len(self.exog) or not np.allclose(self._design(rows), self.exog):
                raise ValueError(_EDITED)
        return rows, variables

    def _levels(self, rows: pd.DataFrame, variables: dict[str, list[str]]) -> dict[str, pd.Series]:
        """The levels of each variable that a categorical factor reads."""
        levels = {}
        for factor in {f for term in self.coefficients.terms.values() for f in term.categorical}:
            for name in variables[factor]:
                levels[name] = rows[name].drop_duplicates().sort_values(ignore_index=True)
            main = self.coefficients.terms.get(factor)
            cells = np.prod([len(levels[name]) for name in variables[factor]])
            if main is not None and cells > len(main.columns) + 1:
                raise ValueError(
                    f"{factor!r} makes its categories inside the formula. For marginal means, make "
                    "them a column of the frame, and fit again."
                )
        return levels

    def __call__(self, wanted: Sequence[str]) -> tuple[pd.MultiIndex, Floats]:
        rows, variables = self._used()
        levels = self._levels(rows, variables)
        names = [variables[name][0] if name in variables else name for name in wanted]
        for name in names:
            if name in rows and name not in levels and rows[name].nunique() == 2:
                levels[name] = rows[name].drop_duplicates().sort_values(ignore_index=True)
            if name not in levels or names.count(name) > 1:
                raise ValueError(
                    f"{name!r} is not a categorical factor of the formula, or is given twice. The "
                    f"factors are: {listing(sorted(levels)) or 'none'}. Write C(x) for a number "
                    "whose values are levels."
                )
        cells = pd.MultiIndex.from_product([levels[name].tolist() for name in names], names=names)
        # Each term is averaged over its own other factors, so that no grid holds them all.
        averaged: dict[tuple[str, ...], list[int]] = {}
        for term in self.coefficients.terms.values():
            read = {name for factor in term.factors for name in variables[factor]}
            averaged.setdefault(tuple(sorted(read & levels.keys() - set(names))), []).extend(
                term.columns
            )
        matrix = np.zeros((len(cells), len(self.coefficients.names)))
        for others, columns in averaged.items():
            grid = self._grid(rows, levels, [*names, *others])
            means = self._design(grid).reshape(len(cells), -1, matrix.shape[1]).mean(axis=1)
            matrix[:, columns] = means[:, columns]
        return cells, matrix

    def _grid(
        self, rows: pd.DataFrame, levels: dict[str, pd.Series], crossed: list[str]
    ) -> pd.DataFrame:
        sizes = [len(levels[name]) for name in crossed]
        if np.prod(floats(sizes)) * len(self.coefficients.names) > _MOST_CELLS:
            raise ValueError(f"The factors {crossed} have too many cells for marginal means.")
        codes = dict(zip(crossed, np.indices(sizes).reshape(len(sizes), -1), strict=True))
        first = np.zeros(int(np.prod(sizes)), dtype=int)
        columns: dict[Any, Any] = {}
        for name in rows.columns:
            if name in levels:
                columns[name] = levels[name].take(codes.get(name, first)).reset_index(drop=True)
            else:
                columns[name] = np.full(len(first), rows[name].mean())
        return pd.DataFrame(columns)
