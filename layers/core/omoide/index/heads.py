"""An old name, until its last users have moved."""

from omoide.index.headers import Header

Head = Header
