"""Installing what an earlier release stored, and checking that none of it is lost."""

import base64
import json

import apsw
import botocore.session

from tests.standins.github import StoredGist


def install(store, app, github):
    """Put it into an app that holds nothing yet, byte for byte, and sign in with its key."""
    services = app.laptop.services
    if services.settings.table:
        _into_dynamodb(store["entries"], services.settings.table)
    else:
        _into_sqlite(store["entries"], app.home / "omoide.db")
    for record in store["records"]:
        services.records.update(record["group"], record["name"], record["fields"])
    for name, token in store["tokens"].items():
        services.tokens.put(name, token.encode())
    for name, data in store.get("snapshots", {}).items():
        services.snapshots.put(name, base64.b64decode(data))
    github.gists[store["gist"]["id"]] = StoredGist(**json.loads(json.dumps(store["gist"])))
    github.skip_ids(100)  # so that no later gist or revision has an id of the fixture's
    app.key = store["key"]


def _into_sqlite(entries, path):
    db = apsw.Connection(str(path))
    db.executemany("insert into entries values (:memory, :number, :user, :persona, :due, :body)", entries)
    db.close()


def _into_dynamodb(entries, table):
    client = botocore.session.get_session().create_client("dynamodb")
    for row in entries:
        item = {"pk": row["memory"], "sk": f"{row['number']:012}", "body": row["body"]}
        if row["due"]:
            item |= {"due": row["due"], "memory": json.dumps([row["user"], row["persona"]])}
        client.put_item(TableName=table, Item={name: {"S": value} for name, value in item.items()})


def assert_holds_all_of(export, client):
    """Every record of that export is in today's, in the same order and with each of its fields."""
    _, *pages = map(json.loads, export.read_text("utf-8").splitlines())
    for persona in ("default", "tutor"):
        then, now = [page for page in pages if page["persona"] == persona], _exported(client, persona)
        assert now[-1]["summary"] == then[-1]["summary"]
        assert _records(then, "messages") and _records(then, "facts")
        for kind in then[0].keys() & {"hides", "messages", "titles", "facts", "lines"}:
            before, after = _records(then, kind), _records(now, kind)
            assert [id for id in after if id in before] == list(before)
            assert kind == "hides" or len(after) == len(before)  # earlier formats recorded fewer acts
            assert _without_new_fields(after, before) == before


def _without_new_fields(now, then):
    if isinstance(then, dict):
        return {name: _without_new_fields(now[name], then[name]) for name in then}
    if isinstance(then, list):
        return [_without_new_fields(*pair) for pair in zip(now, then, strict=True)]
    return now


def _records(pages, kind):
    return {record["id"]: record for page in pages for record in page[kind]}


def _exported(client, persona):
    pages = [client.get("/export", persona=persona)]
    while pages[-1]["next"]:
        pages.append(client.get("/export", persona=persona, after=pages[-1]["next"]))
    return pages
