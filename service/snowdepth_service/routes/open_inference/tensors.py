"""Open Inference Protocol bodies, with Triton's binary tensor extension, to and from tables."""

from itertools import chain
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from snowdepth.answers import STATUS_NAMES, Answers
from snowdepth.arrays import Array
from snowdepth.errors import FeatureError, LimitError, TableError
from snowdepth.inference.model import Model
from snowdepth.tables.cells import json_text
from snowdepth.tables.formats import Limits
from snowdepth.tables.json.parse import parse_json
from snowdepth.tables.json.write import json_object
from snowdepth.tables.table import Column, Table
from snowdepth_service.errors import RequestError
from snowdepth_service.http.errors import malformed

OUTPUT_TYPES = {"snow_depth": "FP64", "lower": "FP64", "upper": "FP64", "status": "BYTES"}
# The JSON of a request, leaving out its tensors' data.
MAX_OUTLINE_BYTES = 2**18

_DTYPES = {
    f"{name}{bits}": np.dtype(f"<{kind}{bits // 8}")
    for name, kind in (("FP", "f"), ("INT", "i"), ("UINT", "u"))
    for bits in (8, 16, 32, 64)
    if (name, bits) != ("FP", 8)
} | {"BOOL": np.dtype(bool), "BYTES": np.dtype(object)}
# A join holds the GIL, so a long tensor of statuses is made a piece at a time.
_PIECE_ROWS = 16_384
_STATUS_BINARY = [len(name).to_bytes(4, "little") + name.encode() for name in STATUS_NAMES]

_Size = Annotated[int, Field(ge=0, lt=2**63)]


class _Part(BaseModel):
    model_config = ConfigDict(strict=True)


class InputParameters(_Part):
    binary_data_size: _Size | None = None


class InputTensor(_Part):
    name: str = Field(description="A feature, or any other column")
    shape: list[_Size] = Field(min_length=1, max_length=2, description="[rows] or [rows, 1]")
    datatype: str = Field(json_schema_extra={"enum": list(_DTYPES)})
    parameters: InputParameters | None = None
    data: list[Any] | None = None


class OutputParameters(_Part):
    binary_data: bool | None = None


class WantedOutput(_Part):
    name: Literal["snow_depth", "lower", "upper", "status"]
    parameters: OutputParameters | None = None


class RequestParameters(_Part):
    extrapolate: bool = False
    binary_data_output: bool = False


class InferenceRequest(_Part):
    id: str | None = None
    parameters: RequestParameters | None = None
    inputs: list[InputTensor]
    outputs: list[WantedOutput] | None = Field(None, max_length=len(OUTPUT_TYPES))


def read_request(
    body: bytes, json_length: bytes | None, limits: Limits
) -> tuple[InferenceRequest, Table]:
    """`json_length` is the header Inference-Header-Content-Length."""
    end = len(body)
    if json_length is not None:
        if not (json_length.isdigit() and len(json_length) < 19 and int(json_length) <= end):
            raise RequestError("Inference-Header-Content-Length must be the length of the JSON.")
        end = int(json_length)
    request = _parsed(body[:end], limits)
    rows = request.inputs[0].shape[0] if request.inputs else 0
    limits.check(rows=rows, columns=len(request.inputs))
    columns = []
    for tensor in request.inputs:
        name = repr(tensor.name[:60])
        if tensor.shape not in ([rows], [rows, 1]):
            raise RequestError(f"{name} must have the shape [{rows}]: one input for each feature.")
        if not (dtype := _DTYPES.get(tensor.datatype)):
            raise RequestError(f"The datatype of {name} must be one of {', '.join(_DTYPES)}.")
        size = tensor.parameters.binary_data_size if tensor.parameters else None
        if (size is None) == (tensor.data is None):
            raise RequestError(f"{name} needs either data or parameters.binary_data_size.")
        if size is None:
            column: Column = _values(tensor.data or [], tensor.datatype, name)
        elif tensor.datatype == "BYTES" and end + size <= len(body):
            column, end = _strings(memoryview(body)[end : end + size], rows, name), end + size
        elif size != rows * dtype.itemsize or end + size > len(body):
            raise RequestError(f"The binary data of {name} does not fit its shape and datatype.")
        else:
            column, end = np.frombuffer(body, dtype, rows, end), end + size
        if len(column) != rows:
            raise RequestError(f"{name} has {len(column):,} values, and its shape says {rows:,}.")
        columns.append(column)
    if end != len(body):
        raise RequestError("The body has bytes that belong to no input.")
    return request, Table(tuple(tensor.name for tensor in request.inputs), columns, rows)


