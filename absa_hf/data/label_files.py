"""Reading the labelled files that a command names, as its options say."""

from collections.abc import Sequence
from typing import Any

from ..core.records import Record
from ..core.training_policy import LabelKind
from .arguments import LabelArguments, split_commas
from .columns import ROLES
from .label_kinds import table_subject
from .reading import TableOptions, read_file
from .sources import opened


def read_labelled(names: Sequence[str], options: LabelArguments, label_kinds: Sequence[LabelKind]) -> list[Record]:
    """Return the records of some files or Hub datasets, for a model that learns these kinds of label."""
    table_options = TableOptions(
        _named_columns(options), _label_names(options), options.partial, options.sheet, table_subject(label_kinds)
    )
    records = []
    for name in names:
        with opened(name, options.split, options.subset) as source:
            records += read_file(source, options.encoding, not options.partial, table_options)
    return records


def _named_columns(options: LabelArguments) -> dict[str, Any]:
    columns: dict[str, Any] = {role: name for role in ROLES if (name := getattr(options, f"{role}_column"))}
    if options.aspect_columns is not None:
        columns["aspects"] = [] if options.aspect_columns == "none" else split_commas(options.aspect_columns)
    return columns


def _label_names(options: LabelArguments) -> dict[Any, str]:
    names = {}
    for assignment in split_commas(options.labels or ""):
        value, _, name = assignment.partition("=")
        if not name.strip():
            raise ValueError(f"--labels {options.labels} leaves a value unnamed. Write it like 0=negative,1=positive.")
        names[value] = name.strip()
    return names
