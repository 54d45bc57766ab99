from tcm_lib.data.dictionaries import herb_names, symptom_names
from tcm_lib.data.starter import formulas, practice_cases


def test_formulas_are_distinct_and_use_standard_names():
    table = formulas()
    assert len(table) >= 240 and table["name"].is_unique
    for column, names in (("herbs", herb_names()), ("symptoms", symptom_names())):
        assert all(len(set(row)) == len(row) for row in table[column])
        assert [name for name in set(table[column].explode()) if names.standard(name) != name] == []
    assert table["symptoms"].map(len).between(5, 12).all()
    assert table["labels"].str[0].value_counts().min() >= 5


def test_practice_cases_are_seeded_noisy_and_long_tailed():
    cases = practice_cases(3000, seed=1)
    assert cases.equals(practice_cases(3000, seed=1))
    assert not cases.equals(practice_cases(3000, seed=2))
    counts = cases["formula"].value_counts()
    assert len(cases) == 3000 and counts.iloc[0] > 10 * counts.median()
    standard = formulas().set_index("name")["herbs"][cases["formula"]]
    changes = [len(set(a) ^ set(b)) for a, b in zip(cases["herbs"], standard, strict=True)]
    assert max(changes) == 2 and 0.5 < changes.count(0) / len(cases) < 0.8
    assert all(len(set(row)) == len(row) >= 2 for row in cases["symptoms"])
