"""One result in words: the summary, and the sentence for a paper."""

import html
import math
import textwrap
from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from sm_bayesfactor.core import sensitivity
from sm_bayesfactor.core.base import Prior, Test
from sm_bayesfactor.core.grades import Grading
from sm_bayesfactor.display import numbers
from sm_bayesfactor.display.escaping import NOT_MATH
from sm_bayesfactor.display.wording import Wording

Lines = list[tuple[str, str]]
_ESTIMATES = {
    "estimate": "estimate",
    "std_error": "standard error",
    "cohen_d": "Cohen's d",
    "n1": "n1",
    "n2": "n2",
    "cramers_v": "Cramer's V",
}


class Summary(str):
    """Text that shows as itself in a terminal, and as a table in a notebook."""

    html: str

    @classmethod
    def of(cls, title: str, lines: Lines, table: str = "", table_html: str = "") -> Self:
        wrapped = [
            textwrap.fill(
                text, 88, initial_indent=f"  {label:<13}", subsequent_indent=" " * 15,
                break_on_hyphens=False, break_long_words=False,
            )
            for label, text in lines
        ]  # fmt: skip
        summary = cls("\n".join([title, *wrapped, *([table] if table else [])]))
        left = 'style="text-align: left; vertical-align: top"'
        rows = "".join(
            f"<tr><th {left}>{label}</th><td {left}>{html.escape(text)}</td></tr>"
            for label, text in lines
        )
        summary.html = (
            f"<div {NOT_MATH}>"
            f"<p><strong>{html.escape(title)}</strong></p><table>{rows}</table>{table_html}</div>"
        )
        return summary

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return self.html


def hypotheses(wording: Wording) -> Lines:
    return [("H0", wording.null), ("H1", wording.alternative)]


def notes(wording: Wording) -> Lines:
    counted = [("n counts", wording.unit)] if wording.unit else []
    return counted + [("Note", note) for note in wording.notes]


def estimates(details: Mapping[str, Any]) -> Lines:
    shown = [
        f"{word} = {numbers.general(details[key])}"
        for key, word in _ESTIMATES.items()
        if key in details
    ]
    return [("Effect", ", ".join(shown))] if shown else []


def verdict(log_bf10: float, scale: Grading, *, bound: bool) -> Lines:
    bf10, bf01 = numbers.bayes_factor(log_bf10), numbers.bayes_factor(-log_bf10)
    if bound:
        bf10, bf01 = f"at most {bf10}", f"at least {bf01}"
    times, winner, loser = (bf10, "H1", "H0") if log_bf10 >= 0 else (bf01, "H0", "H1")
    meaning = f"The data are {times} times as likely under {winner} as under {loser}."
    if bound:
        meaning += " This is an upper bound on BF10: the prior was chosen to suit the data."
    return [
        ("BF10", bf10),
        ("BF01", bf01),
        ("Evidence", f"{scale.grade(log_bf10, bound=bound)} ({scale.source})"),
        ("Meaning", meaning),
    ]


def robustness(test: Test, prior: Prior, scale: Grading) -> Lines:
    """Whether another scale of the prior would change the grade, and the most it could give."""
    name = prior.dial.name
    best, height = map(float, sensitivity.maximum(test, prior))
    ends, codes = sensitivity.regions(test, prior, scale, best)
    region = int(np.searchsorted(ends[1:-1], prior.setting))
    low, high = (numbers.setting(end) for end in ends[region : region + 2])
    span = f"from {low} upward" if region == len(codes) - 1 else f"from {low} to {high}"
    holds = f"The grade holds for {name} {span}; other values change it."
    if len(codes) == 1:
        holds = f"The grade is the same for every {name}."
    inside = prior.dial.floor < best < math.inf
    where = f"at {name} = " if inside else f"as {name} goes to "
    most = (
        f"No {name} gives more than BF10 = {numbers.bayes_factor(height)} "
        f"({scale.grade(height)}), {where}{numbers.setting(best)}."
    )
    return [("Other priors", f"{holds} {most}")]


def sentence(
    test: Test,
    prior: Prior,
    log_bf10: float,
    wording: Wording,
    scale: Grading,
    *,
    bound: bool,
) -> str:
    """The result in APA style, with the Bayes factor in the direction that is above 1."""
    if math.isnan(log_bf10):
        return "No test was possible."
    grade = scale.grade(log_bf10, bound=bound)
    if log_bf10 >= 0:
        side, claim, factor = "H1", wording.alternative, "BF10 ≤" if bound else "BF10 ="
    else:
        side, claim, factor = "H0", wording.null, "BF01 ≥" if bound else "BF01 ="
    if not grade.endswith(side):
        grade += f", leaning to {side}"
    counted = f"n counts {wording.unit}; " if wording.unit else ""
    chosen = ", an upper bound on BF10 chosen to suit the data" if bound else ""
    return (
        f"The evidence was {grade} ({claim}), {numbers.statistic(test, apa=True)}, "
        f"{factor} {numbers.bayes_factor(abs(log_bf10))}, under the prior {prior!r}{chosen} "
        f"({counted}grades from {scale.source})."
    )
