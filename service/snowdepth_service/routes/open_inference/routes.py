"""The Open Inference Protocol, version 2, over REST."""

from importlib.metadata import version as installed_version
from typing import Annotated, Any

from fastapi import Depends, Request
from pydantic import BaseModel

from snowdepth.answers import Answers
from snowdepth.tables.formats import Limits
from snowdepth_service.http.context import CurrentContext, CurrentService
from snowdepth_service.http.jobs import Question, answer_body
from snowdepth_service.http.openapi import BINARY, BODY_REFUSALS, MODEL_REFUSALS
from snowdepth_service.http.replies import JSON_TYPE, Reply
from snowdepth_service.http.routing import guarded_router
from snowdepth_service.models.cache import ServedModel
from snowdepth_service.routes.open_inference.tensors import (
    OUTPUT_TYPES,
    read_request,
    write_response,
)

router = guarded_router("Open Inference Protocol")

_BINARY_TYPE = (b"content-type", b"application/octet-stream")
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


@router.get("/v2/", include_in_schema=False)
@router.get("/v2", summary="The server's metadata")
async def describe_server() -> ServerMetadata:
    version = installed_version("snowdepth")
    return ServerMetadata(name="snowdepth", version=version, extensions=["binary_tensor_data"])


async def _named_model(request: Request, service: CurrentService, name: str) -> ServedModel:
    """By the name in the path, and the version if the path has one."""
    version = request.path_params.get("version")
    return await service.catalog.find(f"{name}@{version}" if version else name)


NamedModel = Annotated[ServedModel, Depends(_named_model)]


async def describe_model(service: CurrentService, served: NamedModel) -> ModelMetadata:
    model, versions = served.model, service.catalog.listing.versions_of(served)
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


async def model_ready(served: NamedModel) -> ModelReadiness:
    return ModelReadiness(name=served.model.name, ready=True)


async def infer(context: CurrentContext, served: NamedModel) -> Reply:
    """One input for each feature. With Inference-Header-Content-Length, tensors can be binary."""

    def ask(body: bytes, limits: Limits) -> Question:
        request, table = read_request(body, context.headers.get(_JSON_LENGTH), limits)

        def reply(answers: Answers) -> Reply:
            content, json_length = write_response(request, answers, served.model)
            if json_length is None:
                return Reply(content, [JSON_TYPE])
            return Reply(content, [_BINARY_TYPE, (_JSON_LENGTH, b"%d" % json_length)])

        extrapolate = bool(request.parameters and request.parameters.extrapolate)
        return Question(
            served.model.read(table), served.model.guard.situate(table), extrapolate, reply
        )

    return await answer_body(context, served, ask)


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
