"""Filling in the HTML templates, with every value escaped."""

import math
from collections.abc import Iterable

from jinja2 import Environment, PackageLoader

from ..core.sentences import encodable

# Blue against orange, which readers with any common colour blindness can tell apart.
_COLOURS = {"negative": "#d1600a", "mixed": "#8d7bb8", "neutral": "#a9b0b8", "positive": "#1f6fb5"}
_OTHER_COLOURS = ("#d1600a", "#1f6fb5", "#c9a227", "#4aa3a2", "#5b4b8a", "#8c564b")


def colour(label: str, labels: Iterable[str] = ()) -> str:
    """Return the colour of a sentiment. One that is not a usual one gets a colour by its position in `labels`."""
    if label in _COLOURS:
        return _COLOURS[label]
    position = [*labels, label].index(label)
    return _OTHER_COLOURS[position % len(_OTHER_COLOURS)]


def _percent(share: float) -> str:
    return "–" if math.isnan(share) else f"{share:.0%}"


def _css_percent(share: float) -> str:
    return f"{100 * share:.2f}%"


_ENVIRONMENT = Environment(loader=PackageLoader(__package__), autoescape=True, trim_blocks=True, lstrip_blocks=True)
_ENVIRONMENT.filters |= {"colour": colour, "number": "{:,}".format, "percent": _percent, "css_percent": _css_percent}
_ENVIRONMENT.tests["nan"] = math.isnan


def render(template: str, **values: object) -> str:
    """Return one of the files in `templates`, filled in with the values."""
    return encodable(_ENVIRONMENT.get_template(template).render(**values))
