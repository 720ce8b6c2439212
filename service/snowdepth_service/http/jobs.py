"""What the routes that take rows have in common: from a body to a model's work on its table."""

from collections.abc import Callable

from snowdepth.arrays import Floats
from snowdepth.errors import MissingFeaturesError
from snowdepth.tables.formats import Limits
from snowdepth.tables.read import read_bytes
from snowdepth.tables.table import Table
from snowdepth_service.http.bodies import expand, is_compressed, read_body
from snowdepth_service.http.calls import Call, Reply
from snowdepth_service.http.errors import WrongModelError
from snowdepth_service.http.negotiation import declared_format, is_json
from snowdepth_service.models.cache import Served
from snowdepth_service.scheduling.thread_pools import SMALL_BYTES

# From the uncompressed body to the reply, and the tally of its rows if they are to be counted.
Job = Callable[[bytes, Limits], tuple[Reply, Floats | None]]


async def run_on_body(call: Call, served: Served, job: Job) -> Reply:
    call.model = served.reference
    workload = call.service.workload
    body = await read_body(call)
    compressed = is_compressed(call, body)
    small = len(body) <= SMALL_BYTES and not compressed and is_json(body)
    if small and call.service.can_run_inline(served):
        reply, tally = job(body, workload.limits)
    else:
        reply, tally = await workload.run(
            call,
            lambda limits: job(expand(body, limits.max_bytes) if compressed else body, limits),
            len(body),
        )
        # The reply stays in memory for as long as the caller takes to read it.
        workload.hold(call, len(reply.body))
    if tally is not None:
        served.tally.add(tally)
    return reply


def read_table(call: Call, body: bytes, limits: Limits) -> Table:
    return read_bytes(body, declared_format(call.headers.get(b"content-type", b""), body), limits)


def with_alternatives(
    error: MissingFeaturesError, call: Call, served: Served, table: Table
) -> MissingFeaturesError:
    """The same error, naming the models that would accept the table."""
    if not set(error.features) <= set(served.model.features):
        return error
    models = call.service.catalog.listing.accepting(table.names)
    return WrongModelError(error, served.model.name, models)
