"""How each operation treats its axes; see `engine/axis_maps.py`. `reshape` declines a layer that doesn't say."""
