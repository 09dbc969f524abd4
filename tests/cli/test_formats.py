"""Each format, bare or compressed, gives the same rows. What cannot be read is named."""

import bz2
import datetime
import gzip
import io
import json
import lzma
import pickle
import tarfile
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest

from rocsweep.cli.reading import archives
from tests.cli.support import FRAME, read, report

Y, P = [1, 0, 1, 0], [0.75, 0.25, 0.5, 0.125]
COLUMNS = {"label": Y, "p": P}
ROWS = [list(row) for row in zip(Y, P, strict=True)]
CSV = pd.DataFrame(COLUMNS).to_csv(index=False)


def written(write, *arguments, **options):
    write(file := io.BytesIO(), *arguments, **options)
    return file.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook(write_only=True)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return written(book.save)


def arrow(columns, new_writer=pa.ipc.new_file):
    table, file = pa.table(columns), io.BytesIO()
    with new_writer(file, table.schema) as writer:
        writer.write_table(table, max_chunksize=3)
    return file.getvalue()


def zipped(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def tarred():
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("a.csv"))
    return file.getvalue()


FORMATS = {
    "CSV": CSV.encode(),
    "numpy.savetxt": written(np.savetxt, ROWS, header="label p"),
    "JSON": json.dumps(COLUMNS).encode(),
    "Parquet": pd.DataFrame(COLUMNS).to_parquet(),
    "Feather": written(pd.DataFrame({"x": 0, "p": P, "label": Y}).to_feather),
    "xlsx": workbook(Data=[["label", "p"], *ROWS]),
    "npz": written(np.savez_compressed, **COLUMNS, unused=np.array([None])),
}
COMPRESSIONS = {
    "bare": bytes,
    "gzip": gzip.compress,
    "bzip2": bz2.compress,
    "xz": lzma.compress,
    "zstd": archives.zstd.compress,
    "zip": lambda content: zipped({"run/": "", "run/data": content, "__MACOSX/run/._data": "x", "README.md": "x"}),
}
VARIETIES = {
    "write.table": '"label" "p" "a note"\n' + "".join(f'"{i}" {y} {p} "a  b"\n' for i, (y, p) in enumerate(ROWS, 1)),
    "write.table with tabs": '"label"\t"p"\n' + "".join(f'"{i}"\t{y}\t{p}\n' for i, (y, p) in enumerate(ROWS, 1)),
    "write.table without row names": '"label" "p"\n' + "".join(f"{y} {p}\n" for y, p in ROWS),
    "aligned columns": pd.DataFrame(COLUMNS).to_string(index=False).replace("\n", "  \r\n"),
    "spaces under a title": "Each label and its p\n\n" + CSV.replace(",", " "),
    "a title with the names as words": "label p\n" + CSV,
    "a comment with the names": "# p, label\n" + CSV,
    "numpy.savetxt with commas": written(np.savetxt, ROWS, delimiter=",", header="seed,1\nlabel,p"),
    "indented JSON columns": json.dumps(COLUMNS, indent=1),
    "indented JSON objects": "\n".join(json.dumps({"label": y, "p": p}, indent=1) for y, p in ROWS),
    "an Arrow stream": arrow(COLUMNS, pa.ipc.new_stream),
    "Feather of categories and halves": arrow(
        {"label": pa.array(list("1010")).dictionary_encode(), "p": np.float16(P)}
    ),
    "npz of odd types": written(np.savez, label=np.array(list("1010"), "S"), p=np.array(P, ">f2")[:, None]),
    "npy records": written(np.save, np.rec.fromarrays([Y, P], names="label,p")),
    "an untidy workbook": workbook(
        Notes=[["About the model"]],
        Empty=[],
        Data=[["Results"], [], [None, "Label ", "P"], [None, True, "75%"], [" "], *([None, *r] for r in ROWS[1:])],
    ),
    "two gzip members": gzip.compress(CSV[:9].encode()) + gzip.compress(CSV[9:].encode()),
    "two zstd frames": archives.zstd.compress(CSV[:9].encode()) + archives.zstd.compress(CSV[9:].encode()),
    "gzip in a zip": zipped({"a.csv.gz": gzip.compress(CSV.encode())}),
}


