from fastapi import FastAPI, Request, Response

from shapeinfer_api import jobs
from shapeinfer_api.service import Service


def add_routes(app: FastAPI, service: Service) -> None:
    @app.post("/v1/models/infer")
    async def infer_model(request: Request) -> Response:
        options = ("tensors", "layers", "summary")
        return Response(
            await service.answer_model(jobs.infer_model, request.scope, request.receive, options),
            media_type="application/json",
        )

    @app.post("/v1/models/sizes")
    async def model_sizes(request: Request) -> Response:
        return Response(
            await service.answer_model(jobs.model_sizes, request.scope, request.receive), media_type="application/json"
        )

    @app.get("/healthz")
    async def health() -> dict[str, str]:
        return {"status": "ok"}
