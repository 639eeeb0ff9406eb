"""A styled table in a spreadsheet, where text that starts with = must not become a formula."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from sm_bayesfactor.display.extras import require


def _write_string(sheet: Any, row: int, column: int, text: str, *style: Any) -> Any:
    return sheet.write_string(row, column, text, *style) if text else None


def write(
    to_excel: Callable[..., None],
    data: pd.DataFrame,
    note: str,
    target: Any,
    sheet_name: str,
    options: dict[str, Any],
) -> None:
    """`to_excel` is that of pandas. The note goes to the right of the first row of values."""
    if not isinstance(target, pd.ExcelWriter):
        engine: Any = options.pop("engine", None) or require("openpyxl", "excel").__name__
        with pd.ExcelWriter(target, engine=engine) as opened:
            return write(to_excel, data, note, opened, sheet_name, options)
    writer: Any = target
    if writer.engine == "xlsxwriter":
        sheet = writer.sheets.get(sheet_name) or writer.book.add_worksheet(sheet_name)
        sheet.add_write_handler(str, _write_string)
    elif writer.engine != "openpyxl":
        raise ValueError("Write the table with engine='openpyxl' or 'xlsxwriter'.")
    to_excel(writer, sheet_name=sheet_name, **options)
    top, left = options.get("startrow", 0), options.get("startcol", 0)
    right = left + len(options.get("columns") or data.columns)
    right += data.index.nlevels if options.get("index", True) else 0
    sheet = writer.sheets[sheet_name]
    if writer.engine == "xlsxwriter":
        sheet.write_column(top, right, ["note", note])
        return None
    sheet.cell(top + 1, right + 1, "note")
    sheet.cell(top + 2, right + 1, note)
    bottom = top + len(data) + data.columns.nlevels + (2 if data.columns.nlevels > 1 else 0)
    for row in sheet.iter_rows(top + 1, bottom, left + 1, right + 1):
        for cell in row:
            if cell.data_type in ("f", "e"):  # a formula, or an error such as #N/A
                cell.data_type = "s"
    return None
