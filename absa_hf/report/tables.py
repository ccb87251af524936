"""The tables of a report, as DataFrames."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from .columns import ReviewColumns
from .dates import periods_of
from .mentions import Mentions
from .quotes import MAX_QUOTES, Quote
from .statistics import difference_margin, sample_mean, share_change, with_shares

BLANK = "(blank)"
"""The group of the reviews that have no value in a `by` column."""
_RESERVED_COLUMNS = ("topic", "reviews", "stars", "sentiment", "period", "change", "earlier", "later")
"""The tables use these names themselves, so a `by` column of such a name gets the prefix `input_`."""


class ReportTables:
    """The tables of a `Report`, and all else that its page shows.

    Attributes:
        count: The number of reviews.
        labels: The sentiments. A review that gives a topic two of them has `mixed`.
        complaint: The sentiment that counts as a complaint.
        by: The columns whose values are compared.
        date_column: The column of dates, or None if there is no usable one.
        rating_column: The column of the reviewers' stars, or None if there is no usable one.
        rates_everything: Whether the model rates every category in every review, mentioned or not.
        notes: Sentences for the reader on what could not be used, and on what was assumed.
    """

    def __init__(self, mentions: Mentions, columns: ReviewColumns, notes: list[str]) -> None:
        self._mentions = mentions
        self._columns = columns
        self.count = columns.review_count
        self.labels = mentions.labels.names
        self.complaint = mentions.labels.complaint
        self.by = list(columns.groups)
        self.date_column = columns.date_column
        self.rating_column = columns.rating_column
        self.rates_everything = mentions.rates_everything
        self.notes = notes

    def topics(self) -> pd.DataFrame:
        """Return each topic, most mentioned first: its `reviews`, and each sentiment's count, share and interval."""
        return self._shares().sort_values(["reviews", "topic"], ascending=[False, True], ignore_index=True)

    def groups(self, column: str | None = None) -> pd.DataFrame:
        """Return the figures of `topics` for each value of a `by` column, by default the first."""
        return self._shares(self._review_groups(column))

    def trends(self) -> pd.DataFrame:
        """Return the figures of `topics` for each `period`."""
        _, periods = self.periods()
        return self._shares(periods.rename("period"))

    def changes(self, column: str | None = None) -> pd.DataFrame:
        """Return the share of complaints in the `earlier` and the `later` half of the reviews, and its `change`.

        By default there is a row for each topic, and the share is among the reviews that mention it. With a `by`
        column there is a row for each of its values, and the share is that of reviews that complain of anything.
        """
        days = self._review_days()
        is_later = (days > self.middle_day).where(days.notna())  # A review without a date is in neither half.
        verdicts = self._mentions.verdicts
        if column is None:
            key_name = "topic"
            rows = verdicts.assign(key=verdicts["topic"])
        else:
            groups = self._review_groups(column)
            key_name = groups.name
            rows = verdicts.groupby("review", as_index=False)["complains"].any()
            rows["key"] = groups.array[rows["review"]]
        rows["is_later"] = is_later.to_numpy()[rows["review"]]

        earlier_complaints, earlier_reviews = _count_complaints(rows[rows["is_later"].eq(False)])
        later_complaints, later_reviews = _count_complaints(rows[rows["is_later"].eq(True)])
        table = pd.DataFrame(
            {
                "earlier_reviews": earlier_reviews,
                "earlier": earlier_complaints / earlier_reviews,
                "later_reviews": later_reviews,
                "later": later_complaints / later_reviews,
                "change": share_change(earlier_complaints, earlier_reviews, later_complaints, later_reviews),
            }
        )
        return table.rename_axis(key_name).reset_index()

    def ratings(self) -> pd.DataFrame:
        """Return for each topic the mean stars of the reviews that complain of it, beside those of all other reviews.

        `cost` is how much higher the overall mean would be without those reviews. It shows a correlation, not a cause.
        """
        all_stars = self._columns.stars
        if all_stars is None:
            raise ValueError("The predictions have no column of stars. Name one with `rating_column`.")
        verdicts = self._mentions.verdicts
        complaints = verdicts[verdicts["complains"]]
        stars = pd.Series(all_stars.to_numpy()[complaints["review"]], index=complaints["topic"]).dropna()

        # The sums over a topic's other reviews are those over all reviews, less those over its complaints.
        addends = pd.DataFrame({"n": 1, "sum": stars, "squares": stars**2})
        complaint_sums = addends.groupby(level=0, observed=True).sum()
        all_sums = pd.Series({"n": all_stars.count(), "sum": all_stars.sum(), "squares": (all_stars**2).sum()})
        other_sums = all_sums - complaint_sums

        complaint_mean, other_mean = sample_mean(complaint_sums), sample_mean(other_sums)
        difference = complaint_mean - other_mean
        margin = difference_margin(complaint_sums, other_sums)
        table = pd.DataFrame(
            {
                "complaints": complaint_sums["n"],
                "stars": complaint_mean,
                "other_stars": other_mean,
                "difference": difference,
                "difference_low": difference - margin,
                "difference_high": difference + margin,
                "cost": other_mean - all_stars.mean(),
            }
        )
        return table.reset_index().sort_values("cost", ascending=False, ignore_index=True)

    def sizes(self, column: str | None = None) -> pd.DataFrame:
        """Return each value of a `by` column, largest first, with all of its `reviews` and their mean `stars`."""
        stars = self._columns.stars
        if stars is None:
            stars = pd.Series(np.nan, range(self.count))
        table = stars.groupby(self._review_groups(column), observed=True).agg(reviews="size", stars="mean")
        return table.reset_index().sort_values("reviews", ascending=False, kind="stable", ignore_index=True)

    def merged(self) -> pd.DataFrame:
        """Return the terms of each topic, with their `mentions`."""
        terms = self._mentions.subjects.dropna(subset="term")
        table = terms.groupby(["topic", "term"], as_index=False, observed=True)["mentions"].sum()
        return table.sort_values(["topic", "mentions"], ascending=[True, False], ignore_index=True)

    def opinions(self, most: int = 8) -> pd.DataFrame:
        """Return the commonest opinion words of each topic and sentiment, at `most` so many, with their `mentions`."""
        table = self._mentions.opinions.sort_values(["mentions", "opinion"], ascending=[False, True])
        table = table.groupby(["topic", "sentiment"], observed=True).head(most)
        return table.sort_values(["topic", "sentiment"], kind="stable", ignore_index=True)

    def quotes(self, topics: Iterable[str] | None = None) -> pd.DataFrame:
        """Return up to three confident examples of each sentiment, for these `topics` or for all.

        A row has the `review`'s number, counted from 1, the `term`, and the words `before` and `after` it.
        """
        wanted = None if topics is None else set(topics)
        rows = [
            (topic, sentiment, *quote)
            for topic, sentiment, quote in self._mentions.quotes()
            if wanted is None or topic in wanted
        ]
        table = pd.DataFrame(rows, columns=["topic", "sentiment", *Quote._fields], dtype=object)
        table = table.sort_values(["topic", "sentiment", "merit"], ascending=[True, True, False])
        table = table.drop_duplicates(["topic", "sentiment", "review"]).groupby(["topic", "sentiment"]).head(MAX_QUOTES)
        return table.drop(columns="merit").reset_index(drop=True)

    def periods(self) -> tuple[str, pd.Series]:
        """Return the kind of period that `trends` uses, such as `month`, and the period of each review."""
        return periods_of(self._review_days())

    @property
    def middle_day(self) -> pd.Timestamp:
        """The last day of the earlier half of the reviews. It is never the last day of all, so both halves exist."""
        days = self._review_days().dropna()
        median_day = days.quantile(0.5, interpolation="lower")
        second_last_day = days[days < days.max()].max()
        return min(median_day, second_last_day)

    def _review_days(self) -> pd.Series:
        if self._columns.days is None:
            raise ValueError("The predictions have no column of dates. Name one with `date_column`.")
        return self._columns.days

    def _review_groups(self, column: str | None) -> pd.Series:
        """Return each review's value in a `by` column, by default the first, under the name that the tables give it."""
        column = column or next(iter(self.by), None)
        if column is None or column not in self.by:
            raise ValueError(f"The report compares by {self.by}, not by {column!r}. Make it with `by=`.")
        cells = self._columns.groups[column]
        values = pd.Categorical([value or BLANK for value in cells.distinct])
        name = f"input_{column}" if column in (*_RESERVED_COLUMNS, *self.labels) else column
        return pd.Series(values[cells.codes], name=name)

    def _shares(self, review_groups: pd.Series | None = None) -> pd.DataFrame:
        """Return the counts and shares of each topic's sentiments, within each group if every review is given one."""
        verdicts = self._mentions.verdicts
        keys: list[str | pd.Series] = ["topic", "sentiment"]
        if review_groups is not None:
            keys.insert(0, pd.Series(review_groups.array[verdicts["review"]], name=review_groups.name))
        counts = verdicts.groupby(keys, observed=True).size().unstack(fill_value=0)
        return with_shares(counts.reindex(columns=self.labels, fill_value=0)).reset_index()


def _count_complaints(rows: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    """Return for every `key`, even one without rows, how many of its rows complain, and how many it has."""
    complains = rows.groupby("key", observed=False)["complains"]
    return complains.sum(), complains.size()
