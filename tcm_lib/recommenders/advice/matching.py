"""From the symptoms that people write to the names that one model knows."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from tcm_lib.core.columns import name_lists
from tcm_lib.data.dictionaries import broader_symptoms, symptom_names
from tcm_lib.text.names import Names, normalise
from tcm_lib.text.symptoms import Symptom, parse_symptoms

SUGGESTIONS = 3


class Reading(NamedTuple):
    """What became of one written symptom: used, changed, broadened, unknown or ignored.

    One that is not present has its own status instead, such as denied or past.
    """

    written: str
    status: str
    name: str = ""  # the model's name for it


class Matcher:
    """Tries the model's names, aliases on both sides, its compounds, and then broader names."""

    def __init__(self, vocabulary: Iterable[str]) -> None:
        """The vocabulary comes commonest first, which decides between a model's synonyms."""
        self.vocabulary = dict.fromkeys(vocabulary)

    def read(self, symptoms: str | Sequence[str]) -> list[Reading]:
        """A list of names or phrases, or one sentence."""
        if isinstance(symptoms, str):
            words = symptoms.split()
            symptoms = words if all(word in self.vocabulary for word in words) else [symptoms]
        findings, ignored = [], []
        for item in name_lists([symptoms], "symptoms")[0]:
            if item in self.vocabulary:
                findings.append(Symptom(item, item))
            else:
                complaint = parse_symptoms(item, self._names)
                findings += complaint.findings
                ignored += complaint.ignored
        present = [found.name for found in findings if not found.negated]
        readings = [self._reading(found, present) for found in findings]
        return list(dict.fromkeys([*readings, *(Reading(text, "ignored") for text in ignored)]))

    def own_name(self, name: str, present: Sequence[str]) -> str:
        """The model's name for a symptom, or else for a broader one, or else ""."""
        while name and not (same := self._same(name, present)):
            name = broader_symptoms().get(self._standard(name), "")
        return same if name else ""

    def _same(self, name: str, present: Sequence[str]) -> str:
        """A compound needs all its parts to be present."""
        if name in self.vocabulary:
            return name
        standard = self._standard(name)
        if synonym := self._synonyms.get(standard):
            return synonym
        for compound, parts in self._compounds.get(standard, ()):
            if parts <= set(map(self._standard, present)):
                return compound
        return ""

    def suggest(self, written: str) -> list[str]:
        """Names that the model knows and that this may stand for."""
        standard = self._standard(written)
        wider = [name for name in self.vocabulary if standard in name]
        near = [self._synonyms.get(name) for name in self._names.suggest(written, limit=12)]
        alike = Names(dict.fromkeys(self.vocabulary, ())).suggest(standard)
        return list(dict.fromkeys(filter(None, [*wider, *near, *alike])))[:SUGGESTIONS]

    def _reading(self, found: Symptom, present: list[str]) -> Reading:
        if found.negated:
            return Reading(found.name, found.status.value)
        if found.written in self.vocabulary:
            return Reading(found.written, "used", found.written)
        if name := self._same(found.name, present):
            return Reading(found.written, "changed", name)
        if name := self.own_name(found.name, present):
            return Reading(found.written, "broadened", name)
        return Reading(found.name, "unknown")

    def _standard(self, name: str) -> str:
        return self._names.standard(name) or normalise(name)

    @cached_property
    def _names(self) -> Names:
        return symptom_names().extended(Names(dict.fromkeys(self.vocabulary, ())))

    @cached_property
    def _synonyms(self) -> dict[str, str]:
        commonest = {self._standard(name): name for name in reversed(self.vocabulary)}
        return commonest | {name: name for name in self.vocabulary}

    @cached_property
    def _compounds(self) -> dict[str, list[tuple[str, set[str]]]]:
        by_part: dict[str, list[tuple[str, set[str]]]] = {}
        for name in self.vocabulary:
            if name not in symptom_names():
                parts = set(parse_symptoms(name, symptom_names()).symptoms)
                for part in parts if len(parts) > 1 else ():
                    by_part.setdefault(part, []).append((name, parts))
        return by_part
