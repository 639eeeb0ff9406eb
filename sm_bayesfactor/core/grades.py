"""Gradings of evidence in words, as data."""

from dataclasses import dataclass
from math import log
from typing import Literal, TypeAlias

import numpy as np

from sm_bayesfactor.core.numerics.arrays import Floats, Ints, Numbers, check_choice

GradingName: TypeAlias = Literal["kass-raftery", "kass-raftery-bf", "jeffreys", "lee-wagenmakers"]

_BARE = "not worth more than a bare mention"
#: A Bayes factor that is on a cut point but for rounding gets the higher grade.
ROUNDING = 1e-12


@dataclass(frozen=True)
class Grading:
    source: str
    log_cuts: tuple[float, ...]
    labels: tuple[str, ...]
    #: Whether its authors state the cut points in 2 ln BF, and not as Bayes factors.
    in_two_logs: bool = False

    @property
    def edges(self) -> Floats:
        """The cut points in ln BF10, from H0's end to H1's."""
        return np.array([-cut for cut in reversed(self.log_cuts)] + list(self.log_cuts))

    def grades(self, *, bound: bool = False) -> list[str]:
        """The grades from H0's end to H1's. An upper bound on BF10 is a lower bound for H0."""
        lowest, *rest = self.labels
        least, most = ("at least ", "at most ") if bound else ("", "")
        return [
            *(f"{least}{label} for H0" for label in reversed(rest)),
            most + (lowest.replace("not worth more than", "worth") if bound else lowest),
            *(f"{most}{label} for H1" for label in rest),
        ]

    def codes(self, log_bf10: Numbers) -> Ints:
        """Positions in `grades`, and -1 for NaN."""
        codes = np.full(np.shape(log_bf10), len(self.log_cuts), dtype=np.int8)
        for cut in self.log_cuts:
            codes += log_bf10 >= cut - ROUNDING
            codes -= log_bf10 <= ROUNDING - cut
        return np.where(np.isnan(log_bf10), np.int8(-1), codes)

    def grade(self, log_bf10: float, *, bound: bool = False) -> str:
        return [*self.grades(bound=bound), "no test"][int(self.codes(log_bf10))]


_KASS_RAFTERY = (_BARE, "positive", "strong", "very strong")
_GRADINGS = {
    "kass-raftery": Grading("Kass & Raftery, 1995", (1, 3, 5), _KASS_RAFTERY, in_two_logs=True),
    "kass-raftery-bf": Grading("Kass & Raftery, 1995", (log(3), log(20), log(150)), _KASS_RAFTERY),
    "jeffreys": Grading(
        "Jeffreys, 1961",
        (log(3.2), log(10), log(100)),
        (_BARE, "substantial", "strong", "decisive"),
    ),
    "lee-wagenmakers": Grading(
        "Lee & Wagenmakers, 2013",
        (log(3), log(10), log(30), log(100)),
        ("anecdotal", "moderate", "strong", "very strong", "extreme"),
    ),
}


def grading_named(name: str) -> Grading:
    check_choice("scale", name, _GRADINGS)
    return _GRADINGS[name]
