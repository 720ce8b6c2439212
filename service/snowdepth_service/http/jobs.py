"""What the routes that take rows share: from a request's body, through a model, to the reply."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple, TypeVar

from snowdepth.answers import Answers
from snowdepth.arrays import Floats, Values
from snowdepth.errors import LimitError, MissingFeaturesError
from snowdepth.inference.alternatives import with_alternatives
from snowdepth.inference.guard import Situation
from snowdepth.tables.formats import Limits
from snowdepth.tables.read import read_bytes
from snowdepth.tables.table import Table
from snowdepth.wording import as_query, spell_options
from snowdepth_service.http.bodies import decompress, read_body
from snowdepth_service.http.context import RequestContext
from snowdepth_service.http.negotiation import declared_format
from snowdepth_service.http.replies import Reply
from snowdepth_service.models.cache import ServedModel
from snowdepth_service.scheduling.thread_pools import SMALL_BYTES

Result = TypeVar("Result")
# What a route makes of a body. It must raise LimitError early if the body passes the limits.
Reader = Callable[[bytes, Limits], Result]
_FEW_SLOW_ROWS = 16


class Question(NamedTuple):
    """Rows for the model, and the way to put its answers."""

    values: Values
    situation: Situation | None
    extrapolate: bool
    reply: Callable[[Answers], Reply]


async def answer_body(
    context: RequestContext, served: ServedModel, ask: Reader[Question], *, is_slow: bool = False
) -> Reply:
    """A small question joins a batch on the event loop, and any other has a thread to itself.

    One whose reply `is_slow` to make always has a thread, and a heavy one unless it has few rows.
    """
    service, context.model = context.service, served.reference
    body = await read_body(context)
    # Until the service is warm, even a small one may have to wait for the compiler.
    if len(body) <= SMALL_BYTES and served.quick and service.warm and not is_slow:
        try:
            question = _read(context, served, ask, body, service.pools.small)
        except LimitError:
            pass  # a few bytes that hold many rows
        else:
            values, situation, extrapolate, reply = question
            if situation is None:
                return reply(await service.batcher.answer(served, values, extrapolate))
            response, counts = _answer_alone(served, question)
            served.counts.add(counts)
            return response

    def job(limits: Limits) -> tuple[Reply, Floats]:
        if is_slow and limits is not service.pools.limits:
            limits = replace(limits, max_rows=min(limits.max_rows, _FEW_SLOW_ROWS))
        return _answer_alone(served, _read(context, served, ask, body, limits))

    response, counts = await service.pools.run(context, job, len(body))
    served.counts.add(counts)
    # The reply stays in memory for as long as the caller takes to read it.
    service.pools.hold(context, len(response.body))
    return response


def _answer_alone(served: ServedModel, question: Question) -> tuple[Reply, Floats]:
    values, situation, extrapolate, reply = question
    answers = served.model.answer(values, situation, extrapolate=extrapolate)
    return reply(answers), served.counts.count(values, answers.status)


async def run_on_body(
    context: RequestContext, served: ServedModel | None, job: Reader[Reply]
) -> Reply:
    """On a thread, for work whose rows are not counted towards a model's drift."""
    pools, context.model = context.service.pools, served.reference if served else None
    body = await read_body(context)
    response = await pools.run(
        context, lambda limits: _read(context, served, job, body, limits), len(body)
    )
    pools.hold(context, len(response.body))
    return response


def read_table(context: RequestContext, body: bytes, limits: Limits) -> Table:
    declared = declared_format(context.headers.get(b"content-type", b""), body)
    return read_bytes(body, declared, limits)


def _read(
    context: RequestContext,
    served: ServedModel | None,
    read: Reader[Result],
    body: bytes,
    limits: Limits,
) -> Result:
    spell_options(as_query)
    try:
        return read(decompress(context, body, limits.max_bytes), limits)
    except MissingFeaturesError as error:
        if not served:
            raise
        others = (each.model.manifest for each in context.service.catalog.listing.current.values())
        raise with_alternatives(error, served.model.manifest, others) from None
