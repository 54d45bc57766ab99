from tcm_lib.evaluation.extraction import Counts, exact_matches, overlap_matches, score_table


def test_exact_matches_need_both_ends():
    assert exact_matches([(0, 2), (3, 6), (8, 9)], [(0, 2), (4, 6)]) == Counts(1, 3, 2)


def test_overlaps_pair_one_to_one():
    assert overlap_matches([[(0, 2)], [(2, 4)]], [[(0, 4)]]) == Counts(1, 2, 1)
    assert overlap_matches([[(0, 4)], [(0, 1)]], [[(0, 2)], [(3, 4)]]) == Counts(2, 2, 2)
    assert overlap_matches([[(0, 2), (9, 11)]], [[(10, 12)], [(2, 4)]]) == Counts(1, 1, 2)
    assert overlap_matches([], [[(0, 1)]]) == Counts(0, 0, 1)


def test_scores_pool_the_counts():
    table = score_table({"herbs": [Counts(1, 1, 3), Counts(2, 3, 2)]})
    assert table.loc["herbs"].tolist() == [5, 3 / 4, 3 / 5, 2 / 3]
