"""Find a word that has entered a column of text, such as today's date or a sensor's new name."""

import numpy as np
import pandas as pd

from helpers.features.text import TextFeatures

_WORD = r"[\w-]+"
_ROWS_SEEN = 1_000
_COMMON, _RARE = 0.05, 0.01
_FAMILIAR = 0.9


def new_word(before: pd.Series, after: pd.Series, least_share: float) -> str | None:
    """Return the commonest new word, if that share of the later texts differs by such alone.

    A tunnel's names share a new domain too, but are strange without it.
    """
    earlier, later = (
        texts[:: len(texts) // _ROWS_SEEN + 1].astype("str").str.strip().reset_index(drop=True)
        for texts in (before, after)
    )
    was, now = _word_shares(earlier), _word_shares(later)
    if not (new := _commoner(now, was)):
        return None
    rest = _without(later, new)
    if (rest != later).mean() < least_share or 2 * rest.str.len().sum() < later.str.len().sum():
        return None
    usual = _without(earlier, _commoner(was, now)).to_frame()
    text = TextFeatures(("surprise",)).fit(usual)
    limit = np.quantile(text.transform(usual), _FAMILIAR)
    return new[0] if np.median(text.transform(rest.to_frame())) <= limit else None


def _word_shares(texts: pd.Series) -> pd.Series:
    return texts.str.findall(_WORD).map(set).explode().value_counts() / len(texts)


def _commoner(here: pd.Series, there: pd.Series) -> list[str]:
    """Return the words that are common by one set of shares and rare by another, in order."""
    words = (word for word in here.index[here >= _COMMON] if there.get(word, 0) < _RARE)
    return sorted(words, key=lambda word: (-here[word], word))


def _without(texts: pd.Series, words: list[str]) -> pd.Series:
    rest = texts.str.replace(_WORD, lambda word: "" if word[0] in words else word[0], regex=True)
    return rest.str.strip()
