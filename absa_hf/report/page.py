"""A report as one page, with no script and nothing to fetch."""

from typing import Any

import pandas as pd

from ..core.records import Row
from .labels import MIXED
from .renderer import render
from .tables import ReportTables

MAX_GROUPS = 300
"""The most rows in a comparison of groups, so that a column such as an id does not make a huge page."""
MAX_COMPARED_TOPICS = 8
"""The most topics in a comparison of groups, which is as many columns as fit the page's width."""
MAX_MERGED_TERMS = 30
"""The most terms that are listed under a topic. The rest are only counted."""
OPEN_TOPICS = 3
"""The details of this many topics are unfolded when the page opens."""
FEW_REVIEWS = 5
"""A share of fewer reviews than this says little, and is drawn faintly."""
MIN_BAR_WIDTH = 0.03
"""The shortest bar of a topic as a share of the longest, so that its colours can still be seen."""
_BAR_ORDER = ("negative", MIXED, "neutral", "positive")


def report_page(report: ReportTables, top: int, title: str) -> str:
    """Return the page on the `top` most mentioned topics."""
    if top < 1:
        raise ValueError(f"A page on the top {top} topics would be empty. Give 1 or more.")
    all_topics = report.topics()
    topics = all_topics.head(top).to_dict("records")
    names = [row["topic"] for row in topics]
    labels = [label for label in report.labels if all_topics[label].any()]
    values: dict[str, Any] = {
        "report": report,
        "title": title,
        "topics": topics,
        "other_topics": len(all_topics) - len(topics),
        "labels": labels,
        "bar_labels": _in_bar_order(labels),
        "complaint": report.complaint,
        "praise": _praise_label(labels, report.complaint),
        "quotes": _rows_by_topic(report.quotes(names), names),
        "opinions": _rows_by_topic(report.opinions(), names),
        "merged": _rows_by_topic(report.merged(), names),
        "few_reviews": FEW_REVIEWS,
        "max_merged_terms": MAX_MERGED_TERMS,
        "min_bar_width": MIN_BAR_WIDTH,
        "open_topics": OPEN_TOPICS,
    }
    if report.date_column:
        values |= _trend_values(report, names)
    if report.rating_column:
        ratings = report.ratings().dropna(subset="difference")
        values["ratings"] = ratings[ratings["topic"].isin(names)].to_dict("records")
    values["comparisons"] = [_comparison(report, column, names[:MAX_COMPARED_TOPICS]) for column in report.by]
    return render("report.html.jinja", **values)


def _in_bar_order(labels: list[str]) -> list[str]:
    """Return the usual labels from the worst to the best, and then any others."""
    usual = [label for label in _BAR_ORDER if label in labels]
    return usual + [label for label in labels if label not in _BAR_ORDER]


def _praise_label(labels: list[str], complaint: str) -> str:
    """Return the label whose share is shown beside that of the complaints."""
    if "positive" in labels:
        return "positive"
    others = [label for label in labels if label not in (complaint, MIXED)]
    return others[-1] if others else complaint


def _rows_by_topic(table: pd.DataFrame, topics: list[str]) -> dict[str, list[Row]]:
    rows: dict[str, list[Row]] = {topic: [] for topic in topics}
    for row in table[table["topic"].isin(topics)].to_dict("records"):
        rows[row["topic"]].append(row)
    return rows


def _trend_values(report: ReportTables, topics: list[str]) -> dict[str, Any]:
    """Return what the template needs for the charts. A point's `x` is its place on the time axis, from 0 to 1."""
    unit, periods = report.periods()
    span = pd.period_range(periods.min(), periods.max())
    trends = _rows_by_topic(report.trends(), topics)
    for points in trends.values():
        for point in points:
            point["x"] = (point["period"] - span[0]).n / max(len(span) - 1, 1)
    return {"unit": unit, "span": span, "trends": trends, "changes": _rows_by_topic(report.changes(), topics)}


def _comparison(report: ReportTables, column: str, topics: list[str]) -> dict[str, Any]:
    """Return what the template needs for a table with a row for each value of `column`, and a cell for each topic."""
    sizes = report.sizes(column)
    key = sizes.columns[0]  # the column's name in the tables, which may have a prefix
    largest = sizes.head(MAX_GROUPS)
    cells = report.groups(column)
    cells = cells[cells[key].isin(largest[key]) & cells["topic"].isin(topics)]
    changes = report.changes(column).set_index(key) if report.date_column else None
    rows = []
    for row in largest.to_dict("records"):
        change = None if changes is None else changes.loc[row[key]].to_dict()
        rows.append(row | {"name": row[key], "change": change})
    return {
        "column": column,
        "topics": topics,
        "other_groups": len(sizes) - len(largest),
        "cells": {(cell[key], cell["topic"]): cell for cell in cells.to_dict("records")},
        "rows": rows,
    }
