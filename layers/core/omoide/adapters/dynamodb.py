"""The journal, records and leases in one DynamoDB table, with keys `pk` and `sk` and a sparse index `due`."""

import json
import secrets
import time
from collections.abc import Collection, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from omoide.adapters.aws import Aws, Operation, in_parallel, unless
from omoide.base.errors import NumberTakenError, StoreUnavailableError
from omoide.journal.entries import Entry, Memory, Step, messages_among
from omoide.journal.messages import Message
from omoide.ports import Record

_CONDITION_FAILED = "ConditionalCheckFailedException"
_KEYS_PER_BATCH = 100  # the most that BatchGetItem takes
_BATCHES_AT_ONCE = 3
_PAUSES = (0, 0.02, 0.05, 0.1, 0.2, 0.4, 0.8, 1.6)
Item = dict[str, dict[str, str]]


def _strings(**values: str) -> Item:
    return {name: {"S": value} for name, value in values.items()}


def _values(**values: str) -> dict[str, Item]:
    return {"ExpressionAttributeValues": {f":{name}": value for name, value in _strings(**values).items()}}


class Table:
    def __init__(self, aws: Aws, name: str) -> None:
        self._aws, self._name = aws, name

    def call(self, operation: Operation, **arguments: Any) -> dict[str, Any]:
        return self._aws.call("dynamodb", operation, TableName=self._name, **arguments)

    def get(self, key: Item) -> Item:
        return dict(self.call("get_item", Key=key, ConsistentRead=True).get("Item", {}))

    def get_all(self, keys: Sequence[Item], *, consistent: bool = True) -> Iterator[Item]:
        """Yield the items, in no order. A few batches are asked for at once, and no more are in memory."""
        batches = [keys[start : start + _KEYS_PER_BATCH] for start in range(0, len(keys), _KEYS_PER_BATCH)]
        get_batch = partial(self._get_batch, consistent)
        for start in range(0, len(batches), _BATCHES_AT_ONCE):
            for items in in_parallel(get_batch, batches[start : start + _BATCHES_AT_ONCE]):
                yield from items

    def _get_batch(self, consistent: bool, keys: Sequence[Item]) -> list[Item]:
        items: list[Item] = []
        wanted = {self._name: {"Keys": keys, "ConsistentRead": consistent}}
        for pause in _PAUSES:  # a reply holds 16 MB at most, and less when the table is busy
            time.sleep(pause)
            reply = self._aws.call("dynamodb", "batch_get_item", RequestItems=wanted)
            items += reply["Responses"].get(self._name, [])
            if not (wanted := reply.get("UnprocessedKeys", {})):
                return items
        raise StoreUnavailableError("DynamoDB is too busy. Try again.")

    def query(self, condition: str, **arguments: Any) -> Iterator[Item]:
        while True:
            page = self.call("query", KeyConditionExpression=condition, **arguments)
            yield from page["Items"]
            if "LastEvaluatedKey" not in page:
                return
            arguments["ExclusiveStartKey"] = page["LastEvaluatedKey"]


class DynamoJournal:
    def __init__(self, table: Table) -> None:
        self._table = table

    def read(self, memory: Memory, after: int) -> Iterator[Entry]:
        values = _values(pk=memory.key, after=f"{after:012}")
        for item in self._table.query("pk = :pk AND sk > :after", ConsistentRead=True, **values):
            yield Entry.loads(item["body"]["S"])

    def read_backwards(self, memory: Memory) -> Iterator[Entry]:
        backwards = {"ConsistentRead": True, "ScanIndexForward": False}
        for item in self._table.query("pk = :pk", **backwards, **_values(pk=memory.key)):
            yield Entry.loads(item["body"]["S"])

    def get(self, memory: Memory, number: int) -> Entry:
        return Entry.loads(self._table.get(self._key(memory, number))["body"]["S"])

    def get_all(self, memory: Memory, numbers: Collection[int]) -> Iterator[Entry]:
        return map(Entry.loads, self._bodies(memory, numbers))

    def messages(self, memory: Memory, numbers: Collection[int], ids: Container[str]) -> Iterator[Message]:
        """Read at half the price, from any replica: a stored message never changes, except to be erased."""
        missing = set(numbers)
        for item in self._table.get_all([self._key(memory, n) for n in numbers], consistent=False):
            missing.remove(int(item["sk"]["S"]))
            yield from messages_among(item["body"]["S"], ids)
        for body in self._bodies(memory, missing):  # too new for that replica
            yield from messages_among(body, ids)

    def _bodies(self, memory: Memory, numbers: Collection[int]) -> Iterator[str]:
        return (item["body"]["S"] for item in self._table.get_all([self._key(memory, n) for n in numbers]))

    def append(self, memory: Memory, entry: Entry) -> None:
        item = _strings(body=entry.dumps())
        if step := entry.first_step:
            item |= _strings(due=step, memory=self._name(memory))
        with unless(_CONDITION_FAILED):
            item |= self._key(memory, entry.number)
            self._table.call("put_item", Item=item, ConditionExpression="attribute_not_exists(pk)")
            return
        raise NumberTakenError

    def blank(self, memory: Memory, entries: Iterable[Entry]) -> None:
        for entry in entries:
            self._change(memory, entry.number, "SET body = :body", **_values(body=entry.dumps()))

    def due(self, step: Step, memory: Memory | None = None) -> Iterator[tuple[Memory, int]]:
        condition = "due = :due AND pk = :pk" if memory else "due = :due"
        values = _values(due=step, pk=memory.key) if memory else _values(due=step)
        items = self._table.query(condition, IndexName="due", **values)
        for item in sorted(items, key=lambda item: (item["pk"]["S"], item["sk"]["S"])):
            yield Memory(*json.loads(item["memory"]["S"])), int(item["sk"]["S"])

    def set_due(self, memory: Memory, number: int, step: Step | None) -> None:
        if step:
            values = _values(due=step, memory=self._name(memory))
            self._change(memory, number, "SET due = :due, memory = :memory", **values)
        else:
            self._change(memory, number, "REMOVE due, memory")

    def _name(self, memory: Memory) -> str:
        return json.dumps([memory.user, memory.persona])

    def _change(self, memory: Memory, number: int, expression: str, **values: Any) -> None:
        self._table.call("update_item", Key=self._key(memory, number), UpdateExpression=expression, **values)

    def _key(self, memory: Memory, number: int) -> Item:
        return _strings(pk=memory.key, sk=f"{number:012}")


