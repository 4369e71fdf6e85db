"""Numbers and lists in sentences."""

from collections.abc import Iterable


def count(number: float, noun: str, plural: str = "") -> str:
    """A number with its noun.

    >>> count(1, "dyad"), count(3205, "utterance"), count(2, "stretch", "stretches")
    ('1 dyad', '3,205 utterances', '2 stretches')
    """
    return f"{int(number):,} {noun if number == 1 else plural or noun + 's'}"


def listed(items: Iterable[str], most: int = 6) -> str:
    """Items in a sentence, cut short after ``most``.

    >>> listed("ab"), listed("abcd", most=2)
    ('a and b', 'a, b and 2 more')
    """
    shown = list(items)
    if len(shown) > most:
        shown = [*shown[:most], f"{len(shown) - most:,} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))
