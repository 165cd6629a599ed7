"""Conversations, the tool loop, and asking."""
