"""omoide's own tools. Each is defined whole in one file, and listed here."""

from omoide.chat.tools.definition import OwnTool
from omoide.chat.tools.hide import Hide
from omoide.chat.tools.look_up import LookUp
from omoide.chat.tools.read import Read
from omoide.chat.tools.recall import Recall
from omoide.chat.tools.remember import Remember
from omoide.chat.tools.undo import Undo

# By name, in the order that their changes are stored: an undo is of the past, and a hide has the last word.
TOOLS: dict[str, type[OwnTool]] = {
    tool.schema.name: tool for tool in (Recall, Read, Undo, Remember, Hide, LookUp)
}
