"""The terminal client, the local server and the Siri shortcut."""

DEFAULT_PORT = 8765
