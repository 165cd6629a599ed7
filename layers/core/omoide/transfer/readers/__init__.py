"""Reading the files that people bring: other assistants' exports, lists, tables and plain text."""
