"""A pandas Styler of Bayes factors. Importing this module needs jinja2."""

import html
from collections.abc import Callable, Hashable, Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from pandas.io.formats.style import Styler

from sm_bayesfactor.display import escaping, numbers
from sm_bayesfactor.display.colours import grade_colours
from sm_bayesfactor.readers.columns import get_column
from sm_bayesfactor.tables.stored import TableEvidence

_CSS = [
    {"selector": "th", "props": [("padding", "0.2em 0.6em"), ("text-align", "right")]},
    {"selector": "td", "props": [("padding", "0.2em 0.6em"), ("text-align", "right")]},
    {"selector": "td", "props": [("white-space", "nowrap")]},
]
_Base: Any = Styler  # its hooks for subclasses have no type stubs


class LiteralStyler(_Base):  # type: ignore[misc]
    """Escapes every cell, label, axis name and caption when it renders, for HTML or for LaTeX.

    Styler's own option has to be chosen for one format in advance, and misses names and captions.
    """

    _escape: Callable[[str], str] = str
    table_styles: Any
    #: The statement of the prior, which follows any caption.
    statement = ""

    def _copy(self, *args: Any, **options: Any) -> Any:
        copy = super()._copy(*args, **options)
        copy.statement = self.statement
        return copy

    def set_caption(self, caption: Any) -> Any:
        """As in pandas, with the prior added. A pair is LaTeX's full and short caption."""
        full, *short = [caption] if isinstance(caption, str) else caption
        full = f"{full.rstrip('.')}. {self.statement}" if full else self.statement
        return super().set_caption((full, *short) if short else full)

    def _render_html(self, *args: Any, **options: Any) -> Any:
        self._escape = html.escape
        # Set only here, on the copy that is rendered: in LaTeX these would become commands.
        self.table_styles = [*_CSS, *(self.table_styles or [])]
        return super()._render_html(*args, **options)

    def _render_latex(self, *args: Any, **options: Any) -> Any:
        self._escape = escaping.latex
        return super()._render_latex(*args, **options)

    def _translate(self, *args: Any, **options: Any) -> Any:
        page = super()._translate(*args, **options)
        for cell in (cell for row in page["head"] + page["body"] for cell in row):
            if cell["type"] == "td" or cell["display_value"] != self.css["blank_value"]:
                cell["display_value"] = self._escape(str(cell["display_value"]))
        if isinstance(caption := page["caption"], str):
            page["caption"] = self._escape(caption)
        elif caption:
            page["caption"] = tuple(map(self._escape, caption))
        return page

    def to_latex(self, *args: Any, convert_css: bool = True, **options: Any) -> Any:
        """As in pandas, but with the shading converted, since raw CSS would not compile."""
        return super().to_latex(*args, convert_css=convert_css, **options)


def _cell(value: Any) -> str:
    return numbers.general(float(value)) if isinstance(value, float | np.floating) else str(value)


def style(
    table: pd.DataFrame,
    columns: Sequence[Hashable] | None,
    caption: str | None,
    scale: str | None,
    *,
    shade: bool,
) -> Styler:
    found = TableEvidence.of(table, scale)
    if not table.columns.is_unique:
        raise ValueError("Several columns have the same name. Rename all but one.")
    shown = table.copy()
    for name, sign in (("bf10", 1), ("bf01", -1)):
        if name in shown or name in (columns or ()) or (sign > 0 and "bf01" not in shown):
            shown[name] = [numbers.bayes_factor(sign * value) for value in found.log_bf10]
    if columns is None:
        blank = "reason" in shown and not shown["reason"].fillna("").astype(bool).any()
        idle = [found.prior_column] * (len(found.priors) == 1) + ["reason"] * blank
        shown = shown.drop(columns=idle)
    else:
        shown = shown[[get_column(shown, name).name for name in columns]]
    repeated = not shown.index.is_unique  # Styler cannot shade such rows
    if repeated:
        shown = shown.set_index(pd.RangeIndex(len(shown)), append=True)
    styler = LiteralStyler(shown, table_attributes=escaping.NOT_MATH).format(_cell, na_rep="")
    styler.format_index(
        lambda label: (
            f"{label:.10g}" if isinstance(label, Real) and not isinstance(label, int) else label
        )
    )
    if repeated:
        styler.hide(level=shown.index.nlevels - 1)
    text = f"BF10 is the evidence for H1 over H0. {found.caption} Grades: {found.scale.source}."
    if shade:
        css = [
            f"background-color: {colour}; color: #000000" for colour in grade_colours(found.scale)
        ]
        by_row = np.array([*css, ""])[found.scale.codes(found.log_bf10)]
        shaded = [name for name in ("bf10", "bf01", "evidence") if name in shown]
        styler.apply(lambda _: by_row, subset=shaded)
        text += " Blue favours H1 and orange H0."
    styler.statement = text
    result: Styler = styler.set_caption(caption or "")
    return result
