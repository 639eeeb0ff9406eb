"""The names of a model's coefficients and its formula's terms, under either formula engine."""

import re
from dataclasses import dataclass, field, replace
from typing import Any, Self

from sm_bayesfactor.display.wording import listing

_CONSTANTS = ("Intercept", "const")


class UnknownNameError(ValueError):
    """A hypothesis speaks of a coefficient that this model lacks."""


@dataclass(frozen=True)
class Term:
    columns: list[int]
    factors: frozenset[str]
    #: Those of the factors that are categorical.
    categorical: frozenset[str] = frozenset()


def _formula_terms(spec: Any) -> dict[str, tuple[slice, list[str], set[str]]]:
    """For each term: its columns, its factors in order, and the model's categorical factors."""
    if hasattr(spec, "factor_infos"):  # patsy
        kinds = {factor.name(): info.type for factor, info in spec.factor_infos.items()}
        terms = [([f.name() for f in term.factors], at) for term, at in spec.term_slices.items()]
    else:
        kinds = {name: state[0].value for name, state in spec.encoder_state.items()}
        terms = [([f.expr for f in term.factors], at) for term, at in spec.term_slices.items()]
    categorical = {name for name, kind in kinds.items() if kind == "categorical"}
    terms = [([] if factors == ["1"] else factors, at) for factors, at in terms]
    return {":".join(factors) or "Intercept": (at, factors, categorical) for factors, at in terms}


@dataclass(frozen=True)
class Coefficients:
    """Without a formula, each column is a term of its own."""

    names: list[str]
    terms: dict[str, Term]
    #: Parameters that follow the coefficients, such as a dispersion, and are never tested.
    nuisance: list[str] = field(default_factory=list)
    #: In a model with several equations, the coefficients of one.
    each: "Coefficients | None" = None

    @classmethod
    def of(cls, model: Any, parameters: int) -> Self:
        width = model.exog.shape[1]
        every = [str(name) for name in getattr(model.data, "param_names", model.exog_names)]
        names = [str(name) for name in model.exog_names[:width]]
        nuisance = [*every[width:], *["a nuisance parameter"] * parameters][: parameters - width]
        spec = getattr(model.data, "model_spec", None) or getattr(model.data, "design_info", None)
        if spec is None:
            terms = {
                name if names.count(name) == 1 else f"{name} (column {i})": Term(
                    [i], frozenset(() if name in _CONSTANTS else [str(i)])
                )
                for i, name in enumerate(names)
            }
            return cls(names, terms, nuisance)
        built = list(spec.column_names)
        if len(built) == width:
            built = names  # the user may have renamed them
        if not set(names) <= set(built):
            raise ValueError(
                "The fit's formula no longer gives its columns: the data were edited before it "
                "was pickled. Fit the model again."
            )
        position = {name: i for i, name in enumerate(names)}
        terms = {}
        for name, (at, factors, categorical) in _formula_terms(spec).items():
            if columns := [position[column] for column in built[at] if column in position]:
                terms[name] = Term(columns, frozenset(factors), frozenset(factors) & categorical)
        return cls(names, terms, nuisance)

    def repeated(self, equations: list[str]) -> "Coefficients":
        """The same in each of several equations. A term spans them all."""
        width = len(self.names)

        def spanning(columns: list[int]) -> list[int]:
            return [i * width + column for i in range(len(equations)) for column in columns]

        terms = {
            name: Term(spanning(term.columns), term.factors, term.categorical)
            for name, term in self.terms.items()
        }
        names = [f"{equation}_{name}" for equation in equations for name in self.names]
        return Coefficients(names, terms, [], replace(self, nuisance=[]))

    def columns_named(self, text: str) -> list[int] | None:
        """The columns of a coefficient or a term, whatever its spaces, quotes and factor order."""
        for simplify in (str, _plain):
            wanted = simplify(text)
            found = [[i] for i, name in enumerate(self.names) if simplify(name) == wanted]
            found = found or [
                t.columns for name, t in self.terms.items() if simplify(name) == wanted
            ]
            if len(found) > 1:
                raise ValueError(f"Several coefficients are named {text!r}. Give H as an array.")
            if found:
                return found[0]
        return None

    def unknown(self, text: object) -> ValueError:
        """The error for a part of a hypothesis that cannot be read."""
        if any(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", str(text)) for name in self.nuisance):
            return ValueError(
                f"{text!r} involves a nuisance parameter ({listing(self.nuisance)}). The method "
                "does not hold for those. Test regression coefficients only."
            )
        if {"<", ">"} & set(re.sub(r"\(.*\)|\[.*\]", "", str(text))):
            return ValueError(
                f"H is the null hypothesis, so {text!r} must be a linear equation. Write it with "
                "'=', and give the direction of H1 as alternative='greater' or 'less'."
            )
        terms = [name for name in self.terms if name not in self.names]
        return UnknownNameError(
            f"{text!r} is not a coefficient, a term, or a linear equation in coefficients. The "
            f"coefficients are: {listing(self.names, 60)}."
            + (f" The terms are: {listing(terms, 60)}." if terms else "")
        )


def _plain(name: str) -> str:
    squeezed = "".join(name.split()).replace('"', "'").replace("`", "")
    return ":".join(sorted(squeezed.split(":")))
