"""What a hide or an erase takes, and destroying what was erased."""
