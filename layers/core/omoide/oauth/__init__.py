"""OAuth, by which an app such as ChatGPT or Claude gets into one persona over MCP."""
