"""The routes. Their docstrings are the OpenAPI document's descriptions.

They read their own bodies, since FastAPI would hold a whole body in memory before any limit could apply.
"""

from __future__ import annotations

import asyncio
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated, Any

from fastapi import FastAPI, Path, Query, Request, Response

from shapeinfer import UnknownDomainError, UnknownTypeError
from shapeinfer.registry import plugin_list, type_details, type_list
from shapeinfer_api import cost, cost_schemas, examples, jobs, metrics, reshape, schemas
from shapeinfer_api.failures import failure_of
from shapeinfer_api.openapi import WORK_ERRORS, answers, form_request, json_request, model_request, query
from shapeinfer_api.service import Download, Service, has_flag
from shapeinfer_api.wire import encode

_MAX_SEARCH = 4000  # characters; a search has no time limit


def add_routes(app: FastAPI, service: Service) -> None:
    _add_layer_routes(app, service)
    _add_model_routes(app, service)
    _add_catalog_routes(app, service)
    _add_operation_routes(app, service)


def _json(body: bytes) -> Response:
    return Response(body, media_type="application/json")


def _work(tag: str, answer: type | str, request: dict[str, Any]) -> dict[str, Any]:
    """The description of a route that takes a body."""
    responses = answers(answer, *WORK_ERRORS)
    return {"tags": [tag], "response_class": Response, "responses": responses, "openapi_extra": request}


def _add_layer_routes(app: FastAPI, service: Service) -> None:
    with_cost = query("cost", "Add `macs` and `parameters`.", type="boolean", default=False)
    single = json_request(schemas.LayerRequest, examples.LAYERS, with_cost)

    @app.post("/v1/infer", **_work("layers", schemas.LayerAnswer, single))
    async def infer_layer(request: Request) -> Response:
        """The output shapes of one layer, and the conditions under which they hold."""
        return _json(await service.answer_layers(jobs.infer_layer, request.scope, request.receive))

    batch = json_request(schemas.BatchRequest, examples.BATCHES, with_cost)

    @app.post("/v1/infer/batch", **_work("layers", schemas.BatchAnswer, batch))
    async def infer_batch(request: Request) -> Response:
        """Many independent layers. Each result, in order, is an answer or an error."""
        return _json(await service.answer_layers(jobs.infer_batch, request.scope, request.receive))

    layout = json_request(schemas.LayoutRequest, examples.LAYOUTS)

    @app.post("/v1/layout", **_work("layers", schemas.LayoutAnswer, layout))
    async def describe_layout(request: Request) -> Response:
        """A dense tensor's size and strides in memory; on request an element's offset, or an execution window."""
        return _json(await service.answer_json(jobs.describe_layout, request.scope, request.receive))


def _add_model_routes(app: FastAPI, service: Service) -> None:
    plain = model_request(schemas.ModelForm)
    with_options = model_request(
        schemas.ModelForm,
        query("tensors", "Only these: names, or patterns with `*`.", type="array", items={"type": "string"}),
        query("layers", "Add the layers, with the tensors that each reads and gives.", type="boolean", default=False),
        query("summary", "Add the bytes of parameters and activations.", type="boolean", default=False),
        query("details", "Add all that a viewer shows: attributes, values, bodies.", type="boolean", default=False),
    )
    tensor = query("tensor", "A tensor or a layer, if not in the form.", type="string") | {"example": examples.TENSOR}

    @app.post("/v1/models/infer", **_work("models", schemas.ModelAnswer, with_options))
    async def infer_model(request: Request) -> Response:
        """Every tensor of a model. A model that was read answers 200: layers that fail are among its `problems`."""
        options = ("tensors", "layers", "summary", "details")
        return _json(await service.answer_model(jobs.infer_model, request.scope, request.receive, options))

    @app.post("/v1/models/sizes", **_work("models", schemas.SizesAnswer, plain))
    async def model_sizes(request: Request) -> Response:
        """Which input sizes the model accepts: a rule for each name, and the conditions that join several."""
        return _json(await service.answer_model(jobs.model_sizes, request.scope, request.receive))

    @app.post(
        "/v1/models/explain", **_work("models", schemas.ExplainAnswer, model_request(schemas.ExplainForm, tensor))
    )
    async def explain_tensor(request: Request) -> Response:
        """Where each dim of a tensor comes from, or where the two sides of a mismatch parted."""
        return _json(await service.answer_model(jobs.explain_tensor, request.scope, request.receive, ("tensor",)))

    own_fields = [query(name, description, type="string") for name, description in cost.FIELDS.items()]
    with_budget = model_request(cost_schemas.CostForm, *own_fields)

    @app.post("/v1/models/cost", **_work("models", cost_schemas.CostAnswer, with_budget))
    async def model_cost(request: Request) -> Response:
        """Multiply-accumulates, parameters and bytes, as numbers or as formulas, in all and by module."""
        return _json(await service.answer_model(cost.model_cost, request.scope, request.receive, fields=cost.FIELDS))

    @app.post("/v1/models/diff", **_work("models", schemas.DiffAnswer, form_request(schemas.DiffForm)))
    async def diff_models(request: Request) -> Response:
        """Whether a new model can take the place of an old one. It answers 200 either way: see `compatible`."""
        return _json(await service.answer_diff(request.scope, request.receive))

    @app.post("/v1/models/annotate", **_work("models", "application/octet-stream", plain))
    async def annotate_model() -> Response:
        """The ONNX or IR file again, with the inferred shapes in it. A model in which a layer fails is refused."""
        return Download(service, jobs.annotate_model, "annotated")

    with_flags = model_request(
        schemas.ReshapeForm,
        query("fold", "Also replace what the sizes decide by constants.", type="boolean", default=False),
        query("changes", "Answer with the list of changes, in place of the file.", type="boolean", default=False),
    )
    reshaping = _work("models", schemas.ReshapeAnswer, with_flags)
    reshaping["responses"][200]["content"]["application/octet-stream"] = {}

    @app.post("/v1/models/reshape", **reshaping)
    async def reshape_model(request: Request) -> Response:
        """An ONNX file again, rewritten to work at the given inputs. Where that isn't sure: 422, `cannot_reshape`."""
        if has_flag(request.scope, "changes"):
            job = reshape.list_changes
            return _json(await service.answer_model(job, request.scope, request.receive, reshape.OPTIONS))
        return Download(service, reshape.reshape_model, "reshaped", reshape.OPTIONS)


