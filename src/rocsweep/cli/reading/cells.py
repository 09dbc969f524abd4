"""The columns of one sheet, as numbers or as coded text. Each type is decided from all the rows, never a sample."""

from collections.abc import Sequence

import numpy as np

from rocsweep.arrays import Array
from rocsweep.cached import cached_property
from rocsweep.cli.reading.database import Database, literal, literals
from rocsweep.cli.reading.names import SPACES, quoted
from rocsweep.cli.reading.sheet import Sheet
from rocsweep.data.column import Column

# How R, pandas, Weka, databases and spreadsheets write a value that is missing or could not be computed, in lower case.
MISSING_MARKS = frozenset(
    {
        "",
        "na",
        "n/a",
        "<na>",
        "nan",
        "null",
        "\\n",
        "?",
        "#n/a",
        "#div/0!",
        "#name?",
        "#null!",
        "#num!",
        "#ref!",
        "#value!",
    }
)

MAX_CLASSES = 10_000
_MAX_ENUM = 50_000  # DuckDB takes about 3 s for an enum of a million texts; with few, importing Arrow takes longer

_NATIVE_TYPES = {"BOOLEAN", "FLOAT", "DOUBLE"} | {
    sign + size for sign in ("", "U") for size in ("TINYINT", "SMALLINT", "INTEGER", "BIGINT")
}
# A number with a decimal point is read by `with_point`, which is NULL for anything else. It tries the plain cast
# first, since nearly every cell is plain. 12.5% is read as 12.5e-2, which rounds once and so equals 0.125.
# DuckDB's cast would take 2024_01 for 202401.
MACROS = rf"""
CREATE MACRO tidy(x) AS lower(replace(trim(x, {literal(SPACES)}), '{chr(0x2212)}', '-'));
CREATE MACRO is_missing(x) AS x IS NULL OR tidy(x) IN ({literals([*MISSING_MARKS, "none"])});
CREATE MACRO ungrouped(x) AS CASE
    WHEN regexp_matches(x, '^[+-]?[1-9]\d{{0,2}}([,''\x{{2019}}\pZ]\d{{3}})+(\.\d*)?\pZ?%?$')
    THEN regexp_replace(x, '[,''\x{{2019}}\pZ]', '', 'g') ELSE x END;
CREATE MACRO spelt_out(x) AS CASE x WHEN 'true' THEN '1' WHEN 'false' THEN '0'
    ELSE regexp_replace(ungrouped(x), '\pZ?%$', 'e-2') END;
CREATE MACRO with_point(x) AS CASE WHEN NOT contains(x, '_')
    THEN coalesce(try_cast(x AS DOUBLE), try_cast(spelt_out(tidy(x)) AS DOUBLE)) END;
CREATE MACRO digits(x) AS trim(regexp_replace(spelt_out(tidy(x)), 'e.*|\D', '', 'g'), '0');
CREATE MACRO as_pointed(x) AS CASE WHEN contains(x, '.') THEN translate(x, '.,', ',.') ELSE replace(x, ',', '.') END;
"""


def require_few_classes(column: str, count: int) -> None:
    """Refuses a column of scores or identifiers before each of its values is looked at."""
    if count > MAX_CLASSES:
        raise ValueError(
            f"Column {column!r} must hold at most {MAX_CLASSES:,} different labels, but holds {count:,}. "
            "Does --truth name the right column, and is --score-type label meant?"
        )


