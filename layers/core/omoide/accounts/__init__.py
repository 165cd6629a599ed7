"""Users, their keys, their personas and their usage."""
