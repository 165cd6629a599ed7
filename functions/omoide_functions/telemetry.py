"""Logs and metrics, by Powertools. They hold routes, codes, counts and times: never words, keys or names."""

import gc
import logging
import sys
from collections.abc import Callable
from functools import cache
from typing import Any

from aws_lambda_powertools.logging import Logger

from omoide.memory.services import Services
from omoide.wiring import aws_services


class _ToStandardError(logging.Handler):
    """At a terminal, standard output is for answers."""

    def emit(self, record: logging.LogRecord) -> None:
        sys.stderr.write(self.format(record) + "\n")


logger = Logger(logger_handler=_ToStandardError())


def observed(invocation: Callable[[Any, Any], Any], event: Any, context: Any) -> Any:
    """Run an invocation with Lambda's context in each line of the log."""
    # An event holds words and keys, so POWERTOOLS_LOGGER_LOG_EVENT must not be able to log it.
    return logger.inject_lambda_context(invocation, log_event=False)(event, context)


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
    from aws_lambda_powertools.metrics import MetricUnit, single_metric  # here, as few stacks have them on

    unit = MetricUnit.Milliseconds if metric.endswith("Milliseconds") else MetricUnit.Count
    with single_metric(name=metric, unit=unit, value=value):
        pass  # leaving the block prints it, in the namespace and service that the template sets
