"""Clauses that say how to treat, which end the account of the patient."""

import re

from tcm_lib.text.record_words import cues
from tcm_lib.text.sections import Role, label_at

CLAUSE = re.compile(r"[^,。;!?:\n “”\"]{1,200}:?")
TREATS = (Role.TREATMENT, Role.PRESCRIPTION, Role.EXTERNAL, Role.OTHER_THERAPY)
_VERB, _OBJECT = (f"(?:{cues(kind).pattern})" for kind in ("method", "target"))
_METHOD = f"(?:{_VERB}{_OBJECT}|{_VERB}{_VERB}|[甘辛苦酸芳][温凉寒平香])"  # 清热, 疏散, 辛凉
_REMEDY = f"(?=.{{0,16}}(?:[汤丸散饮煎丹剂法药方、]|{_METHOD}))"
_ADVERBS = "[余予愚我姑先再仍还急速暂兹今现遂乃即因故爰当须亟且只勉更改易复又总法治的为之令嘱]{0,4}"
_STATEMENT = re.compile(
    rf"""
    ^{_ADVERBS}(?: 宜(?![兴昌宾春邑都]) | [拟议仿] | 治[以宜当拟从用] | [方药法][用以取拟宗]
                 | 处[以方] | [授予投疏进与]以 | [书立订疏]方 | 为[疏拟处立定书] | [与用予]:
                 | [与用投疏进宗师予](?![曰谓云诊视至]){_REMEDY}
                 | [以佐兼参]{{0,2}}(?:{_VERB}{_OBJECT}){{2}} )
  | ^[余予愚我]?[姑先再仍急速暂兹今遂乃即爰当法治亟勉]{{1,3}}[以从守步](?![为致后来前][^法方]|前$)
  | ^(?:[法理]?[当应须]|[姑先再急暂亟]){{1,2}}(?:{_METHOD}|从)
  | (?:{cues("plan").pattern})$
  | 治[以宜] | 法[当宜] | [姑宜]拟 | [前原上]方[加去减增]
    """,
    re.VERBOSE,
)


def is_statement(clause: str) -> bool:
    """Whether a clause says how to treat."""
    return label_at(clause) in TREATS or bool(_STATEMENT.search(clause))
