"""The application, put together."""

from __future__ import annotations

import logging
from typing import NoReturn

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware

import shapeinfer
from shapeinfer import InvalidRequestError, Registry
from shapeinfer.errors import quote, suggestion, validation_message
from shapeinfer_api.failures import Failure
from shapeinfer_api.gateway import Gateway
from shapeinfer_api.openapi import complete_document
from shapeinfer_api.page import add_page
from shapeinfer_api.routes import add_routes
from shapeinfer_api.service import Service
from shapeinfer_api.settings import Settings


def build_app(settings: Settings, registry: Registry | None) -> FastAPI:
    service = Service(settings, registry)
    for plugin in service.registry.plugins:
        if plugin.error:
            logging.getLogger("shapeinfer").error("%s", plugin.error)
    app = FastAPIOffline(
        title="shapeinfer",
        version=shapeinfer.__version__,
        summary="Output shapes of layers and models, without running them.",
        redoc_url=None,
        static_url="/docs/assets",
        swagger_ui_parameters={"validatorUrl": None, "tryItOutEnabled": True},  # the validator is another host's
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        lifespan=service.lifespan,
        exception_handlers={HTTPException: _refuse_route, RequestValidationError: _refuse_parameter},
    )
    add_routes(app, service)
    add_page(app)
    complete_document(app, has_token=settings.token is not None)
    app.add_middleware(Gateway, service=service)
    origins = [origin.rstrip("/") for origin in settings.cors_origins.replace(",", " ").split()]
    if origins:
        # Outside the gateway, since a preflight carries no token and a page must be able to read errors.
        app.add_middleware(
            CORSMiddleware,
            allow_origins=origins,
            allow_methods=["GET", "POST"],
            allow_headers=["authorization", "content-type", "x-request-id"],
            expose_headers=["content-disposition", "retry-after", "x-request-id"],
        )
    return app


async def _refuse_route(request: Request, error: HTTPException) -> NoReturn:
    """Raises, so that the gateway answers and counts it like every other failure."""
    path = request.scope["path"]
    if error.status_code == 405:
        allowed = (error.headers or {}).get("Allow", "GET, HEAD")
        detail = f"expected the method {allowed}, found {quote(request.method)}"
        failure = Failure("method_not_allowed", detail, expected=allowed)
        failure.headers = {"allow": allowed}
        raise failure
    hint = suggestion(path, request.app.openapi()["paths"]) or "; /docs lists what there is"
    raise Failure("not_found", f"there is nothing at {quote(path)}{hint}")


async def _refuse_parameter(request: Request, error: RequestValidationError) -> NoReturn:
    first = error.errors()[0]
    name = str(first["loc"][-1])
    complaint, expected = validation_message(first)
    detail = f"{name}: {complaint}, found {quote(first.get('input'))}"
    raise InvalidRequestError(detail, expected=expected, field=name)
