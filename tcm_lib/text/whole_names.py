"""Keeps unknown names whole, so that 土人参 is never read as 人参, nor 麻黄附子汤 as two herbs."""

from tcm_lib.text.herb_tokens import Kind, Token
from tcm_lib.text.herb_words import HANDLING, PROCESSING, WORDS

_NAMES = (Kind.HERB, Kind.UNKNOWN)
_MOST_HERBS_IN_A_FORMULA_NAME = 5
_LONGEST_PLANT_NAME = 6


def whole_names(tokens: list[Token], text: str) -> list[Token]:
    """Joins the tokens that together make one unknown herb, formula or other drug."""
    result: list[Token] = []
    run: list[Token] = []
    for token in [
        *_with_drugs(_with_formulas(_with_unknown_words(tokens, text), text), text),
        None,
    ]:
        if token and token.kind in _NAMES:
            run.append(token)
        else:
            result += _names_in(run, text) + ([token] if token else [])
            run = []
    return result


def _with_unknown_words(tokens: list[Token], text: str) -> list[Token]:
    result: list[Token] = []
    for token in tokens:
        if token.kind is Kind.HERB and len(result) == 1 and _counts_parts(result[0], text):
            token = token._replace(kind=Kind.UNKNOWN)
        if token.kind is Kind.UNKNOWN:
            while result and _continues(result, token, text):
                token = Token(Kind.UNKNOWN, result.pop().start, token.end)
        result.append(token)
    return result


def _counts_parts(token: Token, text: str) -> bool:
    """The 四叶 of 四叶细辛 describes a plant, and is no dose."""
    return token.kind is Kind.DOSE and text[0].isalpha() and token.value.unit in set("叶瓣角节头")


def _continues(before: list[Token], unknown: Token, text: str) -> bool:
    """Whether the last token is really the beginning of this unknown name."""
    kind, start, end, _ = before[-1]
    word, first = text[start:end], len(before) == 1
    if kind is Kind.NOTE:
        return len(word) == 1 or word in PROCESSING
    if kind is Kind.DOSE:
        inside = not first and len(word) == 1 and before[-2].kind is Kind.UNKNOWN
        if word[-1] in "钱分" and len(word) > 1 and text[end] != "三":
            return False  # a real dose, unlike that in 三分三
        return word.isalpha() and (first or inside)  # 一枝香, 金钱橘
    if kind is Kind.FILLER and first and (word in "无和方重" or word in WORDS["stating"]):
        return True  # 无花果, 和尚头, 仍咳
    if kind is Kind.FILLER and word in " -":
        return not first and before[-2].kind is Kind.UNKNOWN and text[unknown.start].isascii()
    return kind is Kind.UNKNOWN or (kind is Kind.HERB and len(word) == 1)


def _with_formulas(tokens: list[Token], text: str) -> list[Token]:
    result: list[Token] = []
    for token in tokens:
        word = text[token.start : token.end]
        ends_in_jian = word == "煎" and result and result[-1].kind is Kind.UNKNOWN  # 一贯煎
        if token.kind is Kind.FORMULA and _is_ready_made(token, word, result):
            if result and result[-1].kind in (Kind.UNKNOWN, Kind.UNSTATED):  # 加味保和丸
                token = Token(Kind.FORMULA, result.pop().start, token.end)
        elif token.kind is Kind.FORMULA or ends_in_jian:
            first = _formula_start(result, text, is_known=bool(token.value))
            kind = Kind.FORMULA if result[first:] or token.value else Kind.FILLER
            token = Token(kind, [*result, token][first].start, token.end)
            del result[first:]
        result.append(token)
    return result


def _is_ready_made(formula: Token, word: str, before: list[Token]) -> bool:
    """Whether a herb before this name is a herb, as it is not in 附子理中丸."""
    ends_a_run = [token.kind for token in before[-2:]] == [Kind.HERB] * 2 or len(word) > 4
    return word in WORDS["ready-made"] or bool(formula.value and word[-1] in "丸丹" and ends_a_run)


def _with_drugs(tokens: list[Token], text: str) -> list[Token]:
    """A drug's name takes in the herbs that it holds: 复方丹参片, 黄芪注射液."""
    parts = (*_NAMES, Kind.NOTE, Kind.FORMULA, Kind.DRUG)
    result: list[Token] = []
    for token in tokens:
        if token.kind is Kind.DRUG:
            for _ in range(_MOST_HERBS_IN_A_FORMULA_NAME):
                if result and result[-1].kind in parts:
                    token = token._replace(start=result.pop().start)
        elif result and result[-1].kind is Kind.DRUG and token.kind in parts:
            name = text[result[-1].start : token.start]
            if not name.endswith(tuple(WORDS["drug ending"])):
                token = result.pop()._replace(end=token.end)
        result.append(token)
    return result


def _formula_start(before: list[Token], text: str, is_known: bool) -> int:
    """Where a formula's name begins. 加 and 去 may be inside it, as in 桂枝加葛根汤."""
    first, herbs = len(before), 0
    if [token.kind for token in before[-4:]] == [*[Kind.HERB] * 3, Kind.UNKNOWN]:
        return first - 1  # a ready-made medicine ends a run of herbs
    inside = {*_NAMES, Kind.UNSTATED}
    if not any(token.kind in (Kind.FORMULA, Kind.REFERENCE) for token in before[-20:]):
        inside |= {Kind.ADD, Kind.REMOVE}
    while first:
        kind, start, end, _ = before[first - 1]
        word = text[start:end]
        if is_known and first == len(before) and word in HANDLING:
            break  # 调益元散 says how it is taken, whereas 调中丸 is a name
        is_part = (kind is Kind.NOTE and len(word) == 1) or word == "和"  # 保和丸
        is_part |= kind is Kind.DOSE and first == 1 and text[0].isalpha()
        if kind not in inside and not is_part:
            break
        first, herbs = first - 1, herbs + (kind is Kind.HERB)
        if herbs > _MOST_HERBS_IN_A_FORMULA_NAME:
            return len(before) - 1
    while first < len(before) and before[first].kind in (Kind.ADD, Kind.REMOVE, Kind.FILLER):
        first += 1
    return first


def _names_in(run: list[Token], text: str) -> list[Token]:
    """A stray character makes the herb beside it unknown."""
    if run and _is_one_name(run, text):
        return [Token(Kind.UNKNOWN, run[0].start, run[-1].end)]
    result: list[Token] = []
    for index, token in enumerate(run):
        is_last = index == len(run) - 1
        if result and (_is_stray(result[-1]) or (is_last and _is_stray(token))):
            token = Token(Kind.UNKNOWN, result.pop().start, token.end)
        result.append(token)
    return result


def _is_one_name(run: list[Token], text: str) -> bool:
    """Whether the herbs found in a run of text are only parts of another plant's name."""
    name = text[run[0].start : run[-1].end]
    herbs = sum(token.kind is Kind.HERB for token in run)
    if herbs < len(run):
        return herbs == 1 or len(name) <= _LONGEST_PLANT_NAME
    return len(run) == 2 and run[1].end - run[1].start == 1 and name[-1] in "茶艾蒜"  # 葫芦茶


def _is_stray(token: Token) -> bool:
    return token.kind is Kind.UNKNOWN and token.end - token.start == 1
