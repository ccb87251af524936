"""`Report`: predictions in, tables and a page out."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial

from ..core.inputs import as_list
from .columns import ColumnNames, cell_cleaner, find_columns, read_columns
from .mentions import Mentions
from .page import report_page
from .predictions import Predictions, Table, read_predictions, with_columns
from .tables import ReportTables
from .tally import Tally


class Report(ReportTables):
    """What predictions say, topic by topic. Each method returns a DataFrame, and `to_html` a page of them all.

    The unit is the review: one that mentions a topic several times counts once, as `mixed` if it both praises and
    faults it. `ReportTables` has the methods for the tables, and lists the attributes.

    Args:
        predictions: A file that `absa-hf predict` wrote, or records of any architecture. They are read once.
        by: The columns of the input whose values are to be compared.
        table: The reviews' other columns, if the records lack them: a DataFrame or a dataset with a row for each.
        date_column: The column of dates. By default it is one with a usual name, if there is one.
        rating_column: The column of the reviewers' stars, with the same default.
        date_format: A format such as `%d/%m/%Y`, for dates that could be read in two ways.
        merge: Topics of your own, from a name to its terms; or False, to keep every term apart.
        complaint: The sentiments that are complaints, where the labels are your own.
        encoding: The encoding of a text file. By default UTF-8.
        progress: Whether a terminal shows how many records have been read.
    """

    def __init__(
        self,
        predictions: Predictions,
        by: str | Sequence[str] = (),
        *,
        table: Table | None = None,
        date_column: str | None = None,
        rating_column: str | None = None,
        date_format: str | None = None,
        merge: Mapping[str, Iterable[str]] | bool = True,
        complaint: str | Sequence[str] = (),
        encoding: str | None = None,
        progress: bool = False,
    ) -> None:
        records = read_predictions(predictions, encoding)
        if table is not None:
            records = with_columns(records, table)
        requested = ColumnNames([by] if isinstance(by, str) else by, date_column, rating_column)
        tally = Tally(partial(cell_cleaner, requested, date_format))
        tally.add_all(records, progress)

        notes: list[str] = []
        found = find_columns(tally, requested, predictions, notes)
        mentions = Mentions(tally, merge, as_list(complaint or ()))
        notes += mentions.labels.notes
        columns = read_columns(tally, found, date_format, requires_dates=date_column is not None, notes=notes)
        super().__init__(mentions, columns, notes)

    def to_html(self, top: int = 20, title: str = "Review report") -> str:
        """Return one HTML page on the `top` most mentioned topics. It has no script and needs no network."""
        return report_page(self, top, title)
