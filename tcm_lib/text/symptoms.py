"""A symptom cell or a typed sentence, read into standard names."""

import re
from functools import lru_cache
from typing import NamedTuple

from tcm_lib.text.mentions import Status, read_clause
from tcm_lib.text.names import Names, normalise
from tcm_lib.text.phrases import inherited_subject, word_set
from tcm_lib.text.privacy import anonymise


class Symptom(NamedTuple):
    """An unknown symptom keeps its written form as its name."""

    name: str
    written: str
    known: bool = True
    status: Status = Status.PRESENT

    @property
    def negated(self) -> bool:
        return self.status is not Status.PRESENT


def _s(denied: bool) -> Status:
    return Status.DENIED if denied else Status.PRESENT


class Complaint(NamedTuple):
    """What a cell says, in order, and the stretches of it that name no symptom."""

    findings: list[Symptom]
    ignored: list[str]

    @property
    def symptoms(self) -> list[str]:
        """The distinct symptoms that are present, unknown ones included."""
        return list(dict.fromkeys(found.name for found in self.findings if not found.negated))

    @property
    def negated(self) -> list[str]:
        return list(dict.fromkeys(found.name for found in self.findings if found.negated))

    @property
    def unknown(self) -> list[str]:
        return list(dict.fromkeys(found.name for found in self.findings if not found.known))


class _Item(NamedTuple):
    findings: tuple[Symptom, ...] = ()
    ignored: tuple[str, ...] = ()
    denies: bool = False  # it ends inside a denial, which may cover the next item of a list


_LONGEST_UNKNOWN = 10  # characters; anything longer is a sentence, not a name
_LONGEST_FOREIGN = 6  # words
_SEPARATOR = re.compile(r"""([,;、。!?/|\n\r\t\[\]{}"“”‘’【】]+|(?<![A-Za-z])'|'(?![a-z]))""")
_MAY_NAME_SOMEONE = re.compile(r"[岁男女某姓患]|病[人者]|先生|\d{4}")
_NUMBERING = re.compile(r"^(?:\(\d{1,2}\)|\d{1,2}[.)](?!\d))\s*(?=\D)")
_HEADING = re.compile(
    r"^(?:主诉|现病史|症状|[主兼次]症|[症证]候|刻[下诊]症?|[现症]见|舌脉|查体)\s*:?"
)
_MARKED_ABSENT = re.compile(r"(?<=\S)\s?(?:\((?:-|无|否|阴性)\)|:\s?(?:无|否|没有|阴性)(?!\w))")
_DENIAL = re.compile("^(?:否认|未见|没有|无明显)(?=..)")
_ALSO = re.compile("^(?:[或伴兼][见有]?)(?=..)")
_ASIDE = re.compile(r"\([^()]*\)")
_CHINESE = re.compile(r"[\u3400-\u9fff]")
_PIECE = re.compile(r"[^\s:+()]+")
_RUN = re.compile(r"[\u3400-\u9fff]{1,200}")
_NO_SYMPTOM = re.compile(
    r"^(?:[男女]性?|无|暂无|不详|同[上前]|略|等|[左右双两]侧|[轻中重]度|(?:体温|血压|T|"
    r"BP)\W?[\d.].*|\W*)$|某(?:先生|女士|[氏姓左右男女])?$|患者|病人|[就来复初]诊|[入住出]院|医院|"
    r"服[用药]|自服|治疗|检查|医生|怎么|什么|请问|"
    r"[\d一二三四五六七八九十两半数多几]\s?[个余多]?(?:[岁天日周月年次]|小时|星期)|\d(?:°C|℃|度)|"
    r"(?:正常|如常|尚可|[纳眠寐食神]可|便自?调|异常|不适$(?<=[无显殊他]不适)|加重|加剧|减轻|缓解|"
    r"好转|[尤为更]甚)$"
)
_FOREIGN_DENIAL = {"no", "not", "without", "denies", "denied"}
_FOREIGN_FILLER = word_set(
    "a an the and or with i he she have has had am is are my some also but of for since patient "
    "feel feels mild severe slight bad very day days week weeks"
)


