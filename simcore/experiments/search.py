"""Finds tabs and models by their titles, their questions and the words that textbooks use."""

import re
import unicodedata
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Protocol, TypeVar

_LONGEST = 200  # characters of a query that count


class Listed(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def title(self) -> str: ...
    @property
    def question(self) -> str: ...
    @property
    def chapter(self) -> str: ...
    @property
    def keywords(self) -> str: ...


L = TypeVar("L", bound=Listed)


def _words(text: str) -> list[str]:
    """Without case, accents or punctuation."""
    letters = unicodedata.normalize("NFKD", re.sub("['’]", "", text).casefold())
    return re.findall(r"[^\W_]+", "".join(c for c in letters if not unicodedata.combining(c)))


def _score(wanted: list[str], one: Listed, misspelt: bool) -> int:
    """A whole phrase counts most, and a word that is only begun least. Without every word it is 0."""
    phrases = [_words(text) for text in (one.name, one.title, *one.keywords.split(","))]
    words = {word for phrase in (*phrases, _words(f"{one.question} {one.chapter}")) for word in phrase}
    for place, phrase in enumerate(phrases):
        if "".join(phrase) == "".join(wanted):
            return 5 if place < 2 else 4
    if not all(
        any(own.startswith(word) for own in words) or (misspelt and get_close_matches(word, words, 1, 0.8))
        for word in wanted
    ):
        return 0
    return 1 + words.issuperset(wanted) + any(set(wanted) <= set(phrase) for phrase in phrases)


def search(query: str, listed: Iterable[L]) -> list[L]:
    """The best first. Only if nothing else is found may a word be misspelt."""
    wanted, listed = _words(query[:_LONGEST]), list(listed)
    if not wanted:
        return listed
    for misspelt in (False, True):
        if scores := {one: score for one in listed if (score := _score(wanted, one, misspelt))}:
            return sorted(scores, key=lambda one: -scores[one])
    return []
