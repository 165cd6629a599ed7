"""What omoide knows of English and Japanese: terms, word lists, dates and speech."""
