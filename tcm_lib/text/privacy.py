"""Taking patients' names, phone numbers and identity numbers out of a record."""

import re
from collections.abc import Iterable, Sequence

from ahocorasick_rs import AhoCorasick, MatchKind

from tcm_lib.text.names import Names, normalise

SURNAME = (
    "(?:欧阳|司马|诸葛|上官|皇甫|司徒|[王李张刘陈杨黄赵吴周徐孙马朱胡郭何高林罗郑梁谢宋唐许韩冯邓曹"
    "彭曾肖萧田董袁潘于蒋蔡余杜叶程苏魏吕丁任沈姚卢姜崔钟锺谭陆汪范金石廖贾夏韦傅方白邹孟熊秦邱江尹"
    "薛闫阎段雷侯龙史陶黎贺顾毛郝龚邵万钱严覃武戴莫孔向汤常温康施文牛樊葛邢安齐易乔伍庞颜倪庄聂章鲁"
    "岳翟殷詹申耿关兰焦俞左柳甘祝包宁尚符舒阮柯纪梅童凌毕单季裴霍涂成苗谷盛曲翁冉骆蓝路游辛靳管柴蒙"
    "鲍华喻祁蒲房滕屈饶解牟艾尤阳时穆农司卓古吉缪简车项连芦麦褚娄窦戚岑景党宫费卜冷晏席卫米柏宗瞿桂"
    "全佟应臧闵苟邬边卞姬师和仇栾隋商刁沙荣巫寇桑郎甄丛仲虞敖巩明佘池查麻苑迟邝封谈匡鞠惠荆乐冀郁胥"
    "南班储原栗燕楚鄢劳谌奚皮粟冼蔺楼盘满闻位厉伊仝区郜海阚花权强帅屠豆朴盖练廉禹井祖漆巴丰支卿国狄"
    "平计索宣晋相初门云容敬来扈晁芮都普阙浦戈伏鹿薄邸雍辜羊阿乌母裘亓修邰赫杭况那宿鲜印逯隆茹诸战慕"
    "危玉银亢嵇公哈湛宾戎勾茅利於呼居揭干但尉冶斯元束檀衣信展阴昝智幸奉植衡富尧闭由洪赖贝恽诸巢过])"
)
# Surnames that seldom begin an ordinary word of a record, so that less context is proof enough.
PLAIN_SURNAME = (
    "[王李张刘陈杨赵吴徐孙朱胡郭林罗郑梁谢宋唐许韩冯邓曹彭肖萧董袁潘蒋蔡杜程魏吕丁沈姚卢崔钟谭陆汪"
    "范廖贾韦傅邹孟熊秦邱江尹薛闫阎侯史陶黎贺顾郝龚邵钱戴孔施樊邢乔庞倪聂章鲁岳翟殷詹俞柯裴翁鲍缪褚"
    "洪赖周马]"
)
_HAN = "[\u3400-\u9fff]"
_GIVEN = "[\u3400-\u9fff×xX*]"
_START = f"(?<!{_HAN})"
_PAUSE = r"[ \t,、:(]"
_NUMBER = "[0-9一二三四五六七八九十廿卅两]"
SEX_OR_AGE = (
    rf"(?:[男女]性?(?:(?!{_HAN})|{_NUMBER})|年?[近逾约甫方]?{_NUMBER}{{1,3}}\s?余?[岁旬]|"
    rf"年[近逾约甫方已]?{_NUMBER})"
)
_TITLE = (
    "先生|女士|小姐|太太|夫人|同志|老师|师傅|大爷|大妈|阿姨|之[子女妻母父媳妇室孙]|"
    "[令乃][郎媛爱正堂尊弟兄]|"
    "尊[阃堂]|(?<!宗)[室妻媳](?![女子])|太学|上舍|孝廉|茂才|明府|观察|封翁|文学"
)
# In each pattern the group is what gets removed.
_NAMES = re.compile(
    "|".join(
        [
            rf"(?:姓\s*名|患者姓名|联系人|家属|名叫|我叫)[ \t:是为]*({_GIVEN}{{2,4}})",
            rf"(?:患者|病人|病者|患儿|病员)[ \t]*:[ \t]*({SURNAME}{_GIVEN}{{1,2}})(?!{_HAN})",
            rf"(?:患者|病人|病者|患儿|病员)({PLAIN_SURNAME}{_GIVEN}{{1,2}}?)"
            rf"(?=[因于自诉系患发主今近来曾头咳男女]|(?!{_HAN}))",
            rf"(?:{_START}|(?<=患者|病人|病者|患儿))({SURNAME}{_GIVEN}{{0,2}}?)"
            rf"(?={_PAUSE}*{SEX_OR_AGE})",
            rf"({PLAIN_SURNAME}{_HAN}{{1,2}}?)(?=[君翁兄]?{_PAUSE}+{SEX_OR_AGE}|{_TITLE}|"
            rf"[君翁兄](?:[之令患]|(?!{_HAN})))",
            rf"({PLAIN_SURNAME})(?={_TITLE}|[君翁]|[左右男女幼童](?!{_HAN}))",
            rf"{_START}({SURNAME}{_HAN}{{0,2}}?)(?={_TITLE})",
            rf"({SURNAME})(?=某|姓|氏|[×*]|[xX]{{2}})",
            rf"{_START}({SURNAME})(?=[左右男女幼童妇妪翁儿孩](?!{_HAN}))",
        ]
    )
)
# A record usually opens with whom it is about, perhaps after a place or a relation.
_OPENING_NAME = re.compile(
    rf"\A\W*(?:\d{{1,4}}\W+)?(?:{_HAN}{{0,3}}?[,、 ]?)??({PLAIN_SURNAME}{_HAN}{{0,2}}?)"
    rf"(?=[患病素因年]|(?!{_HAN}))"
)
_ORDINARY = re.compile(
    "周身|周[一二三四五六日岁期围]|孔窍|钱[半许]|[陈徐]久|陈寒|程度|丁[丑卯巳未酉亥]|郑声|顾虑|"
    "宗室|孙络|马刀|林立|胡言|施治|许久|洪[大数滑]|张口|史$|章门"
)
_CONTACTS = re.compile(
    r"(?<![0-9.])(?:\+?\d[ -]?){6,22}\d[xX]?|[A-Za-z0-9._+-]{1,64}@[A-Za-z0-9.-]{1,64}"
    r"|(?:家庭|现)?(?:住址|地址)[ :]*[^,。;\n]{1,60}|"
    r"(?:(?<![\u3400-\u9fff])[家现]?|(?<=[左右]))住(?!院)[^,。;\n]{1,12}"
)
PRIVATE_NUMBER = re.compile(
    r"(?<![0-9.])(?:\+?\d[ -]?){6,22}\d[xX]?|[A-Za-z0-9._+-]{1,64}@[A-Za-z0-9.-]{1,64}"
)
_DATE = re.compile(r"(?:19|20)\d\d-\d\d?-\d\d?")


