"""How the server's settings and registry reach a pool worker, which shares no memory with it."""

from __future__ import annotations

import io
import pickle
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

import cloudpickle

from shapeinfer import PluginError
from shapeinfer_api.jobs import Engine

_UNREACHABLE = "the registry can't reach the pool's workers: {}. Put each plugin in a module that can be imported."
_CachedFunction: Any = type(cache(len))


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Sends the name of what a worker can import, and the code of the rest, such as a class of the main script."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, _CachedFunction) and value.__module__ == "__main__":  # it would be sent by name
            return _cached, (value.__wrapped__, value.cache_parameters())
        # This stands in for the validator of a Params class until its first use. Before pydantic 2.14, it
        # recurses without end when pickle asks it for __setstate__.
        if type(value).__name__ == "MockValSer":
            attributes = {name: getattr(value, name) for name in vars(type(value))["__slots__"]}
            return object.__new__, (type(value),), attributes, None, None, _set_attributes
        return super().reducer_override(value)


def _cached(function: Callable[..., Any], parameters: dict[str, Any]) -> object:
    return lru_cache(**parameters)(function)


def _set_attributes(target: object, attributes: dict[str, object]) -> None:
    for name, value in attributes.items():
        setattr(target, name, value)


def pack(engine: Engine) -> bytes:
    loaded = [plugin for plugin in engine.registry.plugins if plugin.status == "loaded"]
    file = io.BytesIO()
    try:
        _Pickler(file).dump((engine, loaded))
    except Exception as error:
        raise PluginError(_UNREACHABLE.format(error)) from error
    return file.getvalue()


def unpack(packed: bytes) -> Engine:
    """Loads the plugins again. A worker that lacked one would answer otherwise than the server does."""
    try:
        contents: tuple[Engine, list[Any]] = pickle.loads(packed)
    except Exception as error:
        raise PluginError(_UNREACHABLE.format(error)) from error
    engine, loaded = contents
    own = engine.registry.plugins
    for plugin in loaded:
        if plugin not in own:
            error_there = next((each.error for each in own if each.name == plugin.name), None)
            reason = error_there or f"plugin {plugin.name!r} has other types or formats than in the server"
            raise PluginError(f"in a pool worker, {reason}")
    return engine
