"""Files as people save them give the rows of a clean one, or a message that names the cause."""

import datetime
import decimal
import gzip
import json

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rocsweep.cli.reading.database import Database, literal
from rocsweep.cli.reading.predictions import read_predictions
from rocsweep.cli.request import Request
from tests.cli.support import read

CLEAN = "id,label,p\n1,spam,0.9\n2,ham,0.25\n3,spam,0.5\n4,ham,0.125\n5,spam,1\n"
LABELS, SCORES = ["spam", "ham", "spam", "ham", "spam"], [0.9, 0.25, 0.5, 0.125, 1.0]
RECORDS = [{"label": label, "p": p} for label, p in zip(LABELS, SCORES, strict=True)]
JSON_LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def scored(*cells, delimiter=","):
    return f"label{delimiter}p\n" + "".join(f'{i % 2}{delimiter}"{cell}"\n' for i, cell in enumerate(cells))


SAVED_AS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": EUROPEAN,
    "tabs and decimal commas": EUROPEAN.replace(";", "\t"),
    "byte-order mark": "\ufefflabel,p\n" + "".join(f"{r['label']},{r['p']}\n" for r in RECORDS),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 3),
    "no last line end": CLEAN.rstrip(),
    "titles": "Model run, March\n\nMade by Ann;;\n" + CLEAN,
    "a title that names a column": "label,,\n" + CLEAN,
    "a title with a quote": 'The 5" screens\n"Two\nlines"\n' + CLEAN,
    "Excel's separator line": "sep=;\n" + EUROPEAN,
    "empty rows": "\n\n" + CLEAN.replace("\n3", "\n\n,,\n   \n , , \n3") + ",,\n\n",
    "stray spaces": CLEAN.replace(",", " , ").replace("\n", "\u00a0\n"),
    "spaces around quotes": CLEAN.replace(",spam,", ', "spam" ,'),
    "quotes": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "a field over two lines": CLEAN.replace("\n2,", '\n"two,\n""lines""",'),
    "a header over two lines": CLEAN.replace("id,", '"row\nid",'),
    "trailing delimiters": CLEAN.replace("\n", ",\n"),
    "trailing delimiters on the rows alone": CLEAN.replace("\n", ",,\n").replace("p,,", "p"),
    "trailing delimiters after another column": CLEAN.replace("\n", ",x,\n").replace("p,x,", "p,note"),
    "a trailing delimiter on the header alone": CLEAN.replace("p\n", "p,\n"),
    "case of names": CLEAN.replace("label,p", "Label,P"),
    "case of labels": CLEAN.replace("3,spam", "3,SPAM"),
    "a full stop after a label": CLEAN.replace("3,spam", "3,spam."),
    "full-width letters": CLEAN.replace("3,spam", "3,\uff53pam"),
    "percentages": "label,p\nspam,90%\nham,25 %\nspam,50%\nham,12.5%\nspam,100%\n",
    "gzip": gzip.compress(EUROPEAN.encode()),
    "JSON Lines": JSON_LINES,
    "JSON Lines from Windows": "\ufeff" + JSON_LINES.replace("\n", "\r\n\r\n"),
    "JSON Lines with a change of case": JSON_LINES.replace('"p": 1.0', '"P": "1"'),
    "gzipped JSON Lines": gzip.compress(JSON_LINES.encode()),
    "a JSON array": json.dumps(RECORDS, indent=2),
    "Parquet": {"extra": [[{"a": 1}]] * 5, "label": LABELS, "P": SCORES},
    "Parquet categories": {"label": pa.array(LABELS).dictionary_encode(), "p": SCORES},
    "Parquet decimals": {"label": LABELS, "p": [decimal.Decimal(str(p)) for p in SCORES]},
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_every_form_gives_the_clean_rows(form):
    table = read(SAVED_AS[form])
    assert (table["truth"], table["p"], table["dropped"]) == (LABELS, SCORES, 0)


