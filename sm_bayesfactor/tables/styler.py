"""A pandas Styler of Bayes factors. Importing this module needs jinja2."""

import html
import math
from collections.abc import Callable, Hashable, Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from pandas.io.formats.style import Styler

from sm_bayesfactor.display import escaping, numbers
from sm_bayesfactor.display.colours import grade_colours
from sm_bayesfactor.readers.columns import get_column
from sm_bayesfactor.results.frames import from_log
from sm_bayesfactor.tables import excel
from sm_bayesfactor.tables.stored import StoredTests

_CSS = [
    {"selector": "th", "props": [("padding", "0.2em 0.6em"), ("text-align", "right")]},
    {"selector": "td", "props": [("padding", "0.2em 0.6em"), ("text-align", "right")]},
    {"selector": "td", "props": [("white-space", "pre")]},
]
_Base: Any = Styler  # its templates have no type stubs
#: Keys of the styled frame's `attrs`, which reach every copy that pandas makes of a Styler.
_STATEMENT, _PRIOR = "statement of the prior", "prior of every row"
#: Beyond this, exp of a log is not a float with three digits.
_LARGEST_LOG = 700
#: What a table of arms shows by default, after each arm's summary.
_TABLE_ONE = ("effect", "median", "lower", "upper", "bf10", "evidence", "reason")


class _Escaping:
    """A template that escapes every cell, label, axis name and caption on its way in.

    Styler's own option has to be chosen for one format in advance, and misses names and captions.
    """

    def __init__(
        self,
        template: Any,
        escape: Callable[[str], str],
        stack: Callable[[list[str]], str],
        styles: list[Any],
    ) -> None:
        """`stack` joins the lines of one cell."""
        self._template, self._escape, self._stack, self._styles = template, escape, stack, styles
        self.globals = template.globals

    def render(self, **page: Any) -> Any:
        for cell in (cell for row in page["head"] + page["body"] for cell in row):
            if cell["type"] == "td":
                lines = str(cell["display_value"]).split("\n")
                cell["display_value"] = self._stack([self._escape(line) for line in lines])
            elif "blank" not in cell.get("class", "").split():
                cell["display_value"] = self._escape(str(cell["display_value"]))
        if isinstance(caption := page["caption"], str):
            page["caption"] = self._escape(caption)
        elif caption:
            page["caption"] = tuple(map(self._escape, caption))
        page["table_styles"] = [*self._styles, *(page["table_styles"] or [])]
        return self._template.render(**page)


def _latex_lines(lines: list[str]) -> str:
    if len(lines) == 1:
        return lines[0]
    return r"\begin{tabular}[t]{@{}l@{}}" + r"\\{}".join(lines) + r"\end{tabular}"


class LiteralStyler(_Base):  # type: ignore[misc]
    """Users' text stays text in HTML, LaTeX and Excel, and the prior stays with the table."""

    template_html = _Escaping(_Base.template_html, html.escape, "\n".join, _CSS)
    template_latex = _Escaping(_Base.template_latex, escaping.latex, _latex_lines, [])

    def set_caption(self, caption: Any) -> Any:
        """As in pandas, with the prior added. A pair is LaTeX's full and short caption."""
        full, *short = [caption] if isinstance(caption, str) else caption
        statement = self.data.attrs[_STATEMENT]
        full = f"{full.rstrip('.')}. {statement}" if full else statement
        return super().set_caption((full, *short) if short else full)

    def to_latex(self, *args: Any, convert_css: bool = True, **options: Any) -> Any:
        """As in pandas, but with the shading converted, since raw CSS would not compile."""
        return super().to_latex(*args, convert_css=convert_css, **options)

    def to_excel(self, excel_writer: Any, sheet_name: str = "Sheet1", **options: Any) -> None:
        """As in pandas, with the caption as a note beside the table."""
        caption = self.caption if isinstance(self.caption, str) else self.caption[0]
        note = " ".join(filter(None, [caption, self.data.attrs[_PRIOR]]))
        excel.write(super().to_excel, self.data, note, excel_writer, sheet_name, options)


def _cell(value: Any) -> str:
    return numbers.general(float(value)) if isinstance(value, float | np.floating) else str(value)


def _label(label: Any) -> Any:
    return f"{label:.10g}" if isinstance(label, Real) and not isinstance(label, int) else label


def _factor(value: float) -> str:
    return numbers.bayes_factor(math.log(value)) if value > 0 else ""


def _chosen(
    shown: pd.DataFrame, found: StoredTests, columns: Sequence[Hashable] | None
) -> pd.DataFrame:
    if columns is not None:
        return shown[[get_column(shown, name).name for name in columns]]
    idle = [found.prior_column] if len(found.labels) == 1 else []
    if "reason" in shown and not shown["reason"].fillna("").astype(bool).any():
        idle.append("reason")
    shown = shown.drop(columns=idle)
    summaries = [name for name in shown.columns if str(name).startswith("summary ")]
    if not summaries or found.prior_column != "prior":
        return shown
    names = [
        *summaries,
        *(name for name in _TABLE_ONE if name in shown and shown[name].notna().any()),
    ]
    shown = shown[names].copy()
    for name in summaries:  # a line for each category
        shown[name] = [str(text).replace("%); ", "%)\n") for text in shown[name].fillna("")]
    arms = {name: name.removeprefix("summary ") for name in summaries}
    return shown.rename(columns={name: arm for name, arm in arms.items() if arm not in names})


def style(
    table: pd.DataFrame,
    columns: Sequence[Hashable] | None,
    caption: str | None,
    scale: str | None,
    *,
    shade: bool,
) -> Styler:
    found = StoredTests.of(table, scale)
    if not table.columns.is_unique:
        raise ValueError("Several columns have the same name. Rename all but one.")
    shown, logs = table.copy(), {"bf10": found.log_bf10, "bf01": -found.log_bf10}
    for name, values in logs.items():
        if name in shown or name in (columns or ()) or (name == "bf10" and "bf01" not in shown):
            shown[name] = from_log(values)
    shown = _chosen(shown, found, columns)
    repeated = not shown.index.is_unique  # Styler cannot address such rows
    if repeated:
        shown = shown.set_index(pd.RangeIndex(len(shown)), append=True)
    statement = (
        f"BF10 is the evidence for H1 over H0. {found.caption} Grades: {found.grading.source}."
    )
    if shade:
        statement += " Blue favours H1 and orange H0."
    shown.attrs = {
        _STATEMENT: statement,
        _PRIOR: f"[{found.labels[0]}]" if len(found.labels) == 1 else "",
    }

    styler = LiteralStyler(shown, table_attributes=escaping.NOT_MATH).format(_cell, na_rep="")
    styler.format_index(_label)
    for name in logs.keys() & set(shown.columns):
        styler.format(_factor, subset=[name], na_rep="")
        for row in np.flatnonzero(np.abs(logs[name]) > _LARGEST_LOG).tolist():
            text = numbers.bayes_factor(logs[name][row])
            styler.format(lambda _, text=text: text, subset=(shown.index[[row]], [name]))
    if repeated:
        styler.hide(level=shown.index.nlevels - 1)
    if shade:
        css = [
            f"background-color: {colour}; color: #000000" for colour in grade_colours(found.grading)
        ]
        by_row = np.array([*css, ""])[found.grading.codes(found.log_bf10)]
        styler.apply(
            lambda _: by_row, subset=[name for name in (*logs, "evidence") if name in shown]
        )
    result: Styler = styler.set_caption(caption or "")
    return result
