import io
import json
import os
import pickle
import struct
import zlib
from unittest import mock

import numpy as np
import pytest

import rocsweep as rs
from tests.streaming.examples import example


@pytest.mark.parametrize(
    "labels",
    [[True, False], [2.0, -1.0], ["é", "b"], np.array(["a", "b"], object), [b"a", b"b"], np.array([1, 2], "M8[D]")],
    ids=str,
)
def test_labels_keep_their_type(labels, tmp_path):
    counter = rs.ConfusionCounter()
    counter.update(labels, labels)
    counter.save(tmp_path / "counts")
    assert repr(rs.load(str(tmp_path / "counts")).labels) == repr(counter.labels)


def test_every_truncation_and_every_flipped_bit_is_noticed():
    whole = example("thresholds").to_bytes()
    for i in range(1, len(whole)):
        with pytest.raises(ValueError, match="is truncated"):
            rs.load(io.BytesIO(whole[:i]))
        with pytest.raises(ValueError, match=r"damaged|truncated|newer|not a rocsweep file"):
            rs.load(io.BytesIO(whole[:i] + bytes([whole[i] ^ 1 << i % 8]) + whole[i + 1 :]))
    with pytest.raises(ValueError, match="damaged"):
        rs.load(io.BytesIO(whole + b"\0"))


@pytest.mark.parametrize("content", [b"", b"y,score\n1,0.5\n", pickle.dumps(rs.ConfusionCounter())])
def test_a_foreign_file(content, tmp_path):
    (tmp_path / "other").write_bytes(content)
    with pytest.raises(ValueError, match="other' is not a rocsweep file"):
        rs.load(tmp_path / "other")


def rewritten(data, version=2, change=lambda header: None):
    """A file put together as docs/file-format.md describes."""
    magic, _, header_size, array_size = struct.unpack_from("<8sIIQ", data)
    header = json.loads(data[24 : 24 + header_size])
    change(header)
    text = json.dumps(header).encode()
    body = struct.pack("<8sIIQ", magic, version, len(text), array_size) + text + data[24 + header_size : -4]
    return io.BytesIO(body + struct.pack("<I", zlib.crc32(body)))


def test_a_newer_or_inconsistent_file():
    data = example("thresholds").to_bytes()
    assert rs.load(rewritten(data)).n == 60
    with pytest.raises(ValueError, match="version 3, which is newer"):
        rs.load(rewritten(data, version=3))
    for change in (
        lambda header: header.update(kind="Other"),
        lambda header: header["arguments"].update(thresholds=[0.5]),
        lambda header: header["contents"]["table"]["counts"].update({"$array": "|O"}),
        lambda header: header["contents"]["table"]["counts"].update(shape=[10**12]),
    ):
        with pytest.raises(ValueError, match="does not hold a valid accumulator"):
            rs.load(rewritten(data, change=change))


@pytest.mark.parametrize(("step", "error"), [("fsync", OSError("disk full")), ("replace", KeyboardInterrupt())])
def test_a_failed_save_leaves_the_old_file_and_nothing_else(step, error, tmp_path):
    path = tmp_path / "state"
    example("exact").save(path)
    with mock.patch.object(os, step, side_effect=error), pytest.raises(type(error)):
        rs.ScoreAccumulator().save(path)
    assert (rs.load(path).n, os.listdir(tmp_path)) == (60, ["state"])


def test_saving_follows_a_link_and_keeps_the_permissions(tmp_path):
    path, link = tmp_path / "state", tmp_path / "link"
    path.touch(0o600)
    link.symlink_to(path)
    example("exact").save(link)
    assert (link.is_symlink(), path.stat().st_mode & 0o777, rs.load(path).n) == (True, 0o600, 60)
    with pytest.raises(FileNotFoundError, match="absent"):
        rs.ConfusionCounter().save(tmp_path / "absent" / "state")
    with pytest.raises(ValueError, match="regular file"):
        rs.ConfusionCounter().save(tmp_path)
