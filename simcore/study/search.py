"""Finds tabs by their titles, their questions and the words that textbooks use."""

import re
import unicodedata
from collections.abc import Iterable
from difflib import get_close_matches

from simcore.study.experiment import Experiment

_LONGEST = 200  # characters of a query that count


def _words(text: str) -> list[str]:
    """Without case, accents or punctuation."""
    letters = unicodedata.normalize("NFKD", re.sub("['’]", "", text).casefold())
    return re.findall(r"[^\W_]+", "".join(c for c in letters if not unicodedata.combining(c)))


def _score(wanted: list[str], experiment: Experiment, misspelt: bool) -> int:
    """A whole phrase counts most, and a word that is only begun least. Without every word it is 0."""
    phrases = [_words(text) for text in (experiment.name, experiment.title, *experiment.keywords.split(","))]
    words = {word for phrase in (*phrases, _words(f"{experiment.question} {experiment.chapter}")) for word in phrase}
    for place, phrase in enumerate(phrases):
        if "".join(phrase) == "".join(wanted):
            return 5 if place < 2 else 4
    if not all(
        any(own.startswith(word) for own in words) or (misspelt and get_close_matches(word, words, 1, 0.8))
        for word in wanted
    ):
        return 0
    return 1 + words.issuperset(wanted) + any(set(wanted) <= set(phrase) for phrase in phrases)


def search(query: str, experiments: Iterable[Experiment]) -> list[Experiment]:
    """The best first. Only if nothing else is found may a word be misspelt."""
    wanted, experiments = _words(query[:_LONGEST]), list(experiments)
    if not wanted:
        return experiments
    for misspelt in (False, True):
        if scores := {one: score for one in experiments if (score := _score(wanted, one, misspelt))}:
            return sorted(scores, key=lambda one: -scores[one])
    return []
