"""Case sets extracted from public records. They stand in for PRDAGE's unreleased data."""

import json
import re
from collections.abc import Sequence
from pathlib import PurePosixPath
from zipfile import ZipFile

import pandas as pd

from tcm_lib.core.cache import cached
from tcm_lib.core.collector import collector_paused
from tcm_lib.data.casebooks import best4sdt_cases
from tcm_lib.data.cleaning import Cleaned, clean, visit_table, without
from tcm_lib.data.lexicon import Lexicon, lexicon
from tcm_lib.data.sources import fetch
from tcm_lib.text.anonymising import anonymise
from tcm_lib.text.composition import parse_composition
from tcm_lib.text.mentions import Mention, find_symptoms
from tcm_lib.text.records import Visit, split_visits
from tcm_lib.text.symptoms import parse_symptoms

_PHRASE = 8  # characters
_SHARED_PHRASES = 0.3  # of a narrative's phrases, for it to count as a retelling
_SHARED_HERBS = 0.8  # of the herbs in either prescription, for a case to count as reworded


def dataset_a(dictionaries: Sequence[str] = ()) -> pd.DataFrame:
    """The visits of 7,037 case records, mostly Qing and Republican. `group` is the record."""
    return cleaned_a(dictionaries).cases


def dataset_b(dictionaries: Sequence[str] = ()) -> dict[str, pd.DataFrame]:
    """Three external test sets, less the patients who also appear in Dataset-A."""
    return {name: cleaned.cases for name, cleaned in cleaned_b(dictionaries).items()}


def cleaned_a(dictionaries: Sequence[str] = ()) -> Cleaned:
    """Dataset-A with its checksum and the count of each cleaning step."""
    return cached(extract_a, list(dictionaries))


def cleaned_b(dictionaries: Sequence[str] = ()) -> dict[str, Cleaned]:
    return cached(extract_b, list(dictionaries))


def cemr_records() -> dict[int, str]:
    """Each record by its number. A line break stands where the source has `|`."""
    with ZipFile(fetch("cemr", "CEMRClass.zip")) as archive:
        paths = [PurePosixPath(name) for name in archive.namelist()]
        records = {
            int(path.stem): archive.read(str(path)).decode("utf-8").replace("|", "\n")
            for path in paths
            if path.match("data/ClinicalCases/*.txt")
        }
    return dict(sorted(records.items()))


def extract_a(dictionaries: Sequence[str]) -> Cleaned:
    # One record may hold several patients of one physician. Keeping them together is the safe side.
    known = lexicon(dictionaries)
    visits = (
        (f"cemr {number}", visit)
        for number, record in cemr_records().items()
        for visit in split_visits(record, *known)
    )
    with collector_paused():
        return clean(visit_table(visits))


def extract_b(dictionaries: Sequence[str]) -> dict[str, Cleaned]:
    known, main = lexicon(dictionaries), dataset_a(dictionaries)
    result = {}
    for name, read in {"mtcmb": _mtcmb, "经方实验录": _jingfang, "best4sdt": _best4sdt}.items():
        visits = read(known)
        cleaned = clean(visit_table((f"{name} {visit.patient}", visit) for visit in visits))
        cleaned = without(cleaned, "Also in Dataset-A", overlapping(cleaned.cases, main))
        if name == "best4sdt":  # it retells old cases in modern words, which share no phrases
            cleaned = without(cleaned, "Reworded from Dataset-A", reworded(cleaned.cases, main))
        result[name] = cleaned._replace(cases=cleaned.cases.reset_index(drop=True))
    return result


def overlapping(cases: pd.DataFrame, others: pd.DataFrame) -> pd.Series:
    """Marks every visit of a patient whose story, or whose very case, is among the others."""
    told = set().union(*map(_phrases, others["text"]))
    retold = [
        len(phrases & told) > _SHARED_PHRASES * len(phrases)
        for phrases in map(_phrases, cases["text"])
    ]
    seen = set(_contents(others))
    copied = [story or case in seen for story, case in zip(retold, _contents(cases), strict=True)]
    return cases["group"].isin(cases["group"][copied])


def reworded(cases: pd.DataFrame, others: pd.DataFrame) -> pd.Series:
    """Marks each case that has nearly the herbs of another, and half the symptoms of either."""
    told = _contents(others)
    alike = [
        any(
            len(herbs & its_herbs) >= _SHARED_HERBS * len(herbs | its_herbs)
            and 2 * len(symptoms & its_symptoms) >= min(len(symptoms), len(its_symptoms))
            for its_symptoms, its_herbs in told
        )
        for symptoms, herbs in _contents(cases)
    ]
    return pd.Series(alike, cases.index)


def _phrases(text: str) -> set[str]:
    words = re.sub(r"\W", "", text)
    return {words[start : start + _PHRASE] for start in range(len(words) - _PHRASE + 1)}


def _contents(cases: pd.DataFrame) -> list[tuple[frozenset[str], frozenset[str]]]:
    return list(zip(map(frozenset, cases["symptoms"]), map(frozenset, cases["herbs"]), strict=True))


def _mtcmb(known: Lexicon) -> list[Visit]:
    """Textbook cases. Like Dataset-A's, they list only symptoms that the dictionary knows."""
    visits = []
    lines = fetch("mtcmb", "TCM-FRD.jsonl").read_text(encoding="utf-8").splitlines()
    for number, row in enumerate(map(json.loads, lines), 1):
        text, answer = row["question"], row["answer"]
        found = parse_symptoms(text, known.symptoms).findings
        mentions = [Mention(0, 0, one.name, one.status) for one in found if one.known]
        read = parse_composition(answer["药物组成"], known.herbs, known.formulas)
        named = re.sub("加[减味]", "", answer["方剂"].partition("或")[0])
        formula = "+".join(re.split("(?<=[汤散丸饮丹煎子])合", named)[:2])
        visits.append(
            Visit(number, 1, number, text, mentions, read.ingredients, formula, read.problem)
        )
    return visits


def _jingfang(known: Lexicon) -> list[Visit]:
    book = fetch("classics", "672-经方实验录.txt").read_text(encoding="gb18030")
    return split_visits(book[book.index("\n桂枝汤证其一") :], *known)


def _best4sdt(known: Lexicon) -> list[Visit]:
    """Modern cases. The other fields are answers, so symptoms come from the narrative alone."""
    visits = []
    for number, case in best4sdt_cases().items():
        mentions = find_symptoms(case["narrative"], known.symptoms)
        read = parse_composition(case["药物组成及用量"], known.herbs, known.formulas)
        text = anonymise(case["narrative"], clinical=(known.symptoms, known.herbs))
        visits.append(
            Visit(number, 1, number, text, mentions, read.ingredients, read.formula, read.problem)
        )
    return visits
