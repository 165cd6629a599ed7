"""Calling AWS, and the small adapters: snapshots in S3, secrets in SSM, events on a bus, and a timer."""

import json
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any, Literal, TypeVar

import botocore.session
from aws_lambda_powertools.utilities.parameters.base import BaseProvider
from aws_lambda_powertools.utilities.parameters.exceptions import GetParameterError
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from omoide.base.errors import StoreUnavailableError
from omoide.journal.entries import Memory
from omoide.ports import EventName

# The default of 60 s a try is twice what the gateway waits.
_CONFIG = Config(connect_timeout=2, read_timeout=4, retries={"mode": "standard", "total_max_attempts": 3})
_CONNECTIONS = 10  # which botocore keeps for each client
# All that we call. The layer keeps no other operation of these services, so mypy refuses any other.
Operation = Literal[
    "get_item", "put_item", "update_item", "delete_item", "query", "batch_get_item",
    "get_object", "put_object", "delete_object", "list_objects_v2",
    "get_parameter", "put_parameter", "delete_parameter",
    "put_events", "create_schedule",
]  # fmt: skip
_Given = TypeVar("_Given")
_Got = TypeVar("_Got")
_EVENTS_PER_CALL = 10  # the most that PutEvents takes


class RefusedError(StoreUnavailableError):
    def __init__(self, message: str, reason: str) -> None:
        super().__init__(message)
        self.reason = reason


class Aws:
    """The AWS clients. Clients are made on first use: each costs a cold start tens of milliseconds."""

    def __init__(self) -> None:
        self._session = botocore.session.get_session()
        self._clients: dict[str, Any] = {}
        self._lock = threading.Lock()

    def call(self, service: str, operation: Operation, **arguments: Any) -> dict[str, Any]:
        with _translated(service, operation):
            return dict(getattr(self._client(service), operation)(**arguments))

    def prepare(self, *services: str) -> None:
        """Make these clients before they are needed."""
        for service in services:
            with _translated(service, "a client"):
                self._client(service)

    def _client(self, service: str) -> Any:
        if service not in self._clients:  # so that making one holds up no call to another
            with self._lock:
                if service not in self._clients:
                    self._clients[service] = self._session.create_client(service, config=_CONFIG)
        return self._clients[service]


@contextmanager
def _translated(service: str, operation: str) -> Iterator[None]:
    try:
        yield
    except ClientError as error:  # its message can quote the item
        reason = error.response["Error"]["Code"]
        raise RefusedError(f"{service} refused {operation}: {reason}.", reason) from None
    except BotoCoreError as error:
        raise StoreUnavailableError(f"Cannot reach {service}: {type(error).__name__}.") from None


@contextmanager
def unless(reason: str) -> Iterator[None]:
    """Skip the rest of the block if AWS refuses for this reason."""
    try:
        yield
    except RefusedError as error:
        if error.reason != reason:
            raise


def in_parallel(call: Callable[[_Given], _Got], arguments: Sequence[_Given]) -> Iterator[_Got]:
    """Yield the result for each argument, in order."""
    if len(arguments) < 2:
        yield from map(call, arguments)
        return
    with ThreadPoolExecutor(_CONNECTIONS) as pool:
        yield from pool.map(call, arguments)


class S3Blobs:
    def __init__(self, aws: Aws, bucket: str) -> None:
        self._aws, self._bucket = aws, bucket

    def get(self, name: str) -> bytes | None:
        return next(self.get_all([name]))

    def get_all(self, names: Sequence[str]) -> Iterator[bytes | None]:
        """Yield each one's bytes.

        The requests go out together. Their bodies are read in turn, so only one is in memory at a time.
        """
        for body in list(in_parallel(self._open, names)):
            with _translated("s3", "get_object"):
                yield body.read() if body else None

    def _open(self, name: str) -> Any:
        with unless("NoSuchKey"):  # without s3:ListBucket, this would be AccessDenied
            return self._aws.call("s3", "get_object", Bucket=self._bucket, Key=name)["Body"]
        return None

    def names(self, prefix: str) -> list[str]:
        found: list[str] = []
        following: dict[str, str] = {}
        while True:
            page = self._aws.call("s3", "list_objects_v2", Bucket=self._bucket, Prefix=prefix, **following)
            found += [each["Key"] for each in page.get("Contents", [])]
            if not page["IsTruncated"]:
                return found
            following = {"ContinuationToken": page["NextContinuationToken"]}

    def put(self, name: str, value: bytes) -> None:
        self._aws.call("s3", "put_object", Bucket=self._bucket, Key=name, Body=value)

    def delete(self, name: str) -> None:
        self._aws.call("s3", "delete_object", Bucket=self._bucket, Key=name)


