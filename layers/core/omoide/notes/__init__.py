"""The summary and the facts: summarizing, compaction, and edits by hand."""
