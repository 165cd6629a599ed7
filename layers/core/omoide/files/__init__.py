"""Pictures and documents. A file is a message, and so is each part of its text; only its bytes lie apart."""
