"""The usual hand-written server, with async handlers, as these are its fastest form."""

import io
import os
from pathlib import Path

import numpy as np
import pandas as pd
from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel

from benchmarks.peers import runtimes

predict = getattr(runtimes, os.environ["RUNTIME"])(Path(os.environ["SUBJECT"]))
app = FastAPI()


class Row(BaseModel):
    amplitude: float
    coherence: float
    unwrapped_phase: float
    incidence_angle: float


class Columns(BaseModel):
    amplitude: list[float]
    coherence: list[float]
    unwrapped_phase: list[float]
    incidence_angle: list[float]


def in_order(body):
    return [body.amplitude, body.coherence, body.unwrapped_phase, body.incidence_angle]


@app.post("/row")
async def one_row(row: Row):
    return JSONResponse({"snow_depth": float(predict([in_order(row)])[0])})


@app.post("/columns")
async def many_columns(columns: Columns):
    return JSONResponse({"snow_depth": predict(np.array(in_order(columns)).T).tolist()})


@app.post("/objects")
async def many_objects(rows: list[Row]):
    return JSONResponse({"snow_depth": predict(list(map(in_order, rows))).tolist()})


@app.post("/csv")
async def csv(request: Request):
    table = pd.read_csv(io.BytesIO(await request.body()))
    table["snow_depth"] = predict(table[list(Row.model_fields)].to_numpy())
    return Response(table.to_csv(index=False), media_type="text/csv")
