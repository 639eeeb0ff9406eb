"""Array types, range checks, and the base of objects that hold one value per test."""

from collections.abc import Callable, Collection
from dataclasses import fields
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]
Numbers: TypeAlias = float | Floats
#: Row labels for error messages, such as a pandas Index.
Labels: TypeAlias = Any

#: Larger inputs are refused, so that no intermediate product can overflow.
LARGEST = 1e50


def floats(values: Any) -> Floats:
    return np.asarray(values, dtype=np.float64)


def label_at(labels: Labels, position: Any) -> str:
    """A row's label as messages quote it, without numpy's type names."""
    return repr(labels[position : position + 1].tolist()[0])


def refuse(bad: Any, values: Any, message: str, labels: Labels = None) -> None:
    """Raise a ValueError that shows the first value for which `bad` holds, and its row."""
    bad = np.asarray(bad)
    if not bad.any():
        return
    first = int(bad.argmax())
    value = np.broadcast_to(values, bad.shape).flat[first]
    row = first if labels is None or bad.ndim == 0 else label_at(labels, first)
    where = f" in row {row}" if bad.ndim else ""
    shown = repr(str(value)) if isinstance(value, str) else f"{value:.12g}"
    raise ValueError(f"{message}; got {shown}{where}.")


def check_choice(name: str, value: object, choices: Collection[object]) -> None:
    if value not in list(choices):
        listed = ", ".join(map(repr, choices))
        raise ValueError(f"{name} must be one of {listed}; got {value!r}.")


class Batch:
    """A frozen dataclass whose `per_row` fields broadcast, one element for each test."""

    per_row: ClassVar[tuple[str, ...]] = ()

    @property
    def shape(self) -> tuple[int, ...]:
        return np.broadcast(0, *(getattr(self, name) for name in self.per_row)).shape

    def blanks(self) -> Numbers:
        """NaN for each test that lacks an input, and 0 for the others."""
        return floats(0 * sum(getattr(self, name) for name in self.per_row))

    def changed(self, **changes: Any) -> Self:
        """Copy without validation, which belongs at the door and not in inner loops."""
        copy = object.__new__(type(self))
        copy.__dict__.update(self.__dict__, **changes)
        return copy

    def mapped(self, function: Callable[[Any], Any]) -> Self:
        return self.changed(**{name: function(getattr(self, name)) for name in self.per_row})

    def row(self, shape: tuple[int, ...], position: int) -> Self:
        """One test out of an array of that shape."""
        return self.mapped(lambda values: np.broadcast_to(values, shape).flat[position])

    def parameters(self) -> dict[str, Any]:
        shown = (field.name for field in fields(self) if field.repr)  # type: ignore[arg-type]
        return {name: getattr(self, name) for name in shown}

    def __repr__(self) -> str:
        def show(value: Any) -> str:
            if isinstance(value, str):
                return repr(value)
            return "varies" if np.ndim(value) else f"{value:.6g}"

        listed = ", ".join(f"{name}={show(value)}" for name, value in self.parameters().items())
        return f"{type(self).__name__}({listed})"
