"""Whether a remedy was given, going by its section and the words around it."""

import re
from collections.abc import Iterator

from tcm_lib.text.herb_items import Reason
from tcm_lib.text.herb_tokens import REFERENCE
from tcm_lib.text.record_words import cues
from tcm_lib.text.remedies import Detail, Remedy, find_remedies
from tcm_lib.text.sections import Role, Section
from tcm_lib.text.terms import Terms

EARLIER, DISCUSSED = "an earlier treatment", "only discussed"
_BY_ROLE: dict[Role, str] = {
    Role.HISTORY: EARLIER,
    Role.PAST: EARLIER,
    Role.FAMILY: EARLIER,
    Role.OTHER_THERAPY: "another therapy",
    Role.ADVICE: Reason.CONDITIONAL,
    Role.COMMENTARY: DISCUSSED,
}
# What may stand before a remedy that opens its clause: a label, a bracket, a formula's source.
_NO_LEAD = re.compile(
    r"(?:\w{1,8} )?(?:[ ”:]|\([^()]*\))*+(?:金匮|局方|千金|仲景|东垣|丹溪|景岳|.氏)?"
)
_REACH = 40  # of a cue


def judged_remedies(terms: Terms, sections: list[Section]) -> Iterator[Remedy]:
    """The remedies of these sections, each with the reason if it was not given."""
    reached, reason = 0, ""
    for remedy, section in find_remedies(terms, sections):
        # What goes into a wash or a plaster is listed until the sentence ends.
        if reason != Reason.EXTERNAL or re.search(
            "[。\n]|内服", terms.text[reached : remedy.start]
        ):
            reason = _Context(terms.text, remedy, section, reached).reason()
        yield remedy._replace(aside=reason)
        reached = remedy.end


def is_earlier(lead: str, trail: str) -> bool:
    """Whether the words around a treatment make it another physician's, or an earlier visit's."""
    clause = re.split("[,;:](?=.{4})", lead)[-1]
    if cues("other physician").search(clause) or cues("earlier").search(clause):
        return True
    if cues("author").search(clause):
        return False
    *others, since = cues("other physician").split(lead)
    if others and not (cues("failure").search(since) or cues("arrival").search(since)):
        takes_over = len(since) >= 12 and re.search("[余予愚改今现]", since)
        return not (takes_over or cues("author").search(since))
    return bool(cues("failure").search(trail.partition("。")[0][:20]))


class _Context:
    """A remedy's sentence: `lead` runs up to it and ends in `clause`, and `trail` follows it."""

    def __init__(self, text: str, remedy: Remedy, section: Section, reached: int) -> None:
        start, end = remedy.start, remedy.end
        self.remedy, self.role, self.written = remedy, section.role, text[start:end]
        before = text[max(reached, section.body, start - _REACH) : start]
        self.lead = re.split("[。\n!?]", before)[-1]
        self.clause = re.split("[,;]", self.lead)[-1]
        self.opening = self.clause + self.written[:6]
        self.trail = re.split("[\n!?]", text[end : min(end + _REACH, section.end)])[0]
        self.refers = bool(cues("this formula").match(text, start) or REFERENCE.match(text, start))

    def reason(self) -> str:
        """The first rule that applies decides."""
        if self._is_external():
            return Reason.EXTERNAL
        if self.remedy.detail is Detail.SET_OUT and not cues("condition").match(self.opening):
            return DISCUSSED if cues("explanation").match(self.opening) else ""
        is_authors = self.role is Role.HISTORY and cues("author").search(self.lead)
        if self.role in _BY_ROLE and not is_authors:
            return _BY_ROLE[self.role]
        if is_earlier(self.lead + self.written[:2], self.trail):
            return EARLIER
        if self._is_discussed():
            return DISCUSSED
        if self._is_conditional():
            return Reason.CONDITIONAL
        return "" if self._is_given() else DISCUSSED

    def _is_external(self) -> bool:
        rest = self.trail.lstrip("。").partition("。")[0]
        # The last herb may have taken the cue's first half for its processing: 红花15g泡脚.
        split = cues("external").match(self.written[-1:] + self.trail)
        is_applied = (split or cues("external").search(rest)) and not cues("separately").search(
            rest
        )
        return self.role is Role.EXTERNAL or bool(
            is_applied or cues("external").search(self.opening)
        )

    def _is_discussed(self) -> bool:
        is_generic = self.remedy.detail is not Detail.DOSED and cues("generic").search(self.lead)
        return bool(
            cues("refusal").search(self.clause[-6:])
            or cues("quotation").search(self.lead)
            or (cues("explanation").search(self.clause or self.opening) and not self.refers)
            or (is_generic and not cues("author").search(self.clause))
        )

    def _is_conditional(self) -> bool:
        """The condition of a change may stand in the clause before: 若便秘，加大黄."""
        is_change = re.search("[加去]", self.clause[-3:] + self.written[:2])
        lead = self.lead[-16:] if is_change else self.clause
        return bool(cues("condition").search(lead + self.written[:2]))

    def _is_given(self) -> bool:
        _, _, detail, herbs, *_ = self.remedy
        looks_back = (
            self.refers and self.clause[-1:] == " " and self.trail[:1].isalpha()
        )  # 前方甚效
        return bool(
            detail >= Detail.DOSED
            or self.role is Role.PRESCRIPTION
            or len(herbs) > (0 if detail is Detail.NAMED else 4)
            or (_NO_LEAD.fullmatch(self.clause) and not looks_back)
            or (self.refers and self.clause[-1] in "方药守照同仍")
            or cues("giving").search(self.clause[-7:])
            or cues("author").search(self.clause)
            or cues("given").search(self.written[-2:] + self.trail[:6])
            or cues("role").search(self.written + self.trail[:3])
        )
