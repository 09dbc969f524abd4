"""Folders, their partition columns, and the truth in a file of its own."""

import pytest

from rocsweep.cli.reading.predictions import read_table
from rocsweep.cli.request import Request
from tests.cli.support import FRAME, fails, read, read_paths, report, save


def test_a_partitioned_folder_gives_the_report_of_one_file(tmp_path):
    frame = FRAME.assign(site=FRAME.site.replace("north", "a/b=c d")).sort_values(["site", "y"], kind="stable")
    frame.to_parquet(tmp_path, partition_cols=["site", "y"])
    for name in ("_SUCCESS", ".part.crc", "_temporary/0/part", "report.html"):
        save(tmp_path / name, "not data")
    save(tmp_path / "site=south" / "empty", "")
    arguments = ["--truth", "y", "--score", "new", "--by", "site", "--format", "csv"]
    whole = report(arguments, frame).stdout
    assert report([*arguments, str(tmp_path)]).stdout == whole
    assert report([*arguments, *map(str, sorted(tmp_path.glob("site=*")))]).stdout == whole


def test_partitions_serve_every_format_and_may_be_missing(tmp_path):
    save(tmp_path / "day=10" / "a", "Title\nlabel;p\n1;0,5\n;\n")
    save(tmp_path / "day=2" / "a", '{"label": 0, "p": 0.25}')
    save(tmp_path / "day=3" / "a", {"label": [0], "p": [0.75], "day": [4]})
    save(tmp_path / "day=__HIVE_DEFAULT_PARTITION__" / "a", "label,p\n1,1\n")
    table = read_paths(tmp_path, by=("day",), weight="Day", drop_missing=True)
    assert (table["p"], table["by 0"], table["weight"], table["dropped"]) == ([0.5, 0.25, 0.75], *[[10, 2, 4]] * 2, 1)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("_delta_log/0.json", "Delta Lake"),
        ("metadata/v1.metadata.json", "Iceberg"),
        ("notes.txt", "notes.txt has no column 'label'"),
    ],
)
def test_a_folder_is_read_whole_or_not_at_all(name, message, tmp_path):
    with pytest.raises(ValueError, match="holds no file"):
        read_paths(tmp_path)
    file = save(tmp_path / "part", "label,p\n1,1\n")
    with pytest.raises(ValueError, match="named twice"):
        read_paths(tmp_path, file)
    save(tmp_path / name, "text")
    with pytest.raises(ValueError, match=message):
        read_paths(tmp_path)


def test_the_table_leaves_missing_values_to_its_caller(tmp_path):
    table = read_table(Request((save(tmp_path / "a", "y,p\n1,\n,\n?,0.5\n"),), "y", ("p",)), tmp_path)
    assert [column.missing_rows().tolist() for column in table.columns.values()] == [[False, True], [True, False]]


def test_a_truth_file_in_another_order_gives_the_report_of_one_file(tmp_path):
    frame = FRAME.assign(id=range(len(FRAME)))
    frame[["id", "y", "site"]].sample(frac=1, random_state=0).to_parquet(truth := tmp_path / "truth")
    arguments = ["--truth", "y", "--score", "new", "--by", "site", "--weight", "w", "--format", "csv"]
    joined = report([*arguments, "--truth-file", str(truth), "--on", "id"], frame[["new", "id", "w"]].assign(y=0))
    assert joined.stdout == report(arguments, frame).stdout
    assert "matched on 'id'" in joined.stderr


def test_keys_of_several_columns_and_one_name_for_truth_and_score():
    table = read(
        "user,item,label\naB,1,Spam\nAb,1,spam\nNA,2,ham\naB,2,spam\n",
        truth_file="item;user;label\n2.0;aB;spam\n2.0;NA;spam\n1.0;Ab;ham\n1.0;aB;spam\n",
        scores=("label",),
        score_type="label",
        on=("user", "item"),
    )
    assert (table["truth"], table["p"]) == (["spam", "ham", "spam", "spam"], ["spam", "spam", "ham", "spam"])


@pytest.mark.parametrize(
    ("predicted", "true", "message"),
    [
        ("a b c d", "b a", r"2 of the 4 rows of the predictions.*missing from the truth file.*'c', at .*a, row 3"),
        ("b", "b a", r"1 of the 2 rows of the truth file.*missing from the predictions.*'a', at .*truth, row 2"),
        ("a b b", "a b", r"2 of the 3 rows of the predictions, the key 'id' is repeated.*'b', at .*a, row 2"),
        ("a b", "b a b", r"2 of the 3 rows of the truth file, the key 'id' is repeated.*'b', at .*truth, row 1"),
        ("a ", "a ", r"1 of the 2 rows of the predictions, the key 'id' is empty.*row 2"),
        ("7", "007", r"missing from the truth file.* 7, at"),
    ],
)
def test_every_key_must_be_on_each_side_once(predicted, true, message):
    files = [
        f"id,{name}\n" + "".join(f"{key},1\n" for key in keys.split(" "))
        for name, keys in (("p", predicted), ("label", true))
    ]
    with pytest.raises(ValueError, match=message):
        read(files[0], truth_file=files[1], on=("id",), drop_missing=True)


def test_very_many_keys_of_text_are_matched():
    numbers = range(60_000)
    scores = "id,p\n" + "".join(f"u{i},{i}\n" for i in numbers)
    table = read(scores, truth_file="id,label\n" + "".join(f"u{i},{i % 7}\n" for i in numbers[::-1]), on=("id",))
    assert (table["p"], table["truth"]) == (list(numbers), [i % 7 for i in numbers])


def test_a_fault_in_a_matched_row_is_placed_in_both_files():
    with pytest.raises(ValueError, match=r"a, row 1 with .*truth, row 2: the value in column 'label' is missing"):
        read({"id": [5, 9], "p": [1, 0]}, truth_file={"id": [9, 5], "label": [1, None]}, on=("id",))


def test_mistakes_in_the_options_for_a_truth_file(tmp_path):
    start, truth = ["--truth", "y", "--score", "new"], save(tmp_path / "truth.html", "id,y\n")
    assert "go together" in fails([*start, "--truth-file", truth])
    assert "go together" in fails([*start, "--on", "id"])
    assert "not both" in fails([*start, "--on", "id", "--truth-file", "-"])
    assert "would overwrite the input" in fails([*start, "--on", "id", "--truth-file", truth, "--html", truth])
