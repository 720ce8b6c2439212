"""GET /metrics: one set of figures, as JSON or for Prometheus."""

from collections.abc import Iterator
from typing import Annotated, Literal

from fastapi import Query, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from pydantic import BaseModel, Field

from snowdepth.answers import STATUS_NAMES
from snowdepth.scores import Scores
from snowdepth_service.http.context import CurrentContext
from snowdepth_service.http.negotiation import qualities
from snowdepth_service.http.routing import guarded_router
from snowdepth_service.models.store_follower import StoreHealth
from snowdepth_service.monitoring.drift import Drift
from snowdepth_service.monitoring.request_counts import RouteTraffic
from snowdepth_service.monitoring.row_counts import rows_by_model
from snowdepth_service.service import Service

router = guarded_router("metrics")


class ModelMetrics(Scores):
    """The validation scores of the version being served, and what has been asked of it."""

    version: int
    answered: dict[str, int] = Field(description="Rows by status since the start, in all versions")
    drift: Drift


class Metrics(BaseModel):
    models: dict[str, ModelMetrics]
    routes: dict[str, RouteTraffic]
    damaged_versions: int
    store: StoreHealth | None = Field(description="Null unless the models are in a bucket")

    def collect(self) -> Iterator[Metric]:
        yield from self._traffic()
        yield from self._models()
        yield from self._drift()
        if store := self.store:
            yield GaugeMetricFamily("snowdepth_store_up", "1 if the bucket is followed", store.up)
            if (age := store.sync_age_seconds) is not None:
                yield GaugeMetricFamily("snowdepth_store_sync_age_seconds", "Since it was", age)

    def _traffic(self) -> Iterator[Metric]:
        requests = CounterMetricFamily("snowdepth_requests", "Requests", labels=["route", "status"])
        seconds = HistogramMetricFamily("snowdepth_request_seconds", "Latency", labels=["route"])
        for route, traffic in self.routes.items():
            for status, count in traffic.requests.items():
                requests.add_metric([route, status], count)
            seconds.add_metric([route], list(traffic.latency.items()), traffic.seconds)
        yield from (requests, seconds)

    def _models(self) -> Iterator[Metric]:
        rows = CounterMetricFamily("snowdepth_rows", "Rows answered", labels=["model", "status"])
        version = _gauge("model_version", "The version being served")
        score = _gauge("model_score", "Validation scores: m, but MAPE in % and R2 bare", "score")
        for name, model in self.models.items():
            version.add_metric([name], model.version)
            for status, count in model.answered.items():
                rows.add_metric([name, status], count)
            for kind in ("rmse", "r2", "mape", "mae", "bias"):
                if (value := getattr(model, kind)) is not None:
                    score.add_metric([name, kind], value)
        yield from (rows, version, score)
        yield GaugeMetricFamily(
            "snowdepth_damaged_versions", "Versions that would not load", self.damaged_versions
        )

    def _drift(self) -> Iterator[Metric]:
        rows = _gauge("drift_rows", "Usable rows in the drift window")
        outside = _gauge("drift_outside_share", "Share of those that were outside")
        psi = _gauge("drift_psi", "Population stability index", "feature")
        for name, model in self.models.items():
            rows.add_metric([name], model.drift.rows)
            # With too few rows there is no figure, so that no alert can fire on chance.
            if model.drift.verdict != "too_few_rows":
                outside.add_metric([name], model.drift.outside_share or 0)
                for feature in model.drift.features:
                    psi.add_metric([name, feature.name], feature.psi or 0)
        yield from (rows, outside, psi)


def _gauge(name: str, help: str, *labels: str) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"snowdepth_{name}", help, labels=["model", *labels])


def _gather(service: Service) -> Metrics:
    listing, answered = service.catalog.listing, rows_by_model(service.shared)
    models = {
        name: ModelMetrics(
            **dict(served.model.manifest.scores),
            version=served.model.version,
            answered=answered.get(name, dict.fromkeys(STATUS_NAMES, 0)),
            drift=service.drift(served),
        )
        for name, served in listing.current.items()
    }
    return Metrics(
        models=models,
        routes=service.requests.by_route(),
        damaged_versions=len(listing.damaged),
        store=service.store.health() if service.store else None,
    )


@router.get(
    "/metrics",
    summary="Traffic, rows, scores and drift, over all workers",
    response_model=Metrics,
    responses={200: {"content": {"text/plain": {"schema": {"type": "string"}}}}},
)
async def show_metrics(
    context: CurrentContext,
    format: Annotated[
        Literal["json", "prometheus"] | None, Query(description="Outranks the Accept header")
    ] = None,
) -> Metrics | Response:
    metrics = _gather(context.service)
    accepts = qualities(context.headers.get(b"accept", b""))
    prefers_json = accepts.get(b"application/json", 0) >= max(accepts.get(b"text/plain", 0), 1e-3)
    if format == "json" or (format is None and prefers_json):
        return metrics
    return Response(generate_latest(metrics), media_type=CONTENT_TYPE_PLAIN_0_0_4)
