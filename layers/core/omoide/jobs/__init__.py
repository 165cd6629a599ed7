"""The sweep, and work that spans the other folders."""
