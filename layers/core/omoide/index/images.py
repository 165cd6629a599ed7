"""An old name, until its last users have moved."""

from omoide.index.segments import uncompressed

__all__ = ["uncompressed"]
