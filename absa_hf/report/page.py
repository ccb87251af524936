"""A report as one page, with no script and nothing to fetch."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from .templating import render

if TYPE_CHECKING:
    from .summary import Report

MOST_GROUPS, GROUP_TOPICS = 300, 8
FEW_REVIEWS = 5
"""A share of fewer is drawn faintly."""


def report_page(report: Report, top: int, title: str) -> str:
    """The page on the `top` most mentioned topics."""
    if top < 1:
        raise ValueError(f"A page on the top {top} topics would be empty. Give 1 or more.")
    table = report.topics()
    topics = table.head(top).to_dict("records")
    names = [row["topic"] for row in topics]
    labels = [label for label in report.labels if table[label].any()]
    parts = {"quotes": report.quotes(names), "opinions": report.opinions(), "merged": report.merged()}
    context: dict[str, Any] = {name: _by_topic(part, names) for name, part in parts.items()}
    if report.date_column:
        unit, periods = report.periods()
        span = pd.period_range(periods.min(), periods.max())
        trends = _by_topic(report.trends(), names)
        for row in (row for own in trends.values() for row in own):
            row["x"] = (row["period"] - span[0]).n / max(len(span) - 1, 1)
        context |= {"unit": unit, "span": span, "trends": trends, "changes": _by_topic(report.changes(), names)}
    if report.rating_column:
        ratings = report.ratings().dropna(subset="difference")
        context["ratings"] = ratings[ratings["topic"].isin(names)].to_dict("records")
    return render(
        "report.html.jinja",
        **context,
        report=report,
        title=title,
        topics=topics,
        other_topics=len(table) - len(topics),
        labels=labels,
        few=FEW_REVIEWS,
        comparisons=[_comparison(report, column, names[:GROUP_TOPICS]) for column in report.by],
    )


def _by_topic(table: pd.DataFrame, names: list[str]) -> dict[str, list[dict[Any, Any]]]:
    rows: dict[str, list[dict[Any, Any]]] = {name: [] for name in names}
    for row in table[table["topic"].isin(names)].to_dict("records"):
        rows[row["topic"]].append(row)
    return rows


def _comparison(report: Report, column: str, topics: list[str]) -> dict[str, Any]:
    sizes, cells = report.sizes(column), report.groups(column)
    key, shown = sizes.columns[0], sizes.head(MOST_GROUPS)
    cells = cells[cells[key].isin(shown[key]) & cells["topic"].isin(topics)]
    changes = report.changes(column).set_index(key) if report.date_column else None
    return {
        "column": column,
        "topics": topics,
        "others": len(sizes) - len(shown),
        "cells": {(row[key], row["topic"]): row for row in cells.to_dict("records")},
        "rows": [
            row | {"name": row[key], "change": None if changes is None else changes.loc[row[key]].to_dict()}
            for row in shown.to_dict("records")
        ],
    }
