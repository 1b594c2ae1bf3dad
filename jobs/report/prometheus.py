"""Export status and health in the Prometheus text exposition format."""

from collections.abc import Mapping
from typing import get_args

from prometheus_client import CollectorRegistry, Gauge, generate_latest

from warehouse.operations.health import Health, ProblemKind
from warehouse.operations.status import Fact


def as_prometheus(facts: list[Fact], health: Health) -> str:
    registry = CollectorRegistry()

    def gauge(name: str, meaning: str, value: float) -> None:
        Gauge(f"segue_{name}", meaning, registry=registry).set(value)

    def gauges(name: str, meaning: str, label: str, values: Mapping[str, float]) -> None:
        family = Gauge(f"segue_{name}", meaning, [label], registry=registry)
        for key, value in values.items():
            family.labels(key).set(value)

    def times(*kinds: str) -> dict[str, float]:
        """Return the timestamps of these kinds of fact by name. The first with a name wins."""
        return {str(f.name): f.time.timestamp() for f in reversed(facts) if f.what in kinds}

    found = {problem.kind for problem in health.problems}
    gauge("healthy", "1 if `segue status --check` finds no problem, else 0.", not found)
    gauges(
        "problem",
        "1 if `segue status --check` finds a problem of this kind, else 0.",
        "kind",
        {kind: kind in found for kind in get_args(ProblemKind)},
    )
    gauges(
        "served_timestamp_seconds",
        "When the night ended whose lists applications are served.",
        "model",
        times("served"),
    )
    gauges(
        "published_timestamp_seconds",
        "When the night ended that made each model's current lists.",
        "model",
        times("served", "published"),
    )
    gauges(
        "next_slot_timestamp_seconds",
        "When each schedule is next due.",
        "schedule",
        times("next slot"),
    )
    gauge("active_runs", "How many runs are under way.", sum(f.what == "running" for f in facts))
    if night := health.last_night:
        started = night.started_at
        gauge("last_night_timestamp_seconds", "When the last night started.", started.timestamp())
        if night.finished_at:
            seconds = (night.finished_at - started).total_seconds()
            gauge("last_night_duration_seconds", "How long the last night took.", seconds)
    return generate_latest(registry).decode()
