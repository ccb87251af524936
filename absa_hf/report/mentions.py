"""The mentions of a tally grouped into topics, and each review's sentiment on each topic."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from ..core.inputs import as_list
from ..core.words import fold
from .labels import MIXED, Labels
from .quotes import Quote
from .tally import Tally
from .topics import topic_names


class Mentions:
    """What the reviews say, by topic. A mention's topic is its category if it has one, or else that of its term.

    Args:
        merge: The user's topics, from a name to its terms. True has none, and False also keeps every term apart.
        complaints: The sentiments that the user has named as complaints, if any.

    Attributes:
        subjects: A row for each distinct `category`, `term` and `sentiment`, with its `mentions` and its `topic`.
        opinions: A row for each `topic`, `sentiment` and `opinion`, with its `mentions`.
        verdicts: A row for each `review` and `topic` in it, with the `sentiment` and whether the review `complains`.
    """

    def __init__(self, tally: Tally, merge: Mapping[str, Iterable[str]] | bool, complaints: Sequence[str]) -> None:
        self.rates_everything = tally.rates_everything
        self._quotes = tally.quotes
        subjects = pd.DataFrame(tally.subjects.distinct, columns=["category", "term", "sentiment"], dtype=object)
        subjects["mentions"] = np.bincount(tally.subjects.codes, minlength=len(subjects))

        user_topics = {} if isinstance(merge, bool) else {name: as_list(terms) for name, terms in merge.items()}
        term_counts = _term_counts(subjects)
        if merge is False:
            self._term_topics = {term: term for term in term_counts}
        else:
            self._term_topics = topic_names(term_counts, user_topics)
        self._category_topics = {fold(term): name for name, terms in user_topics.items() for term in terms}
        topics = [self._topic_of(category, term) for category, term, _ in tally.subjects.distinct]
        subjects["topic"] = pd.Categorical(topics)

        self.labels = Labels(set(subjects["sentiment"]), complaints)
        subjects["sentiment"] = pd.Categorical(subjects["sentiment"].map(self.labels.counted_as), self.labels.names)
        self.subjects = subjects

        mentions = subjects[["topic", "sentiment"]].iloc[tally.subjects.codes].reset_index(drop=True)
        self.opinions = _opinion_counts(tally, mentions)
        self.verdicts = _verdicts(np.frombuffer(tally.mention_reviews, np.int32), mentions, self.labels.names)

    def quotes(self) -> Iterator[tuple[str, str, Quote]]:
        """Yield every quote that the tally has kept, after its topic and its sentiment."""
        for (category, term, sentiment), quotes in self._quotes.items():
            topic = self._topic_of(category, term)
            if topic is not None:
                for quote in quotes:
                    yield topic, self.labels.counted_as(sentiment), quote

    def _topic_of(self, category: str | None, term: str | None) -> str | None:
        if category:
            return self._category_topics.get(fold(category), category)
        return self._term_topics.get(str(term))


def _term_counts(subjects: pd.DataFrame) -> Counter[str]:
    """Count the mentions of each term that has no category."""
    counts: Counter[str] = Counter()
    for category, term, mentions in subjects[["category", "term", "mentions"]].itertuples(index=False):
        if not category:
            counts[term] += mentions
    return counts


def _opinion_counts(tally: Tally, mentions: pd.DataFrame) -> pd.DataFrame:
    """Count each opinion by topic and sentiment, given the `topic` and the `sentiment` of every mention."""
    words = pd.Categorical.from_codes(tally.opinions.codes, pd.Index(tally.opinions.distinct, dtype=object))
    opinions = mentions.iloc[np.frombuffer(tally.opinion_mentions, np.int32)].assign(opinion=words)
    counts = opinions.groupby(["topic", "sentiment", "opinion"], observed=True).size()
    return counts.reset_index(name="mentions").astype({"opinion": object})


def _verdicts(reviews: np.ndarray, mentions: pd.DataFrame, labels: list[str]) -> pd.DataFrame:
    """Reduce the mentions of each topic in each review to one sentiment.

    A neutral mention gives way to any other, and two sentiments that remain are `mixed`.

    Args:
        reviews: The index of each mention's review.
        mentions: The `topic` and the `sentiment` of each mention.
        labels: The sentiments, of which the first is the complaint.
    """
    topics = mentions["topic"].cat.categories
    # One integer stands for each pair of a review and a topic, which is much faster than grouping by both.
    mention_keys = reviews.astype(np.int64) * len(topics) + mentions["topic"].cat.codes.to_numpy()
    pair_keys, mention_pairs = np.unique(mention_keys, return_inverse=True)
    pair_reviews, pair_topics = np.divmod(pair_keys, max(len(topics), 1))

    has_label = np.zeros((len(pair_keys), len(labels)), bool)  # (pairs, labels)
    has_label[mention_pairs, mentions["sentiment"].cat.codes.to_numpy()] = True
    if "neutral" in labels:
        has_label[has_label.sum(axis=1) > 1, labels.index("neutral")] = False
    sentiments = np.where(has_label.sum(axis=1) > 1, labels.index(MIXED), has_label.argmax(axis=1))  # (pairs,)
    return pd.DataFrame(
        {
            "review": pair_reviews.astype(np.int32),
            "topic": pd.Categorical.from_codes(pair_topics, topics),
            "sentiment": pd.Categorical.from_codes(sentiments, labels),
            "complains": sentiments == 0,
        }
    )