def _add_catalog_routes(app: FastAPI, service: Service) -> None:
    registry = service.registry
    # A list or a search goes through thousands of types, which would stall the event loop.
    # They don't wait behind models in the pool, and more threads than one would only crowd the loop.
    lister = ThreadPoolExecutor(1, "type-list")

    def listed(domain: str | None, search: str | None) -> bytes:
        return encode(type_list(registry, domain, search=search))

    @app.get("/v1/types", tags=["types"], response_class=Response, responses=answers(schemas.TypeList, 422))
    async def list_types(
        domain: Annotated[str | None, Query(description="Only this domain's.")] = None,
        search: Annotated[str | None, Query(max_length=_MAX_SEARCH, description="Words, or a layer's call.")] = None,
    ) -> Response:
        """Every layer type, by domain and name; or those that a search finds, best first."""
        return _json(await asyncio.wrap_future(lister.submit(listed, domain, search)))

    described = answers(schemas.TypeDetails, 404, 422)

    @app.get("/v1/types/{domain}/{name:path}", tags=["types"], response_class=Response, responses=described)
    async def describe_type(
        domain: Annotated[str, Path(examples=["ie"])],
        name: Annotated[str, Path(examples=["Convolution"])],
        version: Annotated[int | None, Query(ge=0, lt=2**31, description="The opset; by default the newest.")] = None,
    ) -> Response:
        """A type's inputs, the JSON Schema of its parameters, and a request that works."""
        try:
            rule = registry.find(name, domain, version)
        except (UnknownDomainError, UnknownTypeError) as error:
            failure = failure_of(error)
            failure.status = 404  # here the type is the resource itself
            raise failure from None
        return _json(encode(type_details(registry, rule)))

    @app.get("/v1/plugins", tags=["types"], response_class=Response, responses=answers(schemas.PluginList))
    async def list_plugins() -> Response:
        """The installed plugins: what each added, or why it didn't load."""
        return _json(encode(plugin_list(registry)))


def _add_operation_routes(app: FastAPI, service: Service) -> None:
    @app.head("/healthz", include_in_schema=False)
    @app.get("/healthz", tags=["operation"], response_class=Response, responses=answers(schemas.Health))
    async def health() -> Response:
        """Whether the process answers at all."""
        return _json(b'{"status":"ok"}')

    @app.head("/readyz", include_in_schema=False)
    @app.get("/readyz", tags=["operation"], response_class=Response, responses=answers(schemas.Health, 503))
    async def readiness() -> Response:
        """Whether every plugin loaded, uploads can be stored, and pool workers can start."""
        await service.check_ready()
        return await health()

    @app.get("/metrics", tags=["operation"], response_class=Response, responses=answers("text/plain"))
    async def read_metrics() -> Response:
        """Prometheus metrics, of all server processes together."""
        return Response(service.metrics.render(), media_type=metrics.MEDIA_TYPE)
