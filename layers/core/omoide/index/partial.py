"""What a partial index, which has only a journal's latest entries, may take from them.

Whatever hides or erases a thing comes after it, so a partial index knows the fate of all that began within
it. A fact or a line that is only changed there may have been hidden earlier, and is left out.
"""

from dataclasses import replace

from omoide.index.parts import Parts
from omoide.journal import operations as op
from omoide.journal.facts import Fact
from omoide.journal.summary import Line


def safe_part_of(operation: op.Operation, index: Parts) -> op.Operation:
    def began_here(note: Fact | Line) -> bool:
        sources = set(note.sources)
        return bool(sources) and len(index.messages.heads(sources)) == len(sources)

    match operation:
        case op.PutFacts(facts):
            known = {fact.id for fact in index.facts.as_stored(fact.id for fact in facts)}
            return replace(operation, facts=tuple(f for f in facts if f.id in known or began_here(f)))
        case op.RewriteSummary():  # its lines are all new
            return operation
        case op.EditSummary(lines):
            known = {line.id for line in index.lines.many(line.id for line in lines)}
            return replace(operation, lines=tuple(n for n in lines if n.id in known or began_here(n)))
        case _:
            return operation
