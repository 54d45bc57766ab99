import pytest

from tcm_lib.core.errors import InputError
from tcm_lib.data.dictionaries import herb_names
from tcm_lib.data.public_names import public_herb_names, with_public_aliases
from tcm_lib.text.composition import parse_composition


def test_public_aliases_add_and_never_merge():
    pairs = [
        ("姜黄", "郁金"),
        ("某甲", "银花"),
        ("某乙", "桂枝"),
        ("某丙", "桂枝"),
        ("某丙", "麻黄"),
    ]
    names = with_public_aliases(herb_names(), [*pairs, ("炒白术", "炒白术")], entries=["某乙"])
    assert [names.standard(name) for name in ("姜黄", "某甲", "某乙")] == ["姜黄", "金银花", "某乙"]
    assert names.candidates("某丙") == ("桂枝", "麻黄")
    assert parse_composition("炒白术", names).herbs == ["白术"]


def test_a_misspelt_source_gets_a_suggestion():
    with pytest.raises(InputError, match="tcm-mkg"):
        public_herb_names(["tcm_mkg"])


@pytest.mark.public
def test_the_real_sources_leave_distinct_herbs_apart():
    shipped, names = herb_names(), public_herb_names()
    assert len(names) > 5 * len(shipped)
    distinct = [
        "姜黄",
        "郁金",
        "大血藤",
        "鸡血藤",
        "白头翁",
        "委陵菜",
        "半枝莲",
        "垂盆草",
        "青木香",
        "木香",
        "白芍",
        "赤芍",
    ]
    assert [names.standard(herb) for herb in distinct] == distinct
    assert all(names.candidates(word) == shipped.candidates(word) for word in shipped.spellings)