def parse_symptoms(text: str, symptoms: Names) -> Complaint:
    """Read a list or a sentence in Chinese, pinyin or English."""
    text = normalise(text)
    if _MAY_NAME_SOMEONE.search(text) and _CHINESE.search(text):
        text = anonymise(text)
    # Among commas, 、 joins the items of one denial: 咳嗽，无发热、胸痛. Alone, it only lists.
    nested = "、" in text and ("," in text or ";" in text or "否认" in text)
    findings: list[Symptom] = []
    ignored: list[str] = []
    pieces = _SEPARATOR.split(text)
    previous, denied = "", False
    for written, separator in zip(pieces[::2], [*pieces[1::2], ""], strict=True):
        if written[:1] in "其色量质":
            written = inherited_subject(previous, written) + written
        previous, item = written, _read_item(written, symptoms, denied)
        findings += item.findings
        ignored += item.ignored
        denied = item.denies and nested and separator == "、"
    return Complaint(findings, ignored)


@lru_cache(maxsize=1 << 16)
def _read_item(written: str, symptoms: Names, denied: bool) -> _Item:
    written = _NUMBERING.sub("", written.strip()).strip(" .")
    if not written:
        return _Item()
    if name := symptoms.standard(written):
        denied = denied and written[0] not in "无不"
        return _Item((Symptom(name, written, True, _s(denied)),), (), denied)
    if not _CHINESE.search(written):
        return _read_foreign(written, symptoms)
    findings: list[Symptom] = []
    ignored = []
    asides = "".join(_ASIDE.findall(written))
    for piece in _PIECE.findall(_MARKED_ABSENT.sub("\0 ", _HEADING.sub("", written))):
        piece, absent = piece.rstrip("\0"), piece.endswith("\0")
        found, denied = _read_piece(piece, symptoms, denied)
        if found:
            findings += [each._replace(status=_s(each.negated or absent)) for each in found]
        elif len(piece) > _LONGEST_UNKNOWN or _NO_SYMPTOM.search(piece) or piece in asides:
            ignored.append(piece)
        else:
            name = _DENIAL.sub("", piece)
            absent = absent or name != piece
            findings.append(Symptom(_ALSO.sub("", name), piece, False, _s(absent)))
    return _Item(tuple(findings), tuple(ignored), denied)


def _read_piece(piece: str, symptoms: Names, denied: bool) -> tuple[list[Symptom], bool]:
    if name := symptoms.standard(piece):
        return [Symptom(name, piece)], False
    findings = []
    for run in _RUN.findall(piece):
        mentions, denied = read_clause(run, symptoms, denied)
        for mention in mentions:
            # A short item is reported whole, so that its owner sees 妊娠咳嗽 become 咳嗽.
            whole = len(mentions) == 1 and len(run) <= _LONGEST_UNKNOWN
            written = run if whole else run[mention.start : mention.end]
            findings.append(Symptom(mention.name, written, True, _s(mention.negated)))
    return findings, denied and bool(findings)


def _read_foreign(written: str, symptoms: Names) -> _Item:
    """Pinyin, English or codes, whose names may hold spaces: the longest run of words wins."""
    words = written.split()
    findings: list[Symptom] = []
    unknown: list[str] = []

    def close_unknown() -> None:
        coded = all(any(map(str.isdigit, word)) for word in unknown)
        for name in unknown if coded else [" ".join(unknown)]:
            findings.append(Symptom(name, name, False, _s(denied)))
        unknown.clear()

    position, denied = 0, False
    while position < len(words):
        for end in range(min(len(words), position + _LONGEST_FOREIGN), position, -1):
            if name := symptoms.standard(phrase := " ".join(words[position:end])):
                close_unknown()
                findings.append(Symptom(name, phrase, True, _s(denied)))
                position = end
                break
        else:
            word = words[position].lower()
            if len(words) > 1 and (word in _FOREIGN_DENIAL or word in _FOREIGN_FILLER):
                close_unknown()
                denied = word in _FOREIGN_DENIAL or (denied and word not in ("but", "with"))
            elif any(map(str.isalnum, word)):
                unknown.append(words[position])
            position += 1
    close_unknown()
    return _Item(tuple(findings))
