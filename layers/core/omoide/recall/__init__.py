"""Ranking, and what memory goes into a prompt."""
