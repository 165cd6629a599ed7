"""What is coming: the dates of facts, and reminders."""