def full_names(text: str, clinical: Sequence[Names] = ()) -> set[str]:
    """The names of two or more characters that a text introduces, with and without the surname."""
    text = normalise(text)
    return _spelt(text, _name_spans(text))


def anonymise(text: str, known: Iterable[str] = (), clinical: Sequence[Names] = ()) -> str:
    """The text with 某 in place of each name, address, phone number and identity number.

    A full name goes wherever it recurs, as do the `known` names met earlier in the same record.
    """
    plain = normalise(text)
    spans = _name_spans(plain)
    if names := {*known, *_spelt(plain, spans)}:
        finder = AhoCorasick(names, matchkind=MatchKind.LeftmostLongest)
        spans += [(start, end) for _, start, end in finder.find_matches_as_indexes(plain)]
    spans += [found.span() for found in _CONTACTS.finditer(plain) if not _DATE.match(found[0])]
    return replace_spans(text, spans, "某")


def _spelt(text: str, spans: list[tuple[int, int]]) -> set[str]:
    names = {text[start:end] for start, end in spans if end - start > 1}
    return names | {name[-2:] for name in names if "某" not in name[-2:]}


def _name_spans(text: str) -> list[tuple[int, int]]:
    found = [*_NAMES.finditer(text), *_OPENING_NAME.finditer(text[:40])]
    spans = [match.span(match.lastindex or 0) for match in found]
    return [(start, end) for start, end in spans if not _ORDINARY.match(text[start:end])]


def replace_spans(text: str, spans: Iterable[tuple[int, int]], mark: str) -> str:
    """The text with one mark for each run of touching or overlapping spans."""
    pieces: list[str] = []
    position = 0
    for start, end in sorted(spans):
        if start > position or not pieces:
            pieces += [text[position:start], mark]
        position = max(position, end)
    return "".join(pieces) + text[position:]