class Cells:
    """The `wanted` columns of `sheet`, by their position there. Those at `numeric` share one decimal mark."""

    def __init__(
        self, sheet: Sheet, database: Database, wanted: Sequence[str], numeric: Sequence[int], decimal: str | None
    ) -> None:
        sheet.load(database, wanted)
        self.sheet, self.database, self.wanted, self.given_decimal = sheet, database, wanted, decimal
        types = {name: kind for name, kind, *_ in database.run("DESCRIBE cells")}
        self.types = [types[f"v{i}"] for i in range(len(wanted))]
        self.native = [kind in _NATIVE_TYPES for kind in self.types]
        self.written_numbers = [i for i in numeric if not self.native[i]]

    def _texts(self, i: int) -> str:
        return f"(SELECT v{i}::VARCHAR AS x, number{i} AS is_number FROM cells)"

    def _refusal(self, i: int, condition: str, complaint: str) -> ValueError:
        """About the first cell of a column that meets `condition`."""
        numbered = f"(SELECT row_number() OVER () - 1 AS n, * FROM {self._texts(i)})"
        row, text = self.database.run(f"SELECT min(n), arg_min(x, n) FROM {numbered} WHERE {condition}")[0]
        return ValueError(f"{self.sheet.place(row)}: {quoted(text)} in column {self.wanted[i]!r} {complaint}")

    @cached_property
    def decimal(self) -> str:
        """The mark shown by the first number that can be read in only one way."""
        if self.given_decimal:
            return self.given_decimal
        marked = "NOT is_number AND (contains(x, '.') OR contains(x, ','))"
        one_way = f"{marked} AND (with_point(x) IS NULL) != (with_point(as_pointed(x)) IS NULL)"
        for i in self.written_numbers:
            if found := self.database.first(f"SELECT with_point(x) IS NULL FROM {self._texts(i)} WHERE {one_way}"):
                return "," if found[0] else "."
        two_ways = f"{marked if self.sheet.point_may_group else 'contains(x, chr(44))'} AND with_point(x) IS NOT NULL"
        for i in self.written_numbers:
            if self.database.first(f"SELECT 1 FROM {self._texts(i)} WHERE {two_ways}"):
                complaint = (
                    "may have decimals or thousands, and no other number shows which. Pass --decimal . or --decimal ,"
                )
                raise self._refusal(i, two_ways, complaint)
        return "."

    def numbers(self, i: int) -> Column:
        """Integers if every cell is written as one, and otherwise floats."""
        if self.native[i]:
            return self._as_stored(i)
        text = "x" if self.decimal == "." else "CASE WHEN is_number THEN x ELSE as_pointed(x) END"
        values, missing = self.database.column(f"with_point({text})", self._texts(i))
        unreadable = f"with_point({text}) IS NULL AND NOT is_missing(x)"
        if missing is not None and self.database.first(f"SELECT 1 FROM {self._texts(i)} WHERE {unreadable}"):
            raise self._refusal(
                i,
                unreadable,
                f"is not a number with a decimal {'point' if self.decimal == '.' else 'comma'}. Correct it, or leave "
                "it empty if it is unknown. For a column of predicted classes, pass --score-type label; "
                f"for one of lists or objects, name a part, as in {self.wanted[i]}[1] or {self.wanted[i]}.key.",
            )
        digits = f"spelt_out(tidy({text}))"
        # The first test is quick and settles nearly every cell of a column of integers.
        fractional = (
            f"CASE WHEN try_cast(x AS BIGINT)::VARCHAR = x THEN false "
            f"ELSE NOT is_missing(x) AND NOT regexp_full_match({digits}, '[+-]?[0-9]+') END"
        )
        if self.database.first(f"SELECT 1 FROM {self._texts(i)} WHERE {fractional}"):
            self._refuse_false_ties(i, text, values)
            return Column(self.wanted[i], values, missing=missing)
        if np.isnan(values).any():
            missing, values = Column("", values, missing=missing).missing_rows(), np.nan_to_num(values)
        return Column(self.wanted[i], self._integers(i, values, digits), missing=missing)

    def _refuse_false_ties(self, i: int, text: str, values: Array) -> None:
        """A float cannot keep apart all integers past 2^53, nor all numbers of more than 17 digits."""
        # The length rules out nearly every cell far sooner than the pattern would.
        zeros = " + ".join(f"starts_with(x, '{start}')::INT" for start in ("-", "0", "-0", "0.0", "-0.0", "0.00"))
        long = (
            "CASE WHEN strlen(x) <= 18 + starts_with(x, '0')::INT THEN false "
            rf"WHEN strlen(x) > 18 + {zeros} THEN regexp_matches(x, '[1-9]([.,]?\d){{17}}') END"
        )
        large = np.fmax.reduce(values) >= 2**53 or np.fmin.reduce(values) <= -(2**53)
        if not (large or self.database.first(f"SELECT 1 FROM {self._texts(i)} WHERE {long}")):
            return
        cells = f"(SELECT x, with_point({text}) AS value FROM {self._texts(i)})"
        respelt = f"(SELECT value FROM {cells} WHERE isfinite(value) GROUP BY value HAVING min(x) != max(x))"
        if tied := self.database.first(
            f"SELECT arg_min(x, digits(x)), arg_max(x, digits(x)) FROM {cells} SEMI JOIN {respelt} USING (value) "
            "GROUP BY value HAVING min(digits(x)) != max(digits(x)) ORDER BY value"
        ):
            raise ValueError(
                f"{self.sheet.name}: {quoted(tied[0])} and {quoted(tied[1])} in column {self.wanted[i]!r} differ by "
                "less than a float can hold, so reading them would tie them. Round the column if that is meant, or "
                "write it as 64-bit integers or ranks."
            )

    def _integers(self, i: int, rounded: Array, digits: str) -> Array:
        if np.abs(rounded).max(initial=0) < 2**53:
            return rounded.astype(np.int64)
        exact = f"try_cast({digits} AS {'BIGINT' if rounded.min() < 0 else 'UBIGINT'})"
        too_large = f"{exact} IS NULL AND NOT is_missing(x)"
        if self.database.first(f"SELECT 1 FROM {self._texts(i)} WHERE {too_large}"):
            raise self._refusal(
                i, too_large, "does not fit in 64 bits, and rounding could tie it. Scale the column down."
            )
        return self.database.column(exact, self._texts(i))[0]

    def _as_stored(self, i: int, cast: str = "") -> Column:
        values, missing = self.database.column(f"v{i}{cast}", "cells")
        return Column(self.wanted[i], values, missing=missing)

    def _fits_a_byte(self, i: int) -> bool:
        """Classes usually do, and then take an eighth of the memory. Parquet answers from its statistics."""
        if self.types[i] not in ("INTEGER", "BIGINT"):
            return False
        low, high = self.database.run(f"SELECT min(v{i}), max(v{i}) FROM cells")[0]
        return low is not None and low >= -128 and high <= 127

    def identifiers(self, i: int) -> Column:
        """Like `labels`, but plain integers, of which there may be millions, are not held as text."""
        other = "(try_cast(x AS BIGINT)::VARCHAR = x) IS NOT TRUE"
        if self.native[i] or self.database.first(f"SELECT 1 FROM {self._texts(i)} WHERE {other}"):
            return self.labels(i, are_classes=False)
        return Column(self.wanted[i], self.database.column("x::BIGINT", self._texts(i))[0])

    def labels(self, i: int, *, are_classes: bool) -> Column:
        """Numbers and booleans as the file stores them, and anything else as codes into its distinct texts."""
        if self.native[i]:
            return self._as_stored(i, "::TINYINT" * (are_classes and self._fits_a_byte(i)))
        texts = f"(SELECT coalesce(x, '') AS x FROM {self._texts(i)})"
        self.database.run(f"CREATE OR REPLACE TABLE texts AS SELECT DISTINCT x FROM {texts}")
        count = self.database.run("SELECT count(*) FROM texts")[0][0]
        if are_classes:
            require_few_classes(self.wanted[i], count)
        if count > _MAX_ENUM:
            return Column(self.wanted[i], *self.database.dictionary_encode(texts))
        in_order = "SELECT x FROM texts ORDER BY x"
        self.database.run(f"CREATE OR REPLACE TYPE label AS ENUM ({in_order})")
        distinct = [text for (text,) in self.database.run(in_order)]
        codes, _ = self.database.column("enum_code(x::label)", texts)  # as narrow as the labels allow
        return Column(self.wanted[i], codes.astype(np.int32), np.array(distinct, object))