def test_what_was_skipped_or_merged_is_stated():
    assert "header is on line 4; lines of titles skipped: 2" in read(SAVED_AS["titles"])["notes"]
    assert "Empty rows skipped: 4" in read(SAVED_AS["empty rows"])["notes"]
    assert "'SPAM' as 'spam'" in read(SAVED_AS["case of labels"])["notes"]
    assert read(CLEAN)["notes"] == ""


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_must_be_named(encoding):
    content = (CLEAN + "6,ham,0.1\n" * 50_000 + "7,späm,0.2\n").encode(encoding)
    with pytest.raises(ValueError, match=r"is not utf-8 text.*--encoding"):
        read(content)
    assert read(content, encoding=encoding)["truth"][-1] == "späm"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace(",p", ",prob"), r"no column 'p'. Its columns are 'id', 'label', 'prob'\."),
        ("Title\n" + EUROPEAN.replace("label;p", "y;z"), r"Its columns are 'id', 'y', 'z'\."),
        (JSON_LINES.replace('"p"', '"q"'), r"Its columns are 'label', 'q'\."),
        ({"label": [1], "q": [1]}, r"Its columns are 'label', 'q'\."),
        (CLEAN.replace("id,", "p,"), r"more than one column called 'p': 'p' \(column 1\) and 'p' \(column 3\)"),
        (
            "Title\n" + CLEAN.replace("\n3,spam,0.5", "\n\n3,spam,high"),
            r"row 3 \(line 6\): 'high' in column 'p' is not a",
        ),
        (JSON_LINES + '\n{"label": "ham", "p": [0.1, 0.9]}', r"row 6 \(line 7\): '\[0.1,0.9\]' in column 'p'"),
        (JSON_LINES + '{"label": "ham"}', r"row 6 \(line 6\): the value in column 'p' is missing"),
        (JSON_LINES + '{"label": "ham", "p": 0.', r"cannot be read: Malformed JSON"),
        (CLEAN + "6,ham,0,75\n", r"row 6 \(line 7\): the header has 3 fields, but this row has 4: '6,ham,0,75'"),
        (CLEAN + "6,ham,0.1,,,,,,,,x\n", r"row 6 \(line 7\): the header has 3 fields, but this row has 11"),
        ("label,p,age\n1,0.5,30\n0,41\n", r"row 2 \(line 3\): the header has 3 fields, but this row has 2"),
        (CLEAN.replace("3,spam", '3,"spam'), r"line 4: a quoted field does not end"),
        (CLEAN.replace("0.125", '"0.125'), r"lines? 5.*--quoting none"),
        ('label\tp\tnote\n1\t0.5\t"So\n0\t0.1\tx\n0\t0.2\t5"\n', r"lines 2 to 4 may be separate rows"),
        (CLEAN + "6,,\n", r"row 6 \(line 7\): the value in column 'label' is missing.*--drop-missing"),
        (CLEAN + "6,NA,0.5\n", r"column 'label' is missing"),
        (CLEAN + CLEAN, r"row 6 \(line 7\): 'p' in column 'p' is not a number"),
        (EUROPEAN + "6;ham;0.75\n", r"'0.75' in column 'p' is not a number with a decimal comma"),
        (scored("1,234", "5"), r"row 1 \(line 2\): '1,234' in column 'p' may have decimals or thousands.*--decimal"),
        (
            scored("5", "1.234", delimiter=";"),
            r"row 2 \(line 3\): '1.234' in column 'p' may have decimals or thousands",
        ),
        (scored("1", str(2**64)), r"row 2 \(line 3\).*does not fit in 64 bits"),
        pytest.param("label,p\n" + "".join(f"{i},1\n" for i in range(10_001)), "at most 10,000", id="many labels"),
        (scored("0.5", "2024_01"), r"row 2 \(line 3\): '2024_01' in column 'p' is not a number"),
        (scored(2**53 + 1, 2**53, 0.5), r"'9007199254740992' and '9007199254740993'.*would tie"),
        (scored(0.5, 0.25) + "None,0.1\n", r"row 3 \(line 4\): the value in column 'label' is missing"),
        ("label,p\n1,1,0.9\n", "starts with its name"),
        ("label,p\n", "no rows"),
        ({"label": pa.array([], pa.string()), "p": pa.array([], pa.float64())}, "no rows"),
        (" \n", "is empty"),
        (gzip.compress(CLEAN.encode())[:-12], "damaged or incomplete gzip"),
        (b"PAR1 and no more", "cannot be read"),
        (b"PK\x03\x04", "damaged or incomplete zip"),
    ],
)
def test_a_fault_is_named_with_its_place(content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("content", "options", "values"),
    [
        (scored("1,234", "0,5"), {}, [1.234, 0.5]),
        (scored("1,234", "0.5"), {}, [1234.0, 0.5]),
        (scored("1.234", "5"), {}, [1.234, 5.0]),
        (scored("1.234", "1.234,5", "1\u202f234,5", delimiter=";"), {}, [1234.0, 1234.5, 1234.5]),
        (scored("1,234", "5"), {"decimal": ","}, [1.234, 5.0]),
        (scored("1,234", "5"), {"decimal": "."}, [1234, 5]),
        (scored("\u22120.5", "+1E-3", "-Inf", ".5"), {}, [-0.5, 0.001, -np.inf, 0.5]),
        (scored("TRUE", "false"), {}, [1, 0]),
        (scored("1.0", "0.0"), {}, [1.0, 0.0]),
        (scored(2**53 + 1, -(2**53)), {}, [2**53 + 1, -(2**53)]),
        (scored(2**64 - 1, 0), {}, [2**64 - 1, 0]),
        (scored(1, "NaN", "", "#N/A", "null", 0), {"drop_missing": True}, [1, 0]),
    ],
)
def test_numbers_keep_their_value_and_their_kind(content, options, values):
    found = read(content, **options)["p"]
    assert (found, type(found[0])) == (values, type(values[0]))