class SsmBlobs:
    def __init__(self, aws: Aws, path: str) -> None:
        self._aws, self._path = aws, path

    def get(self, name: str) -> bytes | None:
        with unless("ParameterNotFound"):
            found = self._aws.call("ssm", "get_parameter", Name=f"{self._path}/{name}", WithDecryption=True)
            return str(found["Parameter"]["Value"]).encode()
        return None

    def put(self, name: str, value: bytes) -> None:
        parameter = {"Name": f"{self._path}/{name}", "Value": value.decode(), "Type": "SecureString"}
        self._aws.call("ssm", "put_parameter", Overwrite=True, **parameter)

    def delete(self, name: str) -> None:
        with unless("ParameterNotFound"):
            self._aws.call("ssm", "delete_parameter", Name=f"{self._path}/{name}")


class CachedSecrets(BaseProvider):
    """Secrets that are read again only after some seconds. So is a missing one, unlike with SSMProvider."""

    def __init__(self, secrets: SsmBlobs, seconds: int) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._secrets, self._seconds, self._lock = secrets, seconds, threading.Lock()

    def text(self, name: str) -> str:
        with self._lock:  # a request waits for the fetch that was begun for it
            try:
                return str(self.get(name, max_age=self._seconds))
            except GetParameterError as error:
                raise StoreUnavailableError(str(error)) from None

    def _get(self, name: str, **_: Any) -> str:
        return (self._secrets.get(name) or b"").decode()

    def _get_multiple(self, path: str, **_: Any) -> dict[str, str]:
        raise NotImplementedError


class Timer:
    """One-time schedules in EventBridge Scheduler. Each is named by its time, and deletes itself."""

    def __init__(self, aws: Aws, group: str, bus_arn: str, role: str) -> None:
        self._aws, self._group, self._bus_arn, self._role = aws, group, bus_arn, role

    def ring_at(self, time: datetime) -> None:
        if not self._role:  # outside a stack, as in the sandbox, a sweep finds what is due
            return
        time, event = time.astimezone(UTC), {"Source": "omoide", "DetailType": "TimerRang"}
        target = {"Arn": self._bus_arn, "RoleArn": self._role, "Input": "{}", "EventBridgeParameters": event}
        with unless("ConflictException"):  # it is set for that time already
            self._aws.call(
                "scheduler",
                "create_schedule",
                Name=f"{time:%Y%m%dT%H%M%S}",
                GroupName=self._group,
                ScheduleExpression=f"at({time:%Y-%m-%dT%H:%M:%S})",
                FlexibleTimeWindow={"Mode": "OFF"},
                ActionAfterCompletion="DELETE",
                Target=target,
            )


class BusEvents:
    def __init__(self, aws: Aws, bus: str) -> None:
        self._aws, self._bus = aws, bus

    def publish(self, name: EventName, memory: Memory, number: int) -> None:
        self._put(name, [{**asdict(memory), "number": number}])

    def publish_all(self, name: EventName, memories: Sequence[Memory]) -> None:
        failure = None
        for start in range(0, len(memories), _EVENTS_PER_CALL):
            try:
                self._put(name, [asdict(memory) for memory in memories[start : start + _EVENTS_PER_CALL]])
            except StoreUnavailableError as error:
                failure = error
        if failure:
            raise failure

    def _put(self, name: EventName, details: list[dict[str, Any]]) -> None:
        event = {"EventBusName": self._bus, "Source": "omoide", "DetailType": name}
        entries = [event | {"Detail": json.dumps(detail)} for detail in details]
        if self._aws.call("events", "put_events", Entries=entries)["FailedEntryCount"]:
            raise StoreUnavailableError("EventBridge did not take every event.")
