"""Templates in which every value is escaped."""

from typing import Any

from jinja2 import Environment, PackageLoader

from ..core.sentences import encodable

# Blue against orange, which readers with any common colour blindness can tell apart.
_COLOURS = {"negative": "#d1600a", "mixed": "#8d7bb8", "neutral": "#a9b0b8", "positive": "#1f6fb5"}
_OTHER_COLOURS = ("#d1600a", "#1f6fb5", "#c9a227", "#4aa3a2", "#5b4b8a", "#8c564b")


def colour(label: str, labels: Any = ()) -> str:
    """The colour of a sentiment, or of one of a user's own `labels`."""
    return _COLOURS.get(label) or _OTHER_COLOURS[[*labels, label].index(label) % len(_OTHER_COLOURS)]


_ENVIRONMENT = Environment(loader=PackageLoader(__package__), autoescape=True, trim_blocks=True, lstrip_blocks=True)
_ENVIRONMENT.filters |= {
    "colour": colour,
    "number": "{:,}".format,
    "percent": lambda share: "–" if share != share else f"{share:.0%}",
    "css": lambda share: f"{100 * share:.2f}%",
}


def render(template: str, **values: Any) -> str:
    """One of the files in `templates`, filled in."""
    return encodable(_ENVIRONMENT.get_template(template).render(**values))