@given(st.lists(st.floats(allow_nan=False), min_size=1, max_size=30), st.sampled_from(".,"))
def test_floats_arrive_bit_for_bit(values, mark):
    values = [0.5, *values]
    assert read(scored(*(repr(value).replace(".", mark) for value in values)))["p"] == values
    assert read("".join(json.dumps({"label": 1, "p": value}) + "\n" for value in values))["p"] == values


@pytest.mark.parametrize("line", ["{},{}\n", '{{"label": "{}", "p": "{}"}}\n'])
def test_an_oddity_on_the_last_row_of_a_long_file_counts(line):
    start = "label,p\n" * (line[1] == "}") + (line.format(0, 0) + line.format(1, 1)) * 150_000
    table = read(start + line.format("maybe", 0.5))
    assert (len(table["p"]), table["p"][-3:], table["truth"][-3:]) == (300_001, [0, 1, 0.5], ["0", "1", "maybe"])
    with pytest.raises(ValueError, match=r"row 300001 \(line 30000[12]\): '0.5.1'"):
        read(start + line.format(1, "0.5.1"))


def test_rows_keep_their_order_across_threads_and_row_groups():
    numbers = np.arange(2_200_000)
    table = read("label,p\n" + "".join([f"c{i % 7},{i}\n" for i in numbers.tolist()]))
    assert table["p"] == numbers.tolist()
    assert table["truth"] == [f"c{i % 7}" for i in range(len(numbers))]


def test_several_files_of_different_kinds_are_one_table():
    table = read(
        "label,p,g\n1,0.5,7\n0,0.25,10\n",
        "G;P;LABEL\n7;0,75;TRUE\n",
        {"label": [False, None], "p": [1, 0], "g": [10.0, 7.0]},
        by=("g",),
        drop_missing=True,
    )
    assert (table["truth"], table["p"], table["by 0"]) == ([1, 0, 1, 0], [0.5, 0.25, 0.75, 1.0], [7, 10, 7, 10])
    assert table["dropped"] == 1
    with pytest.raises(ValueError, match=r"second, row 2 \(line 3\): the value in column 'p' is missing"):
        read(CLEAN, "label,p\nham,0.1\nham,\n", names=["first", "second"])
    with pytest.raises(ValueError, match="named twice"):
        read(CLEAN, CLEAN, names=["a", "a"])
    with pytest.raises(ValueError, match="would round some"):
        read(scored(2**53 + 1), scored(0.5))
    assert read("label,p\n", CLEAN)["p"] == SCORES


def test_parquet_keeps_its_types():
    day = datetime.date(2024, 2, 1)
    table = read({"label": [True], "p": np.float32([0.7]), "g": [day]}, by=("g",))
    assert (table["dtype"], table["truth"], table["by 0"]) == (np.float32, [True], ["2024-02-01"])
    assert read({"label": [1], "p": [0.1], "P": [0.2]}, scores=("P",))["p"] == [0.2]


def test_keys_are_not_retyped():
    table = read("label,p,g\n1,1,007\n1,1,7\n1,1,NA\n1,1,1.10\n1,1,1.1\n", by=("g",))
    assert table["by 0"] == ["007", "7", "NA", "1.10", "1.1"]


@pytest.mark.parametrize("name", ['a"b', "it's", "x'); SELECT 1; --", "a.b/c~0", "$.p", "*", "größe", "[1]", "0"])
def test_a_column_may_have_any_name(name):
    header = '"' + name.replace('"', '""') + '"'
    for content in (
        f"label,other,{header}\n1,0,0.5\n",
        json.dumps({"label": 1, name: 0.5}),
        {"label": [1], name: [0.5]},
    ):
        assert read(content, scores=(name,))["p"] == [0.5]


