"""The peer of /v1/infer: a FastAPI route that gives back the body that it gets."""

from typing import Any

from fastapi import FastAPI

app = FastAPI()


@app.post("/v1/infer")
async def echo(body: dict[str, Any]) -> dict[str, Any]:
    return body


@app.get("/healthz")
async def health() -> dict[str, str]:
    return {"status": "ok"}
