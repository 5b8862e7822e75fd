"""The shapes of detection layers, against those of well-known networks."""

from shapeinfer import Context, shapes
from shapeinfer.dims import symbol

N = symbol("N")


def test_the_prior_boxes_of_ssd():
    # SSD300 has 6 boxes at each position of its 19x19 map, which makes 2166.
    priors = shapes.prior_count([2, 3], flip=True, min_sizes=1, max_sizes=1)
    assert shapes.prior_boxes(Context(), (19, 19), priors) == (2, 4 * 2166)


def test_the_rows_of_all_images_are_in_one_list():
    assert shapes.proposals(N, 300) == ((300 * N, 5), (300 * N,))
    assert shapes.detections(N, 200) == (1, 1, 200 * N, 7)
