"""The messages' embeddings, all of one model."""

from collections.abc import Mapping, Sequence

from omoide.index import vectors
from omoide.index.hides import USABLE
from omoide.index.tables import IN, Tables, json_list
from omoide.index.vectors import Meaning

SCHEMA = "create table vectors(seq integer primary key, model text, code blob);"
_SAMPLE = 64


class Embeddings(Tables):
    def nearest(self, meaning: Meaning) -> dict[str, float]:
        """Return the closeness of the nearest messages, from 1 down to 0, by id. Some may be hidden."""
        comparable, values = "where model = ? and length(code) = ?", (meaning.model, len(meaning.code))
        # Ids are hashes, so the first of them are a fair sample.
        sql = f"select code from messages cross join vectors using (seq) {comparable} order by id limit ?"
        if not self._value(f"select 1 from vectors {comparable} limit 1", *values):
            return {}
        rows = self._db.execute(f"select seq, code from vectors {comparable}", values)
        closeness = vectors.nearest(meaning.code, self._column(sql, *values, _SAMPLE), rows)
        ids = self._rows(f"select id, seq from messages where seq {IN}", json_list(closeness))
        return {id: closeness[seq] for id, seq in ids}

    def missing(self, model: str, before: str, limit: int) -> list[str]:
        """Return the ids of the usable messages that this model has not embedded, the last stored first.

        They start from the one stored before the message `before`, if there is such a message.
        """
        return self._column(
            f"""select id from messages
                where seq < coalesce((select seq from messages where id = ?), 1 << 62) and {USABLE}
                and not exists (select 1 from vectors where seq = messages.seq and model = ?)
                order by seq desc limit ?""",
            *(before, model, limit),
        )

    def add(self, model: str, packed: Mapping[str, str]) -> None:
        """Store vectors by message id. Two models' cannot be compared, so a new model's displace the rest."""
        if self._value("select model from vectors limit 1") not in (None, model):
            self._rows("delete from vectors")
        rows = [(model, vectors.unpack(vector), id) for id, vector in packed.items()]
        self._db.executemany("replace into vectors select seq, ?, ? from messages where id = ?", rows)

    def erase(self, ids: Sequence[str]) -> None:
        """Remove the vectors of the messages among these ids, which must still be stored."""
        self._rows(
            f"delete from vectors where seq in (select seq from messages where id {IN})", json_list(ids)
        )
