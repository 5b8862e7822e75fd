"""The HTTP service of shapeinfer."""

from __future__ import annotations

from typing import TYPE_CHECKING

from shapeinfer_api.settings import Settings

if TYPE_CHECKING:
    from fastapi import FastAPI

    from shapeinfer import Registry

__all__ = ["Settings", "create_app", "serve"]

# The command line reads `Settings` to make its flags, so FastAPI and uvicorn are imported only when they are used.


def create_app(settings: Settings | None = None, registry: Registry | None = None) -> FastAPI:
    """The ASGI application. The settings' limits apply to its requests, and to nothing else in the process.

    Without a `registry`, it has the built-in types and the installed plugins that the settings allow.
    """
    from shapeinfer_api.app import build_app

    return build_app(settings or Settings(), registry)


def serve(settings: Settings | None = None) -> None:
    """Answer requests until SIGTERM or Ctrl+C, then finish those in flight."""
    from shapeinfer_api.server import run

    run(settings or Settings())
