"""The command line's options for reading a table."""

from dataclasses import dataclass, field
from typing import Any


def option(metavar: str, description: str, default: Any = None, **metadata: Any) -> Any:
    """A field that is an option of the command line."""
    return field(default=default, metadata={"metavar": metavar, "help": description, **metadata})


def flag(description: str) -> Any:
    """A field that is a switch."""
    return field(default=False, metadata={"help": description})


@dataclass
class SourceArguments:
    """How to open a table."""

    text_column: str | None = option("NAME", "the column of reviews, if its name is not a usual one")
    encoding: str | None = option("NAME", "of a text file, such as cp1252 or utf-16 (default: UTF-8)")
    sheet: str | None = option("NAME", "of a workbook in which several could be meant")
    split: str | None = option("NAME", "of a Hub dataset that has several")
    subset: str | None = option("NAME", "of a Hub dataset that has several")

    def __post_init__(self) -> None:
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError:
            raise ValueError(f"There is no encoding {self.encoding!r}. Try utf-8, cp1252 or utf-16.") from None


@dataclass
class LabelArguments(SourceArguments):
    """How to read labelled data."""

    term_column: str | None = option("NAME", "the column of terms")
    category_column: str | None = option("NAME", "the column of categories")
    sentiment_column: str | None = option("NAME", "the column of sentiments")
    start_column: str | None = option("NAME", "the column of the terms' first characters, counted from 0")
    end_column: str | None = option("NAME", "the column of their ends")
    ordinal_column: str | None = option("NAME", "the column that says which occurrence of a term is meant, from 0")
    opinion_column: str | None = option("NAME", "the column of opinion words")
    rating_column: str | None = option("NAME", "the column of stars")
    aspect_columns: str | None = option("A,B", "the columns that each rate a category, or `none`")
    labels: str | None = option("0=negative,1=positive", "names for the values of the sentiment column")
    partial: bool = flag("the data labels only some of each text's terms or categories")


def split_commas(names: str) -> list[str]:
    """The names between commas."""
    return [name.strip() for name in names.split(",") if name.strip()]
