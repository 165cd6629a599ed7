"""Reads the settings and picks the adapters. Each import waits until it is needed, for the cold start."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

from omoide.adapters.models import chat_model, embedder
from omoide.base.errors import OmoideError, SettingsError
from omoide.base.settings import Settings
from omoide.memory.services import Host, Services
from omoide.ports import Deadline, Events, GitHub, Model, NoteTaker, Push

_KEY_SECONDS = 300  # how long a changed model key takes to reach a warm function
_AWS = Host(
    serves_https=True,
    has_schedules=True,
    has_cold_starts=True,
    backups=("DynamoDB's point-in-time backups, for up to 35 days",),
)


@cache
def aws_services() -> Services:
    from omoide.adapters import aws, dynamodb

    settings = Settings.parse(os.environ)
    if not all(
        (settings.table, settings.bucket, settings.files_bucket, settings.event_bus, settings.parameters)
    ):
        raise SettingsError(
            "Set OMOIDE_TABLE, OMOIDE_BUCKET, OMOIDE_FILES_BUCKET, OMOIDE_EVENT_BUS and OMOIDE_PARAMETERS."
        )
    cloud = aws.Aws()
    table = dynamodb.Table(cloud, settings.table)
    secrets = aws.CachedSecrets(aws.SsmBlobs(cloud, settings.parameters), _KEY_SECONDS)

    def key() -> str:
        return settings.api_key or secrets.text("model-key")

    model = chat_model(settings, key)

    def prepare() -> None:
        with suppress(OmoideError):  # which the request that needs it will meet again
            cloud.prepare("dynamodb", "s3")
            model.prepare()

    return _services(
        settings,
        key,
        model,
        prepare=prepare,
        journal=dynamodb.DynamoJournal(table),
        records=dynamodb.DynamoRecords(table),
        leases=dynamodb.DynamoLeases(table),
        snapshots=aws.S3Blobs(cloud, settings.bucket),
        files=aws.S3Blobs(cloud, settings.files_bucket),
        tokens=aws.SsmBlobs(cloud, f"{settings.parameters}/github"),
        events=aws.BusEvents(cloud, settings.event_bus),
        ring_at=aws.Timer(cloud, settings.event_bus, settings.event_bus_arn, settings.timer_role).ring_at,
        host=_AWS,
    )


def local_services(settings: Settings, home: Path, events: Events, model: Model | None = None) -> Services:
    from omoide.adapters import folder, sqlite

    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        db = sqlite.Database(home / "omoide.db")
        return _services(
            settings,
            lambda: settings.api_key,
            model,
            journal=sqlite.SqliteJournal(db),
            records=sqlite.SqliteRecords(db),
            leases=sqlite.FileLeases(home / "leases"),
            snapshots=folder.FolderBlobs(home / "snapshots"),
            files=folder.FolderBlobs(home / "files"),
            tokens=folder.FolderBlobs(home / "tokens"),
            events=events,
        )
    except OSError as error:
        raise SettingsError(f"Cannot keep data in {home}: {error.strerror}. Set OMOIDE_HOME.") from None


def _services(
    settings: Settings, key: Callable[[], str], model: Model | None = None, **stores: Any
) -> Services:
    return Services(
        settings,
        model=model or chat_model(settings, key),
        note_taker=model if isinstance(model, NoteTaker) else None,
        embedder=embedder(settings, key),
        github=partial(_github, settings.github_url),
        push=partial(_push, settings),
        **stores,
    )


def _push(settings: Settings) -> Push:
    from omoide.adapters.web_push import WebPush

    return WebPush(settings.public_url, settings.push_origin)


def _github(api_url: str, token: str, deadline: Deadline) -> GitHub:
    from omoide.adapters.github import GitHubGists

    return GitHubGists(api_url, token, deadline)
