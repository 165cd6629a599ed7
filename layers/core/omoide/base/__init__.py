"""What every part needs: errors, sizes of text, request fields, settings, and the shape of a model call."""
