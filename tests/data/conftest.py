import csv
import io

import pytest
import xlsxwriter


@pytest.fixture
def save(tmp_path):
    """Writes text, or rows as CSV, and returns the path."""

    def saved(content, name="cases.csv", encoding="utf-8"):
        if not isinstance(content, str):
            csv.writer(text := io.StringIO(), lineterminator="\n").writerows(content)
            content = text.getvalue()
        (tmp_path / name).write_bytes(content.encode(encoding))
        return tmp_path / name

    return saved


@pytest.fixture
def workbook(tmp_path):
    def saved(sheets, merges=()):
        with xlsxwriter.Workbook(tmp_path / "cases.xlsx") as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for cells in merges if name == list(sheets)[-1] else ():
                    sheet.merge_range(cells, "")
                for number, row in enumerate(rows):
                    sheet.write_row(number, 0, row)
        return tmp_path / "cases.xlsx"

    return saved
