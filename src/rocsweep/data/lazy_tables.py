"""Tables that are not in memory, read a batch at a time by their own libraries."""

from collections.abc import Iterator, Sequence
from typing import Any

BATCH_ROWS = 1 << 20

_KINDS = {
    ("polars", "LazyFrame"): "polars",
    ("duckdb", "DuckDBPyRelation"): "duckdb",
    ("pyarrow", "Dataset"): "dataset",
    ("pyarrow", "RecordBatchReader"): "reader",
    ("pyarrow", "Scanner"): "scanner",
    ("pyspark", "DataFrame"): "spark",
}


def kind_of(table: Any) -> str | None:
    """None for a table in memory, or one of Dask's, whose columns are lazy themselves."""
    if type(table).__module__.startswith("pyspark.pandas"):
        raise TypeError("data must be a Spark DataFrame, but is one of pandas on Spark. Call .to_spark() on it.")
    names = ((base.__module__.partition(".")[0].lstrip("_"), base.__name__) for base in type(table).__mro__)
    return next((_KINDS[name] for name in names if name in _KINDS), None)


def names_of(table: Any) -> list[str]:
    """Without reading a row."""
    kind = kind_of(table)
    if kind in ("duckdb", "spark"):
        return list(table.columns)
    if kind == "polars":
        return list(table.collect_schema())
    return list((table.projected_schema if kind == "scanner" else table.schema).names)


def read_parts(table: Any, names: Sequence[str]) -> Iterator[Any]:
    """These columns as tables in memory, in one pass. There is at least one, which may be empty."""
    if (kind := kind_of(table)) == "polars":
        return _polars_parts(table, names)
    if kind == "duckdb":
        quoted = ", ".join('"' + name.replace('"', '""') + '"' for name in names)
        return arrow_parts(table.project(quoted).to_arrow_reader(BATCH_ROWS), names)
    if kind == "dataset":
        return arrow_parts(_scanner(table, names).to_reader(), names)
    return arrow_parts(table.to_reader() if kind == "scanner" else table, names)


def _scanner(dataset: Any, names: Sequence[str]) -> Any:
    from pyarrow import dataset as datasets

    # By default Arrow buffers a whole Parquet file's columns, and its threads run far ahead of a slower consumer.
    options = {"batch_size": BATCH_ROWS, "batch_readahead": 2, "fragment_readahead": 1, "use_threads": False}
    if isinstance(getattr(dataset, "format", None), datasets.ParquetFileFormat):
        options["fragment_scan_options"] = datasets.ParquetFragmentScanOptions(pre_buffer=False)
    return dataset.scanner(columns=list(names), **options)


def _polars_parts(frame: Any, names: Sequence[str]) -> Iterator[Any]:
    import polars

    # By place, since Polars takes some names for patterns.
    chosen, part = frame.select(polars.nth([names_of(frame).index(name) for name in names])), None
    for part in chosen.collect_batches(chunk_size=BATCH_ROWS):
        yield part
    if part is None:
        yield polars.DataFrame(schema=chosen.collect_schema())


def arrow_parts(reader: Any, names: Sequence[str]) -> Iterator[Any]:
    """Short batches are joined, since each part has a fixed cost."""
    import pyarrow

    batches, rows, is_first = [], 0, True
    for batch in reader:
        batches.append(batch.select(list(names)))
        if (rows := rows + len(batch)) >= BATCH_ROWS // 2:
            yield pyarrow.Table.from_batches(batches)
            batches, rows, is_first = [], 0, False
    if batches:
        yield pyarrow.Table.from_batches(batches)
    elif is_first:
        yield reader.schema.empty_table().select(list(names))


def joined(parts: Sequence[Any]) -> Any:
    """The parts of one table, with no copy."""
    if hasattr(parts[0], "column_names"):
        import pyarrow

        return pyarrow.concat_tables(parts)
    import polars

    return polars.concat(parts)


def size_of(part: Any) -> int:
    """In bytes."""
    return int(part.nbytes if hasattr(part, "column_names") else part.estimated_size())
