"""A column of names, paths, commands or queries as a few numbers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from helpers.arrays import FloatArray, IntArray
from helpers.features.trigrams import Trigrams, trigram_costs

MEASURES = ("length", "digits", "punctuation", "surprise")

_TEXTS_AT_ONCE = 4096
_TEXTS_LEARNT = 20_000
_TRUSTED_SHARE = 0.9
_FREE_SHARE = 0.75  # Of a usual character's cost. The rest makes sheer length count a little.
_FENCE = 0.97
_BITS_BEYOND = np.array([4, 4, 16])  # For each character, digit and mark beyond that quantile.


class TextFeatures(TransformerMixin, BaseEstimator):
    """Describe each column of text by its length, its mix of characters and its surprise.

    A text's surprise is the bits that its trigrams cost, beyond what usual text of its length
    would, plus a few for each character, digit or mark beyond what 97% of training rows have.
    The costs are learnt without the costliest tenth of the training texts, so that a tunnel
    cannot teach its own alphabet. A text that training saw once is measured as if it had not
    been seen, so training rows and new rows are on one scale.

    Parameters
    ----------
    measures : sequence of str, default=all four
        Any of "length", "digits", "punctuation" and "surprise".
    one_sided : bool, default=True
        Whether to raise low values to a floor, so that a short, plain text is not an outlier.

    Attributes
    ----------
    feature_names_in_ : ndarray of str
    models_ : tuple of TextModel
        One for each column.

    Examples
    --------
    >>> names = pd.DataFrame({"query": [f"www.site{n}.example" for n in range(50)]})
    >>> new = pd.DataFrame({"query": ["www.site77.example", "xq7zk0vjw3.example"]})
    >>> plain, odd = TextFeatures().fit(names).transform(new)["query surprise"]
    >>> odd > plain + 50
    True
    """

    _saved = ("measures", "one_sided", "feature_names_in_", "models_")

    def __init__(self, measures: Sequence[str] = MEASURES, *, one_sided: bool = True) -> None:
        self.measures = measures
        self.one_sided = one_sided

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn each column's usual text. Missing cells count as empty."""
        if not self.measures or not set(self.measures) <= set(MEASURES):
            raise ValueError(f"measures must be some of {MEASURES}, not {self.measures!r}.")
        frame = pd.DataFrame(X).rename(columns=str)
        if frame.empty:
            raise ValueError("TextFeatures needs at least one row and one column.")
        self.feature_names_in_ = np.array(frame.columns, dtype=object)
        self.models_ = tuple(TextModel.fit(column) for _, column in frame.items())
        return self

    def transform(self, X: Any) -> pd.DataFrame:
        """Return the measures, in columns named like ``query length``."""
        check_is_fitted(self)
        frame = pd.DataFrame(X).rename(columns=str)
        chosen = [MEASURES.index(measure) for measure in self.measures]
        parts = []
        for name, model in zip(self.feature_names_in_, self.models_, strict=True):
            codes, texts = _distinct(frame[name])
            values = model.measure(texts)
            if self.one_sided:
                values = np.maximum(values, model.floors)
            parts.append(values[:, chosen][codes])
        return pd.DataFrame(np.hstack(parts), frame.index, self.get_feature_names_out())

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Return the names of the columns that `transform` gives."""
        names = [f"{name} {what}" for name in self.feature_names_in_ for what in self.measures]
        return np.array(names, dtype=object)


@dataclass(frozen=True)
class TextModel:
    """What one column's text is like.

    Attributes
    ----------
    counts : array
        Trigrams, and the number of trusted texts that have each.
    seen_once : array
        Sorted hashes of the trusted texts that occurred in one row only.
    free_bits : float
        What a character may cost without adding surprise.
    floors : array
        For each measure, the value below which texts are not told apart.
    fences : array
        The length, digits and punctuation beyond which each more adds to the surprise.
    """

    counts: IntArray
    seen_once: NDArray[np.uint64]
    free_bits: float
    floors: FloatArray
    fences: FloatArray

    @classmethod
    def fit(cls, column: pd.Series) -> Self:
        """Learn from distinct texts, of which a sample is drawn by hash, whatever their order."""
        codes, texts = _distinct(column)
        hashes = _hashes(texts)
        drawn = np.argsort(hashes)[:_TEXTS_LEARNT]
        texts, hashes, rows = texts.take(drawn), hashes[drawn], np.bincount(codes)[drawn]
        trigrams, once = Trigrams(texts), rows == 1
        bits = trigrams.bits(trigram_costs(trigrams.count(rows > 0)), once)
        trusted = (bits <= np.quantile(bits, _TRUSTED_SHARE)) | (rows > max(2, len(column) / 500))
        usual_bits = float(np.median(bits / trigrams.lengths.clip(1)))
        shapes = _shapes(texts, trigrams).repeat(rows, axis=0)
        model = cls(
            trigrams.count(trusted),
            hashes[trusted & once],
            _FREE_SHARE * usual_bits,
            floors=np.empty(0),
            fences=np.quantile(shapes, _FENCE, axis=0, method="lower"),
        )
        values = model.measure(texts).repeat(rows, axis=0)
        low, middle = np.quantile(values, [0.1, 0.5], axis=0, method="lower")
        return replace(model, floors=np.where(np.equal(MEASURES, "surprise"), low, middle))

    @cached_property
    def _costs(self) -> FloatArray:
        return trigram_costs(self.counts)

    def measure(self, texts: pa.Array) -> FloatArray:
        """Return a row of `MEASURES` for each text."""
        values = np.empty((len(texts), len(MEASURES)))
        counted = pd.Index(_hashes(texts)).isin(self.seen_once)
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            part = slice(start, start + _TEXTS_AT_ONCE)
            trigrams = Trigrams(texts[part])
            surprise = trigrams.bits(self._costs, counted[part]) - self.free_bits * trigrams.lengths
            shapes = _shapes(texts[part], trigrams)
            surprise += (shapes - self.fences).clip(0) @ _BITS_BEYOND
            values[part] = np.column_stack([shapes, surprise.round(1)])
        return values


def reads_as_text(values: pd.Series) -> bool:
    """Whether a column holds names or prose, and not identifiers, addresses or numbers.

    An identifier is one token that mixes digits among letters, or is as long as all the others.

    >>> reads_as_text(pd.Series(["bbc.co.uk", "python.org"])), reads_as_text(pd.Series(["a3f9e1"]))
    (True, False)
    """
    texts = pd.Series(values.unique()).dropna().astype("str")
    texts = texts[texts != ""]
    if not texts.str.contains(r"[^\x00-@\[-`{-\x7f]").mean() >= 0.5:
        return False
    # Lists of identifiers, and IPv4 addresses among IPv6 ones, are tokens too.
    if texts.str.fullmatch(r"[\w{\[][\w+/=:,{}\[\]\"'|#-]*|[\d.:]+").mean() < 0.9:
        return True
    lengths = texts.str.len()
    mixed = texts.str.contains(r"(?i)\d[a-z]+\d|[a-f\d]:[a-f\d:]+:|^[\d.:]+$").mean() > 0.5
    return not (mixed or lengths.max() <= 1.2 * lengths.median() + 2)


def _shapes(texts: pa.Array, trigrams: Trigrams) -> FloatArray:
    return np.column_stack([pc.utf8_length(texts), trigrams.digits(), trigrams.marks()])


def _distinct(column: pd.Series) -> tuple[IntArray, pa.Array]:
    codes, values = pd.factorize(column, use_na_sentinel=False)
    texts = pa.array(pd.Series(values).astype("str").fillna(""), pa.large_string())
    return codes, texts.combine_chunks() if isinstance(texts, pa.ChunkedArray) else texts


def _hashes(texts: pa.Array) -> NDArray[np.uint64]:
    return pd.util.hash_array(texts.to_numpy(zero_copy_only=False), categorize=False)
