"""The domain `xla`. Each module of `rules` declares its types on it."""

from shapeinfer import Dialect

xla = Dialect("xla", declared_in="shapeinfer_xla.rules", stoppable=True)
