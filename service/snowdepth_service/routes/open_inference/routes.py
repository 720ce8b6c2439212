"""The Open Inference Protocol, version 2, over REST."""

from importlib.metadata import version as installed_version
from typing import Any

from pydantic import BaseModel

from snowdepth.arrays import Floats
from snowdepth.errors import MissingFeaturesError
from snowdepth.tables.formats import Limits
from snowdepth_service.http.calls import Call, CurrentCall, Reply
from snowdepth_service.http.dependencies import (
    BINARY,
    BODY_REFUSALS,
    MODEL_REFUSALS,
    guarded_router,
)
from snowdepth_service.http.jobs import run_on_body, with_alternatives
from snowdepth_service.models.cache import Served
from snowdepth_service.routes.open_inference.tensors import (
    OUTPUT_TYPES,
    read_request,
    write_response,
)

router = guarded_router("Open Inference Protocol")

_JSON_LENGTH = b"inference-header-content-length"


class ServerMetadata(BaseModel):
    name: str
    version: str
    extensions: list[str]


class TensorMetadata(BaseModel):
    name: str
    datatype: str
    shape: list[int]


class ModelMetadata(BaseModel):
    name: str
    versions: list[str]
    platform: str
    inputs: list[TensorMetadata]
    outputs: list[TensorMetadata]


class ModelReadiness(BaseModel):
    name: str
    ready: bool


class OutputTensor(TensorMetadata):
    data: list[float | str | None]


class InferenceResponse(BaseModel):
    model_name: str
    model_version: str
    id: str
    outputs: list[OutputTensor]


@router.get("/v2", summary="The server's metadata")
async def describe_server() -> ServerMetadata:
    version = installed_version("snowdepth")
    return ServerMetadata(name="snowdepth", version=version, extensions=["binary_tensor_data"])


async def _find(call: Call) -> Served:
    """By the name in the path, and the version if the path has one."""
    return await call.service.catalog.find("@".join(call.scope["path_params"].values()))


async def describe_model(call: CurrentCall, name: str) -> ModelMetadata:
    served = await _find(call)
    model, versions = served.model, call.service.catalog.listing.versions_of(served)
    return ModelMetadata(
        name=model.name,
        versions=list(map(str, versions)),
        platform="snowdepth",
        inputs=[TensorMetadata(name=each, datatype="FP64", shape=[-1]) for each in model.features],
        outputs=[
            TensorMetadata(name=each, datatype=datatype, shape=[-1])
            for each, datatype in OUTPUT_TYPES.items()
        ],
    )


async def model_ready(call: CurrentCall, name: str) -> ModelReadiness:
    return ModelReadiness(name=(await _find(call)).model.name, ready=True)


async def infer(call: CurrentCall, name: str) -> Reply:
    """One input for each feature. With Inference-Header-Content-Length, tensors can be binary."""
    served = await _find(call)
    model = served.model

    def job(body: bytes, limits: Limits) -> tuple[Reply, Floats]:
        request, table = read_request(body, call.headers.get(_JSON_LENGTH), limits)
        try:
            values = model.read(table)
        except MissingFeaturesError as error:
            raise with_alternatives(error, call, served, table) from None
        extrapolate = bool(request.parameters and request.parameters.extrapolate)
        answers = model.answer(values, extrapolate=extrapolate)
        content, json_length = write_response(request, answers, model)
        headers = [(b"content-type", b"application/json")]
        if json_length is not None:
            headers = [
                (b"content-type", b"application/octet-stream"),
                (_JSON_LENGTH, b"%d" % json_length),
            ]
        return Reply(content, headers), served.tally.count(values, answers.status)

    return await run_on_body(call, served, job)


def _add_model_routes(path: str, parameters: list[dict[str, Any]]) -> None:
    extra = {"parameters": parameters}
    schema = {"$ref": "#/components/schemas/InferenceRequest"}
    body = {"requestBody": {"required": True, "content": {"application/json": {"schema": schema}}}}
    router.get(path, responses=MODEL_REFUSALS, openapi_extra=extra)(describe_model)
    router.get(f"{path}/ready", responses=MODEL_REFUSALS, openapi_extra=extra)(model_ready)
    router.post(
        f"{path}/infer",
        response_model=InferenceResponse,
        responses={200: {"content": {"application/octet-stream": BINARY}}, **BODY_REFUSALS},
        openapi_extra=extra | body,
    )(infer)


_add_model_routes("/v2/models/{name}", [])
_add_model_routes(
    "/v2/models/{name}/versions/{version}",
    [{"name": "version", "in": "path", "required": True, "schema": {"type": "string"}}],
)
