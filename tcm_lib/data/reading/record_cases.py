"""Cases from running text: a book, or a table's cell that holds a whole record."""

from collections.abc import Callable, Hashable, Iterator

from tcm_lib.data.reading.accounts import UnusedHerb
from tcm_lib.data.reading.framing import FIELDS, Case, Part, field_columns
from tcm_lib.data.reading.herb_cells import PRIVATE_DETAIL
from tcm_lib.data.reading.standardising import Standardiser
from tcm_lib.data.writing import LIST_SEPARATOR
from tcm_lib.text.records import Record, Visit, read_record


def from_book(text: str, names: Standardiser) -> Part:
    record = _record(text, names)
    cases = list(_cases(record, names, lambda visit: (names, visit.patient)))
    names.account.is_book, names.account.rows_read = True, len(record.visits)
    names.close()
    return Part(cases, {"symptoms", "herbs", "text", "group"}, field_columns(cases))


def from_cell(
    text: str, names: Standardiser, row: int, place: int, patient: Hashable, name: str
) -> list[Case]:
    """Each visit of the record in a row. `name` is the patient's, where the table gives it."""
    record = _record(text, names)
    if not record.visits:
        names.account.left_out.append((row, "no prescription in the text"))
    cases = _cases(record, names, lambda visit: patient or (names, row, visit.patient), row, name)
    return [case._replace(place=place) for case in cases]


def beside_herbs(text: str, names: Standardiser, row: int, herbs: list[str]) -> dict[str, str]:
    """The fields of a narrative whose prescription stands in another column."""
    record = _record(text, names)
    written = [one.herb for visit in record.visits for one in visit.ingredients if one.dose]
    written += [herb for unused in record.unused for herb in unused.herbs]
    names.account.set_aside += [
        UnusedHerb(row, names.masker.cell(herb), "", "only in the narrative")
        for herb in dict.fromkeys(written)
        if herb not in herbs
    ]
    fields = [_fields(visit, names) for visit in record.visits]
    return {key: next((own[key] for own in fields if own[key]), "") for key in FIELDS[3:]}


def _record(text: str, names: Standardiser) -> Record:
    return read_record(text, names.symptom_names, names.herb_names, names.formulas)


def _cases(
    record: Record,
    names: Standardiser,
    whose: Callable[[Visit], Hashable],
    row: int = 0,
    name: str = "",
) -> Iterator[Case]:
    """Without a table's `row`, everything is numbered by its line."""
    account, masker = names.account, names.masker
    for line, herbs, reason in record.unused:
        account.set_aside += [
            UnusedHerb(row or line, masker.cell(h), "", str(reason)) for h in herbs
        ]
    for visit in record.visits:
        number = row or visit.line
        given = [one for one in visit.ingredients if one.known or not masker.is_private(one.herb)]
        if visit.problem or not given:
            account.left_out.append((number, masker.cell(visit.problem) or "no herbs"))
            continue
        if len(given) < len(visit.ingredients):
            account.notes.append((number, PRIVATE_DETAIL))
        if not (symptoms := names.present(visit.mentions)):
            account.notes.append((number, "no symptoms"))
        fields = _fields(visit, names) | ({} if row else {"line": str(visit.line)})
        text = (masker.text(visit.text, name) if row else visit.text).strip()
        columns = names.herb_columns(given, number)
        yield Case(
            number, 0, whose(visit), symptoms, visit.formula, text, visit.expanded, fields, *columns
        )


def _fields(visit: Visit, names: Standardiser) -> dict[str, str]:
    masked = names.masker.cell
    return {
        "chapter": masked(visit.chapter),
        "visit": str(visit.number),
        "sex": visit.sex,
        "age": "" if visit.age is None else f"{visit.age:g}",
        "diagnosis": masked(visit.diagnosis),
        "syndrome": LIST_SEPARATOR.join(map(masked, visit.syndromes)),
        "treatment": LIST_SEPARATOR.join(map(masked, visit.treatments)),
    }
