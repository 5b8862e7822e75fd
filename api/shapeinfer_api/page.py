"""The web page: static files, which need no token. They hold no data, and the page asks for the token itself."""

from __future__ import annotations

from pathlib import Path

from fastapi import FastAPI, Request, Response
from starlette.exceptions import HTTPException
from starlette.staticfiles import StaticFiles

_FOLDER = Path(__file__).with_name("web")
# Spelt out, since some systems' own tables call a script plain text, which a browser then refuses to run.
_MEDIA_TYPES = {
    ".html": "text/html; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".svg": "image/svg+xml",
}
_POLICY = (
    "default-src 'none'",
    *(f"{kind}-src 'self'" for kind in ("script", "style", "img", "connect")),
    *(f"{directive} 'none'" for directive in ("base-uri", "form-action", "frame-ancestors", "trusted-types")),
    "require-trusted-types-for 'script'",  # so no text can become markup, even by mistake
)
_HEADERS = {
    "content-security-policy": "; ".join(_POLICY),
    "referrer-policy": "no-referrer",
    "cache-control": "no-cache",  # checked at each visit, so modules of two releases never meet
}


def add_page(app: FastAPI) -> None:
    files = StaticFiles(directory=_FOLDER)
    names = {path.relative_to(_FOLDER).as_posix() for path in _FOLDER.rglob("*.*")} - {"index.html"}

    async def send(name: str, request: Request) -> Response:
        response = await files.get_response(name, request.scope)
        response.headers.update(_HEADERS)
        response.headers["content-type"] = _MEDIA_TYPES.get(Path(name).suffix, "application/octet-stream")
        return response

    @app.api_route("/", methods=["GET", "HEAD"], include_in_schema=False)
    async def page(request: Request) -> Response:
        return await send("index.html", request)

    @app.api_route("/web/{name:path}", methods=["GET", "HEAD"], include_in_schema=False)
    async def page_file(name: str, request: Request) -> Response:
        if name not in names:
            raise HTTPException(404)
        return await send(name, request)
