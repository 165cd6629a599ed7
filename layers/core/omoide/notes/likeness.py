"""How much two notes have in common, going by their words."""

from functools import cache

from omoide.language.terms import content_words


@cache
def _speakers() -> set[str]:
    return content_words("user assistant person ユーザー アシスタント")


def subject_words(text: str) -> set[str]:
    """Return the words that tell one note from another. Nearly every note names who said it."""
    return content_words(text) - _speakers()


def are_alike(words: set[str], others: set[str]) -> bool:
    """Say whether two notes may say the same: most words of the shorter one are in the other."""
    return 3 * len(words & others) >= 2 * max(1, min(len(words), len(others)))


def retells(words: set[str], told: set[str]) -> bool:
    """Say whether a text with these words holds all the words of a note."""
    return bool(told) and told <= words
