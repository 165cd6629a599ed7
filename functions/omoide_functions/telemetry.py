"""Logs and metrics. They hold routes, codes, counts and durations: never words, keys or user names."""

import gc
import json
import sys
from functools import cache
from typing import Any, Literal

from omoide.memory.services import Services
from omoide.wiring import aws_services


def log(level: Literal["info", "warning", "error"], **fields: Any) -> None:
    """Write one line of JSON. Importing Powertools' logger for this would slow every cold start."""
    sys.stderr.write(json.dumps({"level": level.upper(), "message": fields}) + "\n")


@cache
def deployed_services() -> Services:
    # What a cold start loads stays for good. Freezing it keeps the collector from sifting it.
    gc.freeze()
    services = aws_services()
    gc.freeze()
    services.warn = lambda error: log("warning", error=error.code, detail=str(error))
    if services.settings.metrics:
        services.observe = _observe
    return services


def _observe(metric: str, value: float) -> None:
    from aws_lambda_powertools.metrics import MetricUnit, single_metric

    unit = MetricUnit.Milliseconds if metric.endswith("Milliseconds") else MetricUnit.Count
    with single_metric(name=metric, unit=unit, value=value):
        pass  # leaving the block prints it, in the namespace and service that the template sets
