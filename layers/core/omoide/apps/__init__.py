"""Sitting between a chat app and its model: the app keeps its conversation, and omoide adds the memory."""