@pytest.mark.parametrize("name", ["run[1].parquet", "run?.parquet", "ru*.parquet", "it's.parquet", "p=0.1/a.parquet"])
def test_a_file_name_is_no_pattern(name, tmp_path):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    pq.write_table(pa.table({"label": [0], "p": [0.9]}), tmp_path / "run1.parquet")
    pq.write_table(pa.table({"label": [1], "p": [0.5]}), tmp_path / name)
    table = read_predictions(Request((str(tmp_path / name),), "label", ("p",)), tmp_path)
    assert table.columns["score 0"].values.tolist() == [0.5]


def test_duckdb_can_read_only_the_file_named_and_fetches_no_extension(tmp_path):
    named, other = tmp_path / "named.csv", tmp_path / "other.csv"
    named.write_text(CLEAN)
    other.write_text(CLEAN)
    database = Database([named], tmp_path)
    assert database.run(f"SELECT count(*) FROM read_csv({literal(str(named))})") == [(5,)]
    with pytest.raises(duckdb.PermissionException):
        database.run(f"SELECT * FROM read_csv({literal(str(other))})")
    settings = dict(database.run("SELECT name, value FROM duckdb_settings()"))
    for name in ("autoinstall_known_extensions", "autoload_known_extensions", "enable_external_access"):
        assert settings[name] == "false"
    assert settings["lock_configuration"] == "true"


def test_whole_numbers_saved_as_floats_are_the_same_labels_and_keys():
    as_floats = f"label,p,g\n{1:.18e},0.5,7.0\n{0:.18e},0.5,10.0\n"
    table = read("label,p,g\n1,0.5,7\n0,0.5,10\n", as_floats, by=("g",), cluster="g")
    assert (table["truth"], table["by 0"], table["cluster"]) == ([1, 0] * 2, [7, 10] * 2, [0, 1] * 2)


STRAY_QUOTES = 'label\tp\tnote\n1\t{}\t"hello\n0\t{}\ta\n1\t{}\tb\n0\t{}\tbye"\n1\t{}\tc\n'


@pytest.mark.parametrize("delimiter", "\t,;|")
@pytest.mark.parametrize(
    ("cells", "options", "values"),
    [
        ("a b a b b", {"score_type": "label"}, list("ababb")),
        ("90% 25% 50% 10% 5%", {}, [0.9, 0.25, 0.5, 0.1, 0.05]),
        ("9 NA 5 1 3", {"drop_missing": True}, [9, 5, 1, 3]),
    ],
)
def test_stray_quotes_swallow_no_row(cells, options, values, delimiter):
    content = STRAY_QUOTES.format(*cells.split()).replace("\t", delimiter)
    with pytest.raises(ValueError, match=r"lines 2 to 5 .* --quoting none.* --quoting csv"):
        read(content, **options)
    assert read(content, quoting="none", **options)["p"] == values
    assert read(content, quoting="csv", **options)["p"] == [values[0], values[-1]]


@pytest.mark.parametrize(
    "content",
    [
        'label,p,"note\n1,0.5,a\n0,0.25,b"\n1,0.75,c\n',
        'label,p,"note\n1,0.5,a\n0,0.25,b\n1,0.75,c\n',
        'note,label,p\n"a,1,0.5\n\nb",0,0.25\nc,1,0.75\n',
        'label\tp\tnote\n1\t0.5\t"So" she said\n0\t0.25\tb\n1\t0.75\tc\n',
    ],
)
def test_the_advice_about_a_quote_gives_every_row(content):
    with pytest.raises(ValueError, match="--quoting none"):
        read(content)
    assert read(content, quoting="none")["p"] == [0.5, 0.25, 0.75]


@pytest.mark.parametrize(
    ("content", "row"),
    [
        ("label,amount,p,notes\n0,5,0.2,\n1,1,000,0.8,\n", 2),
        ("label,amount,p,notes\n1,1,000,0.8,\n0,5,0.2,\n", 1),
        ("label,amount,p,notes\n1,1,000,0.8,\n", 1),
        ("label,amount,p,notes,\n0,5,0.2,\n1,1,000,0.8,\n", 2),
        ("label,amount,p\n0,5,0.2\n1,1,000,\n", 2),
        ("label,p,notes\n0,0,25,\n1,0,75,\n", 1),
        ("label\tnote\tp\tmore\n0\ta\t0.2\t\n1\tb\t7\t0.8\t\n", 2),
    ],
)
def test_a_shifted_row_is_refused_though_its_last_field_is_empty(content, row):
    with pytest.raises(ValueError, match=rf"row {row} \(line {row + 1}\).*fields.*Put quotes around"):
        read(content)


