"""The person's Gist: its files, merging their edits, and the link to it."""