@pytest.mark.parametrize("compression", COMPRESSIONS)
@pytest.mark.parametrize("form", FORMATS)
def test_every_format_in_every_compression(form, compression):
    table = read(COMPRESSIONS[compression](FORMATS[form]))
    assert (table["truth"], table["p"]) == (Y, P)


@pytest.mark.parametrize("variety", VARIETIES)
def test_varieties_of_the_formats(variety):
    table = read(VARIETIES[variety])
    assert (table["truth"], table["p"]) == (Y, P)


def test_all_formats_make_one_table():
    table = read(*FORMATS.values(), names=FORMATS)
    assert (table["truth"], table["p"]) == (Y * len(FORMATS), P * len(FORMATS))


def test_a_workbook_on_standard_input_gives_the_report_of_its_csv():
    frame, arguments = FRAME.round(6), "--truth y --score new --by site --format csv"
    assert report(arguments, written(frame.to_excel)).stdout == report(arguments, frame).stdout


def test_spaces_inside_quotes_are_kept():
    assert read(VARIETIES["write.table"], by=("a note",))["by 0"] == ["a  b"] * 4


@pytest.mark.parametrize(
    "content",
    [
        *(pd.DataFrame(COLUMNS).to_csv(index=False, header=False, sep=delimiter) for delimiter in ",;\t| "),
        pd.DataFrame(COLUMNS).to_csv(index=False, header=False, sep=";", decimal=","),
        "".join(f"{y}, {p}, a{';' * y}\n" for y, p in ROWS),
        written(np.savetxt, ROWS, header="made by a test"),
        written(np.save, np.array(ROWS)),
        workbook(Data=ROWS),
    ],
    ids=range(10),
)
def test_columns_are_numbered_from_one_without_a_header(content):
    table = read(content, truth="1", scores=("2",), no_header=True)
    assert (table["truth"], table["p"]) == (Y, P)


def test_a_header_that_is_absent_or_present_is_pointed_out():
    with pytest.raises(ValueError, match="pass --no-header"):
        read("0,0.25\n0,0.5\n", truth="1", scores=("2",))
    with pytest.raises(ValueError, match=r"no column '0'.*numbered from 1"):
        read("0,0.25\n", truth="0", scores=("1",), no_header=True)
    with pytest.raises(ValueError, match=r"row 1 \(line 1\): 'p' in column '2' is not a number"):
        read(CSV, truth="1", scores=("2",), no_header=True)


PAIRS = [[1 - p, p] for p in P]
NESTED = {"label": Y, "prob": PAIRS, "out": [{"Spam": p, "a.b": [{"c": p}]} for p in P]}
NESTED_FORMATS = {
    "Parquet": NESTED,
    "Feather": arrow(NESTED),
    "JSON Lines": pd.DataFrame(NESTED).to_json(orient="records", lines=True),
    "JSON columns": json.dumps(NESTED),
    "JSON in CSV": pd.DataFrame(NESTED).map(json.dumps).to_csv(sep=";"),
}


@pytest.mark.parametrize("form", NESTED_FORMATS)
def test_a_column_may_be_a_path(form):
    paths = ("prob[1]", "out.Spam", 'out["a.b"][0].c')
    table = read(NESTED_FORMATS[form], scores=paths, decimal=",")
    assert [table[f"score {i}"] for i in range(3)] == [P] * 3
    for absent in ("prob[2]", "prob.spam", "out.ham", "label[0]"):
        with pytest.raises(ValueError, match="has no column"):
            read(NESTED_FORMATS[form], scores=(absent,))
    with pytest.raises(ValueError, match=r"name a part, as in prob\[1\]"):
        read(NESTED_FORMATS[form], scores=("prob",))


def test_paths_into_matrices_and_maps():
    table = read(written(np.savez, label=Y, prob=np.asfortranarray(PAIRS, np.float32)), scores=("prob[1]",))
    assert (table["p"], table["dtype"]) == (P, np.float32)
    maps = pa.array([[("ham", 1 - p), ("spam", p)] for p in P], pa.map_(pa.string(), pa.float64()))
    assert read({"label": Y, "out": maps}, scores=("out.spam",))["p"] == P
    assert read({"label": Y, "p": [{"new": 0}] * 4, "p.new": P}, scores=("p.new",))["p"] == P