def _parsed(text: bytes, limits: Limits) -> InferenceRequest:
    try:
        document = parse_json(text, limits, row_depth=4)
    except (TableError, FeatureError) as error:
        raise RequestError(str(error)) from None
    # The data is set aside, so that pydantic does not copy it.
    inputs = document.get("inputs") if type(document) is dict else None
    data = {}
    for position, tensor in enumerate(inputs if type(inputs) is list else ()):
        if type(tensor) is dict and type(tensor.get("data")) is list:
            data[position] = tensor.pop("data")
    if len(outline := json_text(document)) > MAX_OUTLINE_BYTES:
        raise LimitError(f"Without its data, the JSON is over {MAX_OUTLINE_BYTES:,} bytes long.")
    try:
        request = InferenceRequest.model_validate_json(outline)
    except ValidationError as error:
        raise malformed(error) from None
    for position, values in data.items():
        request.inputs[position].data = values
    return request


def _values(data: list[Any], datatype: str, name: str) -> list[Any]:
    """Nested data is row-major."""
    while (kinds := {*map(type, data)}) == {list}:
        data = list(chain.from_iterable(data))
    if datatype == "BYTES":
        if not kinds <= {str, type(None)}:
            raise RequestError(f'The "data" of {name} must be a list of strings.')
    elif kinds & {str, list, dict}:
        raise RequestError(f'The "data" of {name} must be a list of numbers.')
    return data


def _strings(data: memoryview, rows: int, name: str) -> list[str]:
    """Each comes after its length, in four bytes."""
    strings: list[str] = []
    at = 0
    while at < len(data) and len(strings) < rows:
        start, at = at + 4, at + 4 + int.from_bytes(data[at : at + 4], "little")
        strings.append(str(data[start:at], errors="replace"))
    if at != len(data):
        raise RequestError(f"The binary data of {name} does not fit its shape and datatype.")
    return strings


def write_response(
    request: InferenceRequest, answers: Answers, model: Model
) -> tuple[bytes, int | None]:
    """The body, and the length of its JSON if binary tensors follow that."""
    all_binary = bool(request.parameters and request.parameters.binary_data_output)
    chosen: dict[str, bool | None] = {
        output.name: output.parameters.binary_data if output.parameters else None
        for output in request.outputs or ()
    }
    wanted = chosen or dict.fromkeys(OUTPUT_TYPES)
    head = {"model_name": model.name, "model_version": str(model.version), "id": request.id or ""}
    text, binary = [json_text(head)[:-1], b',"outputs":['], []
    for name, as_binary in wanted.items():
        column = getattr(answers, name)
        output: dict[str, Any] = {
            "name": name,
            "datatype": OUTPUT_TYPES[name],
            "shape": [len(column)],
        }
        if all_binary if as_binary is None else as_binary:
            starts = range(0, len(column) or 1, _PIECE_ROWS)
            data = [_binary(column[start : start + _PIECE_ROWS]) for start in starts]
            output["parameters"] = {"binary_data_size": sum(map(len, data))}
            text += [json_text(output), b","]
            binary += data
        else:
            values = [STATUS_NAMES[x] for x in column.tobytes()] if name == "status" else column
            text += [*json_object(output, {"data": values}), b","]
    text[-1] = b"]}"
    return b"".join(text + binary), sum(map(len, text)) if binary else None


def _binary(piece: Array) -> bytes:
    if piece.dtype == np.uint8:
        return b"".join(map(_STATUS_BINARY.__getitem__, piece.tobytes()))
    return piece.astype("<f8", copy=False).tobytes()
