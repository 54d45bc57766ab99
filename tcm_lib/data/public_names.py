"""Public herb dictionaries, added to the shipped one only on request."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

import pandas as pd

from tcm_lib.core.errors import unknown
from tcm_lib.data.dictionaries import herb_names
from tcm_lib.data.public_herbs import gbt_herbs, mkg_herbs, public_records
from tcm_lib.data.sources import fetch
from tcm_lib.text.composition import parse_composition
from tcm_lib.text.names import Names, normalise

SOURCES = ("gbt", "tcm-mkg", "tcm2vec")
_CHINESE_NAME = re.compile("[\u3400-\u9fff]{2,12}")


def public_herb_names(sources: Sequence[str] = SOURCES) -> Names:
    """The shipped herb dictionary, with the further names and aliases of these sources."""
    pairs = [pair for source in sources for pair in public_aliases(source)]
    entries = [name for herbs in public_records().values() for name in herbs] if sources else []
    return with_public_aliases(herb_names(), pairs, entries)


def public_aliases(source: str) -> list[tuple[str, str]]:
    """A source's (alias, name) pairs as it gives them. Each name is also paired with itself."""
    if source == "gbt":
        rows = [(herb["name_cn"], herb["name_alias"]) for herb in gbt_herbs()]
    elif source == "tcm-mkg":
        rows = mkg_herbs()[["Chinese_herbal_pieces", "Chinese_synonyms"]].to_numpy().tolist()
    elif source == "tcm2vec":
        table = pd.read_excel(fetch(source, "中药别名库(2).xlsx"), engine="calamine").dropna()
        rows = table[["中药名", "别名"]].to_numpy().tolist()
    else:
        raise unknown("herb dictionary", source, SOURCES)
    return [
        (normalise(alias).strip(), normalise(name).strip())
        for name, aliases in rows
        for alias in [name, *re.split("[;|]", aliases)]
    ]


def with_public_aliases(
    names: Names, pairs: Iterable[tuple[str, str]], entries: Iterable[str] = ()
) -> Names:
    """Adds only what cannot merge two herbs.

    Whatever `names` already reads keeps its meaning. An alias that any source lists as a herb of
    its own (in `pairs` or `entries`) stays one, and an alias of several herbs is ambiguous.
    """
    pairs = [pair for pair in pairs if all(map(_CHINESE_NAME.fullmatch, pair))]
    own = {name for _, name in pairs}.union(entries)
    spellings = defaultdict(list)
    for alias, name in pairs:
        if not _reading(alias, names):
            target = alias if alias in own else name
            for herb in _reading(target, names) or [target]:
                spellings[herb].append(alias)
    return names.extended(Names(spellings))


def _reading(written: str, names: Names) -> list[str]:
    """The herbs that the parser finds here without help, as in 炒苏子 or 焦三仙."""
    found = parse_composition(written, names)
    return found.herbs if all(one.known for one in found.ingredients) else []