def test_a_workbook_keeps_its_types_and_its_row_numbers():
    rows = [["Title"], ["label", "p", "day"], [1, 1.125, datetime.date(2024, 2, 1)], [], [0, "#DIV/0!", "x"]]
    table = read(workbook(Data=rows), by=("day",), decimal=",", drop_missing=True)
    assert (table["p"], table["by 0"]) == ([1.125], ["2024-02-01"])
    with pytest.raises(ValueError, match="row 5: the value in column 'p' is missing"):
        read(workbook(Data=rows))


def test_several_sheets_with_the_columns_are_asked_about():
    content = workbook(Train=[["label", "p"], [1, 1]], Test=[["label", "p"], *ROWS])
    for sheet in (None, "Other"):
        with pytest.raises(ValueError, match=r"'Train', 'Test'\. Name one with --sheet"):
            read(content, sheet=sheet)
    assert read(content, sheet="test")["p"] == P


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (pickle.dumps(COLUMNS), "is a Python pickle"),
        (tarred(), "is a tar archive"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "is an .xls workbook"),
        (zipped({"META-INF/manifest.xml": ""}), "other than .xlsx"),
        (zipped({"train.csv": CSV, "test.csv": CSV}), "holds 2: 'train.csv, test.csv'"),
        (zipped({"xl/workbook.xml": "<"}), "damaged workbook"),
        (gzip.compress(gzip.compress(gzip.compress(gzip.compress(b"a")))), "more than 3 layers"),
        (written(np.savez, label=np.array([1, None]), p=[1, 2]), "array of Python objects"),
        (written(np.savez, label=Y, p=P[1:]), "'label' has 4, 'p' has 3"),
        (json.dumps({"label": Y, "p": P[1:]}), "'label' has 4, 'p' has 3"),
        (pd.DataFrame(COLUMNS).to_json(), "orient='records'"),
        (json.dumps({"rows": [{"label": 1, "p": 1}]}), "save that list by itself"),
        ('# made today\n{"label": 1, "p": 1}\n', "If it is JSON"),
        (FORMATS["Feather"][:-20], "cannot be read as Feather"),
        (CSV.encode("utf-16-le"), "needs --encoding"),
        ("label p g\n1 0.5 a\n0 0.5 New York\n", "row 2 .*Put quotes around any value that holds ' '"),
        ("label p g\n1 0.5 a\n0  7\n", "row 2 .*Complete or remove"),
        (workbook(Data=[["Title"], ["y", "q"], [1, 1]]), "Its columns are 'y', 'q'"),
        (workbook(Data=[[1, 0.5], ["label", "p"], [0, 0.5]]), "looks like a row"),
        (workbook(Data=[["label", "p"]]), "no rows"),
        ("x" * (1 << 23), "longer than the limit"),
        *((COMPRESSIONS[kind](CSV.encode())[:-6], f"incomplete {kind}") for kind in ("bzip2", "xz", "zstd", "zip")),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 60 else "",
)
def test_what_cannot_be_read_is_named(content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


@pytest.mark.parametrize(
    "pack",
    [
        *(COMPRESSIONS[kind] for kind in ("gzip", "bzip2", "xz", "zstd", "zip")),
        lambda content: zipped({"xl/workbook.xml": content}),
        lambda content: zipped({"p.npy": content}),
        lambda content: gzip.compress(gzip.compress(content)),
    ],
)
def test_an_archive_that_expands_too_far_is_refused(pack, monkeypatch):
    monkeypatch.setattr(archives, "MAX_UNCHECKED_BYTES", 1 << 20)
    with pytest.raises(ValueError, match="expands past the limit, which is 200 times its size or 1 MiB"):
        read(pack(b"\n" * (1 << 21)))


def test_a_large_archive_is_refused_early_and_only_for_its_ratio(monkeypatch, tmp_path):
    monkeypatch.setattr(archives, "MAX_UNCHECKED_BYTES", 1000)
    assert len(read(gzip.compress(FRAME.to_csv().encode()), truth="y", scores=("new",))["p"]) == len(FRAME)
    (path := tmp_path / "a.gz").write_bytes(gzip.compress(bytes(1 << 20)) * 10_000)
    with pytest.raises(ValueError, match="expands past"):
        archives.Unpacker("a.gz", path).unpack(tmp_path)
    assert (tmp_path / "layer0").stat().st_size < 100 << 20
