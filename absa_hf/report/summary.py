"""The tables of a report."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from tqdm.auto import tqdm

from ..core.inputs import as_terms, is_missing
from ..core.records import CONFLICT, SENTIMENTS, brief
from ..core.stars import stray_stars
from ..core.words import fold
from ..data.cells import cell_text, read_stars
from ..data.columns import find_column, is_named, passed_through
from ..data.rows import read_rows
from .dates import day_text, periods_of, read_dates
from .gathering import QUOTES, Gathered, column_names, read_predictions
from .statistics import change, difference_reach, with_shares
from .topics import topic_names

MIXED, BLANK = "mixed", "(blank)"
_COMPLAINT = re.compile(r"(?!no[nt]?[\W_]).*(?:negativ|\bneg\b|bad|poor|terrible|awful)", re.IGNORECASE)
_OWN_COLUMNS = ("topic", "reviews", "stars", "sentiment", "period", "change", "earlier", "later")


class Report:
    """What predictions say, topic by topic. Each method gives a DataFrame, and `to_html` a page of them all.

    The unit is the review: one that mentions a topic several times counts once, as `mixed` if it both praises and
    faults it.

    Args:
        predictions: A file that `absa-hf predict` wrote, or records of any architecture. They are read once.
        by: Columns of the input whose values are to be compared.
        table: The reviews' other columns, if the records lack them: a DataFrame or a dataset with a row for each.
        date_column: By default, one with a usual name, if there is one.
        rating_column: The same for the reviewers' own stars.
        date_format: Such as `%d/%m/%Y`, where the dates leave that open.
        merge: Topics of your own, from a name to its terms; or False, to keep every term apart.
        complaint: The sentiments that are complaints, where the labels are your own.
        encoding: Of a text file. By default UTF-8.
    """

    def __init__(
        self,
        predictions: Any,
        by: str | Sequence[str] = (),
        *,
        table: Any = None,
        date_column: str | None = None,
        rating_column: str | None = None,
        date_format: str | None = None,
        merge: Mapping[str, Iterable[str]] | bool = True,
        complaint: str | Sequence[str] = (),
        encoding: str | None = None,
        progress: bool = False,
    ) -> None:
        records, by = read_predictions(predictions, encoding), [by] if isinstance(by, str) else by
        if table is not None:
            rows = (passed_through(row) for _, row in read_rows(table, bool)[1])
            records = (record | row for record, row in zip(records, rows, strict=True))

        def tidier(key: str) -> Any:
            names = {key, key.removeprefix("input_")}
            if any(is_named("date", date_column, name) for name in names) and date_format is None:
                return day_text
            roles = [("date", date_column), ("rating", rating_column), *(("by", name) for name in by)]
            return _cell if any(is_named(*role, name) for role in roles for name in names) else None

        gathered = Gathered(tidier)
        for number, record in enumerate(
            tqdm(records, unit=" reviews", leave=False, disable=None if progress else True), 1
        ):
            try:
                gathered.add(record)
            except (AttributeError, KeyError, TypeError) as error:
                raise ValueError(
                    f"Record {number} is no prediction ({error!r}). Run `absa-hf predict` again."
                ) from None
        self.count, self.rates_everything = gathered.reviews, gathered.rates_everything
        keys = column_names(gathered.keys)
        self.notes: list[str] = []
        """What could not be used."""
        groups = [self._column(predictions, keys, "by", name) for name in by]
        self.date_column = self._column(predictions, keys, "date", date_column)
        self.rating_column = self._column(predictions, keys, "rating", rating_column)
        self._columns = {name: gathered.columns[key] for name, key in keys.items() if key in gathered.columns}
        self._read_mentions(gathered, merge, as_terms(complaint or ()))
        self._stars, self._days = self._read_stars(), self._read_days(date_format, date_column is not None)
        self.by = [name for name in dict.fromkeys(groups) if name != self.date_column]

    def topics(self) -> pd.DataFrame:
        """For each topic, most mentioned first: its `reviews`, and each sentiment's count, share and 95% interval."""
        return self._shares([]).sort_values(["reviews", "topic"], ascending=[False, True], ignore_index=True)

    def groups(self, column: str | None = None) -> pd.DataFrame:
        """The same for each value of a `by` column, by default the first."""
        return self._shares([self._group(column)])

    def trends(self) -> pd.DataFrame:
        """The same for each `period`."""
        return self._shares([self.periods()[1].rename("period")])

    def changes(self, column: str | None = None) -> pd.DataFrame:
        """The share of complaints in the `earlier` and the `later` half of the reviews, and whether it has changed.

        For each topic, it is among the reviews that mention it. For each value of a `by` column, it is of the reviews
        that complain of anything.
        """
        later = (self._dated() > self.middle_day).where(self._dated().notna())
        rows = self._verdicts.assign(key=self._verdicts["topic"])
        if column is not None:
            rows = rows.groupby("review", as_index=False)["complains"].any()
            rows["key"] = self._group(column).array[rows["review"]]
        rows["later"] = later.to_numpy()[rows["review"]]
        halves = [rows[rows["later"] == half].groupby("key", observed=False)["complains"] for half in (False, True)]
        (hits, total), (later_hits, later_total) = ((half.sum(), half.size()) for half in halves)
        table = pd.DataFrame({"earlier_reviews": total, "earlier": hits / total, "later_reviews": later_total})
        table = table.assign(later=later_hits / later_total, change=change(hits, total, later_hits, later_total))
        return table.rename_axis("topic" if column is None else self._group(column).name).reset_index()

    def ratings(self) -> pd.DataFrame:
        """For each topic, the mean stars of the reviews that complain of it, beside those of all other reviews.

        `cost` is how much higher the mean of all would be without those reviews. It shows what goes together, not why.
        """
        if self._stars is None:
            raise ValueError("The predictions have no column of stars. Name one with `rating_column`.")
        rows = self._verdicts[self._verdicts["complains"]]
        stars = pd.Series(self._stars.to_numpy()[rows["review"]], rows["topic"]).dropna()
        own = pd.DataFrame({"n": 1, "sum": stars, "squares": stars**2}).groupby(level=0, observed=True).sum()
        rest = pd.Series({"n": self._stars.count(), "sum": self._stars.sum(), "squares": (self._stars**2).sum()}) - own
        means = [side["sum"] / side["n"] for side in (own, rest)]
        spreads = [
            ((side["squares"] - side["sum"] ** 2 / side["n"]) / (side["n"] - 1)).clip(lower=0) for side in (own, rest)
        ]
        difference, reach = means[0] - means[1], difference_reach(spreads[0], own["n"], spreads[1], rest["n"])
        table = pd.DataFrame(
            {"complaints": own["n"], "stars": means[0], "other_stars": means[1], "difference": difference}
        )
        table = table.assign(
            difference_low=difference - reach, difference_high=difference + reach, cost=means[1] - self._stars.mean()
        )
        return table.reset_index().sort_values("cost", ascending=False, ignore_index=True)

    def sizes(self, column: str | None = None) -> pd.DataFrame:
        """For each value of a `by` column, largest first: all of its `reviews`, and their mean `stars`."""
        stars = pd.Series(np.nan, range(self.count)) if self._stars is None else self._stars
        table = stars.groupby(self._group(column), observed=True).agg(reviews="size", stars="mean")
        return table.reset_index().sort_values("reviews", ascending=False, kind="stable", ignore_index=True)

    def merged(self) -> pd.DataFrame:
        """The terms of each topic, with their `mentions`."""
        table = (
            self._subjects.dropna(subset="term")
            .groupby(["topic", "term"], as_index=False, observed=True)["mentions"]
            .sum()
        )
        return table.sort_values(["topic", "mentions"], ascending=[True, False], ignore_index=True)

    def opinions(self, most: int = 8) -> pd.DataFrame:
        """The commonest opinion words of each topic and sentiment, with their `mentions`."""
        table = self._opinions.sort_values(["mentions", "opinion"], ascending=[False, True])
        table = table.groupby(["topic", "sentiment"], observed=True).head(most)
        return table.sort_values(["topic", "sentiment"], kind="stable", ignore_index=True)

    def quotes(self, topics: Iterable[str] | None = None) -> pd.DataFrame:
        """Up to three sure examples of each topic and sentiment: the `review`'s number from 1, and its words."""
        wanted, rows = None if topics is None else set(topics), []
        for subject, quotes in self._quotes.items():
            if (topic := self._topic(*subject[:2])) is not None and (wanted is None or topic in wanted):
                rows += [(topic, self._counted_as.get(subject[2], subject[2]), *quote) for quote in quotes]
        table = pd.DataFrame(
            rows, columns=["topic", "sentiment", "merit", "review", "before", "term", "after"], dtype=object
        )
        table = table.sort_values(["topic", "sentiment", "merit"], ascending=[True, True, False])
        table = table.drop_duplicates(["topic", "sentiment", "review"]).groupby(["topic", "sentiment"]).head(QUOTES)
        return table.drop(columns="merit").reset_index(drop=True)

    def periods(self) -> tuple[str, pd.Series]:
        """The kind of period that `trends` uses, such as `month`, and that of each review."""
        return periods_of(self._dated())

    @property
    def middle_day(self) -> pd.Timestamp:
        """The last day of the earlier half of the reviews."""
        days = self._dated().dropna()
        return min(days.quantile(0.5, interpolation="lower"), days[days < days.max()].max())

    def to_html(self, top: int = 20, title: str = "Review report") -> str:
        """One page that needs no network, on the `top` most mentioned topics."""
        from .page import report_page

        return report_page(self, top, title)

    def _column(self, source: Any, keys: dict[str, str], role: str, chosen: str | None) -> Any:
        """A column of the input by its own name. One that the user did not name, and that is in doubt, gets a note."""
        if chosen is not None:
            found = [name for name, key in keys.items() if chosen in (name, key)]
            if not (found := found or [name for name in keys if is_named(role, chosen, name)]):
                raise ValueError(
                    f"There is no column {chosen!r}. The input's columns are: {', '.join(keys) or 'none'}."
                )
            return found[0]
        try:
            return find_column(source, list(keys), role)
        except ValueError as error:
            self.notes.append(str(error).partition(": ")[2])

    def _read_mentions(self, gathered: Gathered, merge: Any, complaints: list[str]) -> None:
        subjects = pd.DataFrame(list(gathered.subjects.ids), columns=["category", "term", "sentiment"], dtype=object)
        subjects["mentions"] = np.bincount(gathered.subjects.codes, minlength=len(subjects))
        counts: Counter[str] = Counter()
        for category, term, _, mentions in subjects.itertuples(index=False):
            counts[term] += 0 if category else mentions
        terms = dict(+counts)
        own = {} if isinstance(merge, bool) else {name: as_terms(words) for name, words in merge.items()}
        self._names = {one: one for one in terms} if merge is False else topic_names(terms, own)
        self._categories = {fold(word): name for name, words in own.items() for word in words}
        subjects["topic"] = pd.Categorical(list(map(self._topic, subjects["category"], subjects["term"], strict=False)))
        self.complaint, *others = _complaints(set(subjects["sentiment"]), complaints)
        """The sentiment that counts as a complaint."""
        if others or self.complaint != "negative" or set(subjects["sentiment"]) - {*SENTIMENTS, CONFLICT, MIXED}:
            self.notes.append(
                f"Counted as complaints: {', '.join(map(brief, [self.complaint, *others]))}, and no others."
            )
        self._counted_as = dict.fromkeys(others, self.complaint)
        subjects["sentiment"] = subjects["sentiment"].map(lambda label: self._counted_as.get(label, label))
        found = set(subjects["sentiment"])
        self.labels = [one for one in SENTIMENTS if one in found] + sorted(found - {*SENTIMENTS, MIXED})
        """The sentiments. A review that gives a topic two has `mixed`."""
        self.labels = list(dict.fromkeys([self.complaint, *self.labels, MIXED]))
        subjects["sentiment"] = pd.Categorical(subjects["sentiment"], self.labels)
        self._subjects, self._quotes = subjects, gathered.quotes

        mentions = subjects[["topic", "sentiment"]].iloc[gathered.subjects.codes].reset_index(drop=True)
        opinions = mentions.iloc[np.frombuffer(gathered.opinion_mentions, np.int32)]
        opinions = opinions.assign(
            opinion=pd.Categorical.from_codes(
                gathered.opinions.codes, pd.Index(list(gathered.opinions.ids), dtype=object)
            )
        )
        self._opinions = (
            opinions.groupby(list(opinions), observed=True)
            .size()
            .reset_index(name="mentions")
            .astype({"opinion": object})
        )
        self._verdicts = _verdicts(np.frombuffer(gathered.mention_reviews, np.int32), mentions, self.labels)

    def _topic(self, category: str | None, term: str | None) -> Any:
        return self._categories.get(fold(category), category) if category else self._names.get(str(term))

    def _read_stars(self) -> pd.Series | None:
        if self.rating_column is None:
            return None
        column, values = self._columns[self.rating_column], []
        for cell in column.ids:
            try:
                values.append(read_stars(cell))
            except ValueError:
                values.append(None)
        stars = pd.Series(np.array(values, float)[column.codes])
        stars = stars.mask(stars.isin(stray_stars(stars.value_counts().to_dict())))
        if len(tops := {top for cell in column.ids for top in re.findall(r"(?:/|of)\s*(\d+)", cell or "")}) > 1:
            self.notes.append(
                f"The stars are left out, as they are out of {' and '.join(sorted(tops))}. Use one scale."
            )
            self.rating_column = None
            return None
        self._note_missing(stars, f"rating in {self.rating_column!r}", "the stars")
        if not stars.count():
            self.rating_column = None
        return stars if stars.count() else None

    def _read_days(self, date_format: str | None, required: bool) -> pd.Series | None:
        if self.date_column is None:
            return None
        column = self._columns[self.date_column]
        try:
            days = read_dates([text or "" for text in column.ids], date_format).dt.normalize()
            if days.nunique() < 2:
                sample = brief(next(filter(None, column.ids), ""))
                problem = f"The column {self.date_column!r} has fewer than two dates that can be read."
                raise ValueError(f"{problem} If {sample} is one, give its `--date-format`.")
        except ValueError as error:
            if required:
                raise
            self.notes.append(f"There are no trends. {error}")
            self.date_column = None
            return None
        days = days.iloc[column.codes].reset_index(drop=True)
        self._note_missing(days, f"date in {self.date_column!r}", "the trends")
        return days

    def _note_missing(self, values: pd.Series, what: str, part: str) -> None:
        if missing := int(values.isna().sum()):
            self.notes.append(f"{missing:,} of the reviews have no readable {what}, and are left out of {part}.")

    def _dated(self) -> pd.Series:
        if self._days is None:
            raise ValueError("The predictions have no column of dates. Name one with `date_column`.")
        return self._days

    def _group(self, column: str | None) -> pd.Series:
        """Each review's value."""
        if (column := column or next(iter(self.by), None)) not in self.by:
            raise ValueError(f"The report compares by {self.by}, not by {column!r}. Make it with `by=`.")
        coded = self._columns[str(column)]
        values = pd.Categorical([value or BLANK for value in coded.ids])
        return pd.Series(
            values[coded.codes], name=f"input_{column}" if column in (*_OWN_COLUMNS, *self.labels) else column
        )

    def _shares(self, columns: list[pd.Series]) -> pd.DataFrame:
        rows = self._verdicts
        keys = [pd.Series(column.array[rows["review"]], name=column.name) for column in columns]
        counts = rows.groupby([*keys, "topic", "sentiment"], observed=True).size().unstack(fill_value=0)
        return with_shares(counts.reindex(columns=self.labels, fill_value=0)).reset_index()


