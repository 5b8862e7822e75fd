"""Whether a new model can take the place of an old one. `comparison.py` is the way in."""
