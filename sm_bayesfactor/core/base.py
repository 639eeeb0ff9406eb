"""What every test and every prior has in common, and the one place where they meet."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self, TypeAlias

import numpy as np

from sm_bayesfactor.core.numerics.arrays import LARGEST, Batch, Floats, Numbers, floats, refuse

Alternative: TypeAlias = Literal["two-sided", "greater", "less"]
#: The sign that H1 gives the effect.
SIDES: dict[str, int] = {"two-sided": 0, "greater": 1, "less": -1}


class Test(Batch, ABC):
    """The data, reduced to what a Bayes factor needs: one test, or an array of them."""

    #: The name of `value` in displays.
    symbol: ClassVar[str]
    #: The `Prior.family` values that make sense here, and examples for the error message.
    families: ClassVar[tuple[str, ...]]
    suitable: ClassVar[str]

    value: Floats
    n: Floats
    alternative: str = "two-sided"

    @property
    def side(self) -> int:
        return SIDES[self.alternative]

    @property
    def degrees(self) -> tuple[Numbers, Numbers]:
        """Numerator and denominator degrees of freedom, NaN where there are none."""
        return np.nan, np.nan

    @abstractmethod
    def p_value(self) -> Floats: ...

    @abstractmethod
    def log_bf10_under(self, prior: Any) -> Floats:
        """ln BF10 under a prior of one of `families`."""

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        return np.array(self.value, dtype=dtype)

    def __float__(self) -> float:
        return float(self.value)


@dataclass(frozen=True)
class Dial:
    """The parameter that sets how far from the null a prior reaches."""

    name: str
    meaning: str
    usual: tuple[float, float]
    floor: float = 0.0
    #: The distances above `floor` between which maxima and regions are sought.
    searched: tuple[float, float] = (1e-30, 1e30)
    log_axis: bool = True


class Prior(Batch):
    """The base of all priors: a distribution of the effect under H1.

    Examples
    --------
    >>> isinstance(smbf.JZS(), smbf.Prior)
    True
    """

    family: ClassVar[str]
    dial: ClassVar[Dial]
    #: Whether the prior is chosen to suit the data, which makes BF10 an upper bound.
    is_bound: ClassVar[bool] = False

    @property
    def setting(self) -> Numbers:
        return floats(getattr(self, self.dial.name))

    def set_to(self, values: Numbers) -> Self:
        """This prior at other scales. They may be limits, such as 0, that a user cannot choose."""
        return self.changed(**{self.dial.name: values})

    def fitted(self, test: Test) -> "Prior":
        """The proper prior that this one comes to for these data."""
        return self

    def varied(self, test: Test) -> "Prior":
        """The prior whose scale a sensitivity analysis varies."""
        return self.fitted(test)

    def best_setting(self, test: Test) -> Floats | None:
        """The scale at which BF10 is highest, where a formula gives it."""
        return None

    def landmarks(self, test: Test) -> dict[str, float]:
        """Conventional values of the scale, by name."""
        return {}

    def __post_init__(self) -> None:
        """Check the parameters."""

    def _check(self, name: str, floor: float, *, inclusive: bool = False) -> None:
        """Store a parameter as a float or a private array, and refuse values out of range."""
        given = getattr(self, name)
        owner = type(self).__name__
        if hasattr(given, "reindex") or np.asarray(given).dtype.kind not in "iuf":
            raise TypeError(
                f"{owner}'s {name} must be a number, or a plain array in the order of the tests; "
                f"got {type(given).__name__}."
            )
        values = np.array(given, dtype=float)
        inside = (values >= floor if inclusive else values > floor) & (values <= LARGEST)
        limit = "at least" if inclusive else "above"
        # In an array, NaN marks a row without a test.
        bad = ~inside & (~np.isnan(values) | (values.ndim == 0))
        refuse(bad, values, f"{owner}'s {name} must be finite and {limit} {floor:g}")
        values.flags.writeable = False
        object.__setattr__(self, name, values if values.ndim else float(values))

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and all(
            np.array_equal(value, getattr(other, name)) for name, value in self.parameters().items()
        )

    def __hash__(self) -> int:
        return hash(repr(self))


def evaluate(test: Test, prior: Prior) -> Floats:
    """ln BF10, broadcast over the test and the prior."""
    if not isinstance(prior, Prior):
        raise TypeError(f"prior must be a prior object such as {test.suitable}; got {prior!r}.")
    if prior.family not in test.families:
        raise TypeError(
            f"{prior!r} makes no sense as the prior of this {test.symbol} test. "
            f"Use {test.suitable}."
        )
    if (
        prior.shape
        and test.shape
        and prior.shape[-1] not in (1, test.shape[-1])
        and test.shape[-1] > 1
    ):
        raise ValueError(
            f"The prior must hold one value, or one for each of {test.shape[-1]} tests."
        )
    with np.errstate(all="ignore"):
        return floats(test.log_bf10_under(prior))
