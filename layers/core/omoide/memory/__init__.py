"""Opening a memory, reading it, and committing to it."""
