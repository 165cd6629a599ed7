"""Logs and metrics, by Powertools. They hold routes, codes, counts and times: never words, keys or names."""

import gc
import logging
import sys
from collections.abc import Callable
from functools import cache
from typing import Any

from aws_lambda_powertools import Logger, Metrics
from aws_lambda_powertools.metrics import MetricUnit

from omoide.memory.services import Services
from omoide.wiring import aws_services


class _ToStandardError(logging.Handler):
    """At a terminal, standard output is for answers."""

    def emit(self, record: logging.LogRecord) -> None:
        sys.stderr.write(self.format(record) + "\n")


logger = Logger(logger_handler=_ToStandardError())
_metrics = Metrics()


def observed(invocation: Callable[[Any, Any], Any], event: Any, context: Any) -> Any:
    """Run an invocation with Lambda's context in each line of the log, and then write its metrics."""
    try:
        # An event holds words and keys, so POWERTOOLS_LOGGER_LOG_EVENT must not be able to log it.
        return logger.inject_lambda_context(invocation, log_event=False)(event, context)
    finally:
        if _metrics.metric_set:
            _metrics.flush_metrics()


@cache
def deployed_services() -> Services:
    # What a cold start loads stays for good. Freezing it keeps the collector from sifting it.
    try:
        services = aws_services()
    finally:
        gc.freeze()
        gc.enable()
    services.warn = lambda error: logger.warning(str(error), error=error.code)
    if services.settings.metrics:
        services.observe = _observe
    return services


def _observe(metric: str, value: float) -> None:
    unit = MetricUnit.Milliseconds if metric.endswith("Milliseconds") else MetricUnit.Count
    _metrics.add_metric(metric, unit, value)
