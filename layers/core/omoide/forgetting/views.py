"""An old name, until its last users have moved."""

from omoide.forgetting.previews import list_hides, show_hide

__all__ = ["list_hides", "show_hide"]
