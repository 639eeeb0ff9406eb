"""Hypotheses that mix <, > and =, in chains."""

import re
from collections.abc import Mapping
from itertools import pairwise, product

import numpy as np

from sm_bayesfactor.core.hypotheses import Order
from sm_bayesfactor.core.numerics.arrays import Floats
from sm_bayesfactor.core.phrases import listing
from sm_bayesfactor.readers.restrictions.equations import split

_RELATION = re.compile(r"(<=|>=|==|<|>|=)")
_SIGNS = str.maketrans({"\u2264": "<", "\u2265": ">", "\u2212": "-", "`": None})


def _number(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None


class OrderReader:
    """Reads hypotheses about named things, each of which is a row of weights on coefficients."""

    def __init__(self, named: Mapping[str, Floats], kind: str) -> None:
        self._named, self._kind = dict(named), kind
        self._keys = {name: f"name{position}_" for position, name in enumerate(named)}
        self._weights = np.array(list(named.values()))
        # A name that is a number stands for itself only where it is the whole of a side.
        self._numbers = {
            _number(name): key for name, key in self._keys.items() if _number(name) is not None
        }
        words = sorted((name for name in named if _number(name) is None), key=len, reverse=True)
        self._pattern = re.compile(
            r"(?<![\w.])(" + "|".join(map(re.escape, words)) + r")(?![\w.\[])" if words else "$^"
        )

    def _side(self, side: str) -> list[str]:
        """(a, b) stands for each of a and b."""
        parts = split(side[1:-1], ",") if side.startswith("(") and side.endswith(")") else []
        return [
            self._numbers.get(_number(part), part) for part in (parts if len(parts) > 1 else [side])
        ]

    def _row(self, larger: str, smaller: str, text: str) -> tuple[Floats, float]:
        import patsy

        try:
            parsed = patsy.DesignInfo(list(self._keys.values())).linear_constraint(
                f"{larger} = {smaller}"
            )
        except (patsy.PatsyError, IndexError) as error:
            raise ValueError(
                f"{text!r} must compare {self._kind}, sums of them and numbers, with <, > or =. "
                f"The {self._kind} are: {listing(self._named, 60)}."
            ) from error
        weights = parsed.coefs[0] @ self._weights
        # What two means share cancels, but for rounding.
        size = np.abs(parsed.coefs[0]) @ np.abs(self._weights)
        return np.where(np.abs(weights) > 1e-12 * size, weights, 0), float(parsed.constants.item())

    def read(self, text: str) -> Order:
        if not isinstance(text, str):
            raise TypeError(f"Each hypothesis is text, such as 'a < b < c'; got {text!r}.")
        coded = self._pattern.sub(
            lambda found: self._keys[found[1]], text.replace("`", "")
        ).translate(_SIGNS)
        equal: list[tuple[Floats, float]] = []
        greater: list[tuple[Floats, float]] = []
        for chain in split(coded.replace("&", ","), ","):
            parts = [part.strip() for part in _RELATION.split(chain)]
            if len(parts) < 3:
                raise ValueError(
                    f"A part of {text!r} has no <, > or =. Join whole comparisons with commas."
                )
            for relation, sides in zip(parts[1::2], pairwise(parts[::2]), strict=True):
                for left, right in product(*map(self._side, sides)):
                    pair = (right, left) if "<" in relation else (left, right)
                    (greater if relation.strip("=") else equal).append(self._row(*pair, text))
        width = self._weights.shape[1]
        arrays = [
            (np.reshape([row for row, _ in own], (-1, width)), np.array([v for _, v in own]))
            for own in (equal, greater)
        ]
        return Order(text, *arrays[0], *arrays[1])
