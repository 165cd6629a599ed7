"""Being the memory of coding tools: their settings, their hooks, and MCP over standard input."""

TOOL_NAMES = ("claude-code", "codex", "cursor")
