from itertools import combinations

import numpy as np
import pandas as pd
from matplotlib import pyplot

from tcm_lib.study import plots


def test_a_name_on_a_map_covers_no_dot_and_no_other_name():
    plots.use_style()
    places = np.random.default_rng(0).normal(size=(200, 2))
    points = pd.DataFrame(places, [f"药{n}" for n in range(200)], ["x", "y"]).assign(kind="herb")
    figure = plots.maps({"Left": (points, "kind"), "Right": (points, "kind")}, {"herb": "red"})
    figure.draw_without_rendering()
    for ax in figure.axes:
        boxes = [text.get_window_extent() for text in ax.texts]
        assert 50 < len(boxes) < 200
        assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))
        assert not any(box.count_contains(ax.transData.transform(places)) for box in boxes)
    pyplot.close(figure)
