import pytest

from tcm_lib.core.tables import read_table
from tcm_lib.data.dictionaries import symptom_names
from tcm_lib.text.mentions import find_symptoms

NAMES = symptom_names()


def present(text):
    return {mention.name for mention in find_symptoms(text, NAMES) if not mention.negated}


@pytest.mark.parametrize("row", read_table("endings.csv"), ids=lambda row: row["example"])
def test_a_bare_ending_stops_the_last_finding_of_its_kind(row):
    statuses = {m.name: m.status for m in find_symptoms(row["example"], NAMES)}
    assert statuses[NAMES.standard(row["finding"])] == "resolved"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("初起发热咳嗽，服药后发热已退", "咳嗽"),
        ("三天前发热、咽痛。刻下：咽痛，无发热", "咽痛"),
        ("先泄泻，泄泻已止，今又泄泻", "泄泻"),
        ("站立则头晕，平卧无头晕", "头晕"),
        ("头痛，服药则头痛即止，停药复作", "头痛"),
        ("胃痛，得食胃痛即止", "胃痛"),
        ("每至夜半气喘，天明气喘乃止", "气喘"),
        ("便血，吐血已止", "便血"),
        ("吐血，血止而复作", "吐血"),
    ],
)
def test_only_what_has_stopped_for_good_is_ended(text, expected):
    assert present(text) == set(expected.split())


@pytest.mark.parametrize(
    "outcome",
    [
        "服药3剂后头痛消失。",
        "疗效：痛止，头痛消失，略有口干。",
        "二诊：头痛已止，口干。",
        "随访至今，头痛未再发作。",
    ],
)
def test_the_outcome_of_the_treatment_leaves_the_complaint(outcome):
    first = find_symptoms(f"头痛，恶寒。{outcome}", symptom_names())[0]
    assert (first.name, first.negated) == ("头痛", False)
