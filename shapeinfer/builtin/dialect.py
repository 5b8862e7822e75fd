"""The domain `ie`. Each module of `rules` declares its types on it."""

from shapeinfer.dialect import Dialect

ie = Dialect("ie", channels_first=True, stoppable=True)
