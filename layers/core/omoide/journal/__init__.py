"""What is stored: entries and their operations; messages, facts and summary lines; formats."""
