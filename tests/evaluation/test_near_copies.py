from hypothesis import given, settings
from hypothesis import strategies as st

from tcm_lib.evaluation.near_copies import has_near_copy

NAMES = st.sampled_from("abcdefghijklmnopqrstuvwxyz")


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.sets(NAMES, min_size=1) | st.sets(NAMES, min_size=12),
    st.lists(st.sets(NAMES, max_size=4), min_size=2, max_size=12),
)
def test_agrees_with_comparing_every_pair(core, edits):
    sets = [core ^ edit or core for edit in edits]
    queries, references = sets[::2], sets[1::2]
    expected = [any(5 * len(q & r) >= 4 * len(q | r) for r in references) for q in queries]
    assert has_near_copy(queries, references).tolist() == expected


def test_exactly_four_fifths_counts():
    names = list("abcdefghijklmno")
    assert has_near_copy([names[:12], names[:11], []], [names]).tolist() == [True, False, False]
