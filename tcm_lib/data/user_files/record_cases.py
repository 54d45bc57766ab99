"""Cases from running text: a book, or a table's cell that holds a whole record."""

from collections.abc import Hashable, Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple

from tcm_lib.data.user_files.accounts import UnusedHerb
from tcm_lib.data.user_files.framing import FIELDS, Case, Part, field_columns
from tcm_lib.data.user_files.herb_cells import PRIVATE_DETAIL
from tcm_lib.data.user_files.standardising import Standardiser
from tcm_lib.data.writing import LIST_SEPARATOR
from tcm_lib.text.dates import Date
from tcm_lib.text.records import Record, Visit, read_record


def from_book(text: str, names: Standardiser) -> Part:
    record = _record(text, names)
    cases = list(_cases(record, names))
    names.account.is_book, names.account.rows_read = True, len(record.visits)
    names.close()
    return Part(cases, {"symptoms", "herbs", "text", "group"}, field_columns(cases))


class Cell(NamedTuple):
    """A record in a table's row. `name` is its patient's, where the table gives it."""

    text: str
    row: int
    place: int
    date: Date | None
    name: str


def from_cells(
    cells: list[Cell], names: Standardiser, patient: Hashable, is_ordered: bool
) -> Iterator[Case]:
    """The visits in one patient's cells, which come oldest first if `is_ordered`."""
    records = [_record(cell.text, names) for cell in cells]
    if is_ordered and any(visit.problem for record in records[1:] for visit in record.visits):
        records = _read_together(cells, records, names)
    count = 0
    for (_, row, place, _, name), record in zip(cells, records, strict=True):
        if not record.visits:
            names.account.left_out.append((row, "no prescription in the text"))
        elif is_ordered and (behind := count + 1 - record.visits[0].number) > 0:
            visits = [visit._replace(number=visit.number + behind) for visit in record.visits]
            record = record._replace(visits=visits)
        count = record.visits[-1].number if record.visits else count + 1
        for case in _cases(record, names, row, name):
            yield case._replace(place=place, patient=patient or case.patient)


def _read_together(cells: list[Cell], alone: list[Record], names: Standardiser) -> list[Record]:
    """A prescription that refers to an earlier row is found by reading the rows as one record."""
    texts = [
        f"{'复诊' if n else '初诊'}：{_day(cell.date)}{cell.text}\n" for n, cell in enumerate(cells)
    ]
    starts = list(accumulate((text.count("\n") for text in texts), initial=1))
    whole = _record("".join(texts), names)
    records = []
    for record, (start, end) in zip(alone, pairwise(starts), strict=True):
        visits = [visit for visit in whole.visits if start <= visit.line < end]
        if len(visits) == len(record.visits) and any(visit.problem for visit in record.visits):
            pairs = zip(visits, record.visits, strict=True)
            visits = [visit._replace(text=own.text) for visit, own in pairs]
            record = Record(visits, [each for each in whole.unused if start <= each.line < end])
        records.append(record)
    return records


def _day(date: Date | None) -> str:
    return f"{date.year}年" * bool(date.year) + f"{date.month}月{date.day}日。" if date else ""


def beside_herbs(text: str, names: Standardiser, row: int, herbs: list[str]) -> dict[str, str]:
    """The fields of a narrative whose prescription stands in another column."""
    record = _record(text, names)
    written = [one.herb for visit in record.visits for one in visit.ingredients if one.dose]
    written += [herb for unused in record.unused for herb in unused.herbs]
    names.account.set_aside += [
        UnusedHerb(row, names.masker.term(herb), "", "only in the narrative")
        for herb in dict.fromkeys(written)
        if herb not in herbs
    ]
    fields = [_fields(visit, names) for visit in record.visits]
    return {key: next((own[key] for own in fields if own[key]), "") for key in FIELDS[3:]}


def _record(text: str, names: Standardiser) -> Record:
    return read_record(text, names.symptom_names, names.herb_names, names.formulas)


def _cases(record: Record, names: Standardiser, row: int = 0, name: str = "") -> Iterator[Case]:
    """Without a table's `row`, everything is numbered by its line."""
    account, masker = names.account, names.masker
    for line, herbs, reason in record.unused:
        account.set_aside += [
            UnusedHerb(row or line, masker.term(h), "", str(reason)) for h in herbs
        ]
    for visit in record.visits:
        number = row or visit.line
        given = [one for one in visit.ingredients if not masker.is_private_herb(one)]
        if visit.problem or not given:
            account.left_out.append((number, masker.cell(visit.problem) or "no herbs"))
            continue
        if len(given) < len(visit.ingredients):
            account.notes.append((number, PRIVATE_DETAIL))
        if not (symptoms := names.present(visit.mentions)):
            account.notes.append((number, "no symptoms"))
        fields = _fields(visit, names) | ({} if row else {"line": str(visit.line)})
        text = (masker.text(visit.text, name) if row else visit.text).strip()
        patient = (names, row, visit.patient)
        columns = names.herb_columns(given, number)
        yield Case(
            number, 0, patient, symptoms, visit.formula, text, visit.expanded, fields, *columns
        )


def _fields(visit: Visit, names: Standardiser) -> dict[str, str]:
    masked = names.masker.term
    return {
        "chapter": masked(visit.chapter),
        "visit": str(visit.number),
        "sex": visit.sex,
        "age": "" if visit.age is None else f"{visit.age:g}",
        "diagnosis": masked(visit.diagnosis),
        "syndrome": LIST_SEPARATOR.join(map(masked, visit.syndromes)),
        "treatment": LIST_SEPARATOR.join(map(masked, visit.treatments)),
    }
