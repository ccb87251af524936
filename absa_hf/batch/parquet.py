"""Writing rows as Parquet, in constant memory, with a schema that is inferred from all of them."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from ..core.batching import windows
from ..core.records import Row
from .values import to_cell, to_text

_BATCH_CHARACTERS = 10_000_000  # This much is in memory at once, and becomes one row group.
_ROW_CHARACTERS = 500  # An allowance for a row's cells other than its text.


def write_parquet(path: Path, rows: Callable[[], Iterable[Row]], order: Callable[[list[str]], list[str]]) -> None:
    """Write the rows, with the columns in `order`. `rows` is called twice: for the types, and then for the values."""
    types = _column_types(rows())
    schema = pa.schema({name: types.get(name, pa.null()) for name in order(list(types))})
    with pq.ParquetWriter(path, schema) as writer:
        for batch in _batches(rows()):
            writer.write_table(pa.table([_column(batch, field) for field in schema], schema=schema))


def _batches(rows: Iterable[Row]) -> Iterator[list[Row]]:
    return windows(rows, lambda row: _ROW_CHARACTERS + len(row.get("text") or ""), _BATCH_CHARACTERS)


def _column_types(rows: Iterable[Row]) -> dict[str, pa.DataType]:
    """Return for each column the type that holds all its values. If none does, as with 7 and "7a", it is text."""
    types: dict[str, pa.DataType] = {}
    for batch in _batches(rows):
        for name in dict.fromkeys(name for row in batch for name in row):
            try:
                batch_type = pa.array([row.get(name) for row in batch]).type
                types[name] = _common_type(name, types.get(name, batch_type), batch_type)
            except pa.ArrowException, OverflowError, UnicodeError:
                types[name] = pa.string()
    for name, column_type in types.items():
        if "struct<>" in str(column_type):  # Parquet cannot store an object that has no keys.
            types[name] = pa.string()
    return types


def _common_type(name: str, first: pa.DataType, second: pa.DataType) -> pa.DataType:
    schemas = [pa.schema({name: first}), pa.schema({name: second})]
    return pa.unify_schemas(schemas, promote_options="permissive")[0].type


def _column(batch: list[Row], field: pa.Field) -> pa.Array:
    name = field.name
    values = [row.get(name) for row in batch]
    if field.type == pa.string():
        values = [None if value is None else to_text(to_cell(value)) for value in values]
    return pa.array(values, field.type)
