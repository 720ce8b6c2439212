"""Requests by route and status, and how long they took."""

from bisect import bisect_left
from typing import Any

import numpy as np
from pydantic import BaseModel, Field

from snowdepth_service.monitoring.shared_counts import SharedCounts

BUCKETS = (1e-4, 2.5e-4, 5e-4, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0, 2.5, 10.0)
# A route's sheet: the buckets and one for the rest, total seconds, then counts at their status.
_SECONDS = len(BUCKETS) + 1
_FIRST_STATUS, _SIZE = 100, 600


class RouteTraffic(BaseModel):
    requests: dict[str, int] = Field(description="By HTTP status")
    seconds: float = Field(description="Total time taken")
    latency: dict[str, int] = Field(description="Requests that took at most so many seconds")


class RequestCounts:
    def __init__(self, shared: SharedCounts) -> None:
        self._shared = shared
        self._sheets: dict[str, Any] = {}

    def record(self, route: str, status: int, seconds: float) -> None:
        if (sheet := self._sheets.get(route)) is None:
            # A memoryview's items are quicker to reach than an array's.
            self._sheets[route] = self._shared.sheet(f"traffic {route}", _SIZE).data
            sheet = self._sheets[route]
        sheet[bisect_left(BUCKETS, seconds)] += 1
        sheet[_SECONDS] += seconds
        sheet[status] += 1

    def by_route(self) -> dict[str, RouteTraffic]:
        bounds = [*map(str, BUCKETS), "+Inf"]
        return {
            route: RouteTraffic(
                requests={
                    str(status): int(sheet[status])
                    for status in np.flatnonzero(sheet[_FIRST_STATUS:]) + _FIRST_STATUS
                },
                seconds=sheet[_SECONDS],
                latency=dict(zip(bounds, map(int, sheet[:_SECONDS].cumsum()), strict=True)),
            )
            for route, sheet in self._shared.totals("traffic ", _SIZE).items()
        }