class DynamoRecords:
    """A field is an attribute named with a leading dot: a number, so that it can be added to, or JSON."""

    def __init__(self, table: Table) -> None:
        self._table = table

    def get(self, group: str, name: str) -> Record:
        return self._record(self._table.get(self._key(group, name)))

    def find(self, group: str, prefix: str = "") -> Iterator[tuple[str, Record]]:
        values = _values(pk=f"record {group}", prefix=f".{prefix}")
        for item in self._table.query("pk = :pk AND begins_with(sk, :prefix)", ConsistentRead=True, **values):
            yield item["sk"]["S"][1:], self._record(item)

    def update(
        self,
        group: str,
        name: str,
        put: Mapping[str, Any] | None = None,
        *,
        add: Mapping[str, int] | None = None,
        remove: Collection[str] = (),
        require: str = "",
        expect: Mapping[str, Any] | None = None,
    ) -> Record:
        put, add, expect = put or {}, add or {}, expect or {}
        slots = {field: n for n, field in enumerate({*put, *add, *remove, *expect, require} - {""})}
        values = {f":{slots[field]}": value for field, value in {**put, **add}.items()}
        conditions = [f"attribute_exists(#{slots[require]})"] if require else []
        for field, value in expect.items():
            if value is None:
                conditions.append(f"attribute_not_exists(#{slots[field]})")
            else:
                conditions.append(f"#{slots[field]} = :was{slots[field]}")
                values[f":was{slots[field]}"] = value
        clauses = {
            "SET": [f"#{slots[field]} = :{slots[field]}" for field in put],
            "ADD": [f"#{slots[field]} :{slots[field]}" for field in add],
            "REMOVE": [f"#{slots[field]}" for field in remove],
        }
        arguments = {
            "UpdateExpression": " ".join(
                f"{verb} {', '.join(parts)}" for verb, parts in clauses.items() if parts
            ),
            "ConditionExpression": " AND ".join(conditions),
            "ExpressionAttributeNames": {f"#{n}": f".{field}" for field, n in slots.items()},
            "ExpressionAttributeValues": {
                slot: {"N" if type(value) is int else "S": json.dumps(value, ensure_ascii=False)}
                for slot, value in values.items()
            },
        }
        with unless(_CONDITION_FAILED):
            given = {argument: value for argument, value in arguments.items() if value}
            reply = self._table.call(
                "update_item", Key=self._key(group, name), ReturnValues="ALL_NEW", **given
            )
            return self._record(reply.get("Attributes", {}))
        return {}

    def delete(self, group: str, name: str) -> None:
        self._table.call("delete_item", Key=self._key(group, name))

    def _key(self, group: str, name: str) -> Item:
        return _strings(pk=f"record {group}", sk=f".{name}")

    def _record(self, item: Item) -> Record:
        return {name[1:]: json.loads(*value.values()) for name, value in item.items() if name.startswith(".")}


class DynamoLeases:
    def __init__(self, table: Table) -> None:
        self._table = table

    @contextmanager
    def hold(self, name: str, seconds: float) -> Iterator[bool]:
        key, holder, is_ours = _strings(pk=f"lease {name}", sk="lease"), secrets.token_hex(8), False
        now = time.time()
        with unless(_CONDITION_FAILED):
            self._table.call(
                "put_item",
                Item=key | _strings(holder=holder, ends=f"{now + seconds:015.3f}"),
                # The holder is named for the SDK's retry of a put that had succeeded.
                ConditionExpression="attribute_not_exists(pk) OR ends < :now OR holder = :holder",
                **_values(now=f"{now:015.3f}", holder=holder),
            )
            is_ours = True
        try:
            yield is_ours
        finally:
            if is_ours:
                with suppress(StoreUnavailableError):  # it lapses by itself
                    mine = _values(holder=holder)
                    self._table.call("delete_item", Key=key, ConditionExpression="holder = :holder", **mine)
