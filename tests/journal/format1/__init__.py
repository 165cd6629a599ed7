"""A small installation, and its export, as the last release of format 1 stored them. Never regenerate it."""

import json
from pathlib import Path

import apsw
import botocore.session

from tests.standins.github import StoredGist

STORE = json.loads(Path(__file__).with_name("store.json").read_text("utf-8"))
EXPORT = Path(__file__).with_name("export.jsonl")


def install(app, github):
    """Put it into an app that holds nothing yet, byte for byte, and sign in with its key."""
    services = app.laptop.services
    if services.settings.table:
        _into_dynamodb(services.settings.table)
    else:
        _into_sqlite(app.home / "omoide.db")
    for record in STORE["records"]:
        services.records.update(record["group"], record["name"], record["fields"])
    for name, token in STORE["tokens"].items():
        services.tokens.put(name, token.encode())
    github.gists[STORE["gist"]["id"]] = StoredGist(**json.loads(json.dumps(STORE["gist"])))
    github.skip_ids(100)  # so that no later gist or revision has an id of the fixture's
    app.key = STORE["key"]


def _into_sqlite(path):
    db = apsw.Connection(str(path))
    db.executemany(
        "insert into entries values (:memory, :number, :user, :persona, :due, :body)", STORE["entries"]
    )
    db.close()


def _into_dynamodb(table):
    client = botocore.session.get_session().create_client("dynamodb")
    for row in STORE["entries"]:
        item = {"pk": row["memory"], "sk": f"{row['number']:012}", "body": row["body"]}
        if row["due"]:
            item |= {"due": row["due"], "memory": json.dumps([row["user"], row["persona"]])}
        client.put_item(TableName=table, Item={name: {"S": value} for name, value in item.items()})