def test_rows_above_the_header_are_not_skipped_as_titles():
    with pytest.raises(ValueError, match=r"line 1 looks like a row.*header is on line 6"):
        read("".join(sorted(CLEAN.splitlines(keepends=True))))


@pytest.mark.parametrize(
    "content",
    [
        *(f"label{delimiter}p\n1{delimiter}1.250\n0{delimiter}980\n" for delimiter in "\t;|"),
        '{"label": 1, "p": "1.250"}\n{"label": 0, "p": "980"}\n',
        {"label": [1, 0], "p": ["1.250", "980"]},
    ],
)
def test_a_point_that_may_mark_thousands_is_asked_about(content):
    with pytest.raises(ValueError, match=r"'1.250' in column 'p' may have decimals or thousands.*--decimal"):
        read(content)
    assert (read(content, decimal=",")["p"], read(content, decimal=".")["p"]) == ([1250, 980], [1.25, 980])


@pytest.mark.parametrize("mark", [None, ","])
def test_typed_numbers_have_no_decimal_mark(mark):
    assert read('{"label": 1, "p": 1.125}\n{"label": 0, "p": "0,5"}\n', decimal=mark)["p"] == [1.125, 0.5]
    assert read('[{"label": 1, "p": 1.125}]', decimal=mark)["p"] == [1.125]
    table = read({"label": [1], "p": [decimal.Decimal("1.125")], "w": ["0,5"]}, weight="w", decimal=mark)
    assert (table["p"], table["weight"]) == ([1.125], [0.5])


def test_scores_that_differ_are_never_tied_by_rounding():
    cells = ["0.1", "0.100000000000000001"]
    for content in (scored(*cells), {"label": [0, 1], "p": list(map(decimal.Decimal, cells))}):
        with pytest.raises(ValueError, match=r".100000000000000001'.* would tie"):
            read(content)
    assert read(scored("0.5", f"{0.5:.18e}", f"{0.1:.18e}"))["p"] == [0.5, 0.5, 0.1]


def test_keys_that_differ_stay_apart():
    keys = ["aB", "Ab", "x²", "x2", "a b", "a\u00a0b", "a  b", "1", "1.0", "1.1"]
    for content in (
        "label,p,g\n" + "".join(f"1,1,{key}\n" for key in keys),
        json.dumps([{"label": 1, "p": 1, "g": key} for key in keys]),
        {"label": [1] * len(keys), "p": [1] * len(keys), "g": keys},
    ):
        table = read(content, by=("g",), cluster="g")
        assert (table["by 0"], len(set(table["cluster"]))) == (keys, len(keys))
    assert read("label,p,g\n1,1,\u00e9\n1,1,e\u0301 \n1,1,\u00e9\n", by=("g",))["by 0"] == ["\u00e9"] * 3


@pytest.mark.parametrize("unknown", ["?", "None", "#VALUE!"])
def test_unknown_truth_is_missing(unknown):
    labels = ["yes", "no", unknown]
    for content in (
        "label,p\n" + "".join(f"{label},1\n" for label in labels),
        json.dumps([{"label": label, "p": 1} for label in labels]),
        {"label": labels, "p": [1] * 3},
    ):
        with pytest.raises(ValueError, match=r"row 3.*column 'label' is missing"):
            read(content, positive=("yes",))
        assert read(content, positive=("yes",), drop_missing=True)["truth"] == ["yes", "no"]


def test_none_is_a_class_unless_two_others_stand_beside_it():
    three = "label,p\nNone,0.1\nmild,0.2\nsevere,0.3\n"
    with pytest.raises(ValueError, match="If None is a class"):
        read(three, positive=("severe",))
    assert "read 'None' as missing" in read(three, drop_missing=True)["notes"]
    assert read(three, positive=("none",))["truth"] == ["None", "mild", "severe"]
    assert read(three + "fatal,0.4\n")["truth"] == ["None", "mild", "severe", "fatal"]
    assert read("label,p\nNone,0\nfraud,1\n", score_type="label")["truth"] == ["None", "fraud"]


def test_a_backslash_in_a_name_is_no_folder(tmp_path):
    (tmp_path / "a").mkdir()
    pq.write_table(pa.table({"label": [0], "p": [0.9]}), tmp_path / "a" / "b[1].parquet")
    pq.write_table(pa.table({"label": [1], "p": [0.5]}), named := tmp_path / "a\\b[1].parquet")
    table = read_predictions(Request((str(named),), "label", ("p",)), tmp_path)
    assert table.columns["score 0"].values.tolist() == [0.5]