def _cell(cell: Any) -> str:
    return "" if is_missing(cell) else unicodedata.normalize("NFC", cell_text(cell))


def _complaints(found: set[str], given: list[str]) -> list[str]:
    """The `given` labels or else those whose names say that they are complaints, the plainest first."""
    spellings = {fold(label): label for label in found}
    if given and not any(fold(label) in spellings for label in given):
        raise ValueError(f"No prediction has the sentiment {brief(given[0])}. Name one of {brief(sorted(found))}.")
    if given:
        return sorted((spellings.get(fold(label), label) for label in given), key=lambda label: label == "neutral")
    named = [label for label in found if _COMPLAINT.match(label)]
    if not named and found - {*SENTIMENTS, CONFLICT, MIXED}:
        raise ValueError(
            f"Nothing tells which of the sentiments {brief(sorted(found))} is a complaint. "
            "Name it with `complaint=` or `--complaint`."
        )
    return sorted(named, key=lambda label: (len(label), label)) or ["negative"]


def _verdicts(reviews: np.ndarray, mentions: pd.DataFrame, labels: list[str]) -> pd.DataFrame:
    """A row for each review and topic. A neutral mention gives way to one with feeling. The first label `complains`."""
    topics, sentiments = mentions["topic"].cat, mentions["sentiment"].cat.codes.to_numpy()
    pairs, index = np.unique(
        reviews.astype(np.int64) * len(topics.categories) + topics.codes.to_numpy(), return_inverse=True
    )
    has = np.zeros((len(pairs), len(labels)), bool)
    has[index, sentiments] = True
    if "neutral" in labels:
        has[has.sum(axis=1) > 1, labels.index("neutral")] = False
    verdicts = np.where(has.sum(axis=1) > 1, labels.index(MIXED), has.argmax(axis=1))
    review, topic = np.divmod(pairs, max(len(topics.categories), 1))
    return pd.DataFrame(
        {
            "review": review.astype(np.int32),
            "topic": pd.Categorical.from_codes(topic, topics.categories),
            "sentiment": pd.Categorical.from_codes(verdicts, labels),
            "complains": verdicts == 0,
        }
    )
