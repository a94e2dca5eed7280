from itertools import pairwise
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from airship_plugin.errors import Failure
from tap_airship_rtds import lines
from tap_airship_rtds.lines import LineSplitter
from tap_airship_rtds.parse import parse

pieces = st.lists(st.sampled_from([b"\n", b"\r", b"a", b"bcdef", "é\u2028".encode()])).map(b"".join)


@given(pieces, st.lists(st.integers(0, 200)))
def test_any_split_gives_the_same_whole_lines(data, cuts):
    splitter = LineSplitter(pytest.fail)
    blocks = [splitter.feed(data[start:end]) for start, end in pairwise([0, *sorted(cuts), None])]
    assert b"".join(blocks) == data[: data.rfind(b"\n") + 1]
    assert all(block.endswith(b"\n") for block in blocks if block)


@given(st.lists(st.integers(1, 30)), st.integers(1, 10))
def test_only_lines_over_the_limit_are_passed_over(sizes, chunk_size):
    data, passed = b"".join(b"x" * size + b"\n" for size in sizes), []
    splitter = LineSplitter(passed.append)
    with patch.object(lines, "LONGEST_LINE", 10):
        kept = b"".join(splitter.feed(data[at : at + chunk_size]) for at in range(0, len(data), chunk_size))
    assert list(map(len, kept.split())) == [size for size in sizes if size <= 10]
    assert passed == [size for size in sizes if size > 10]


def test_a_line_without_end_is_refused():
    splitter, megabyte = LineSplitter(pytest.fail), b"x" * 2**20
    with pytest.raises(Failure, match="without a line break"):
        for _ in range(1025):
            splitter.feed(megabyte)


def test_only_the_newline_byte_ends_a_line():
    name = "a\u2028b\u2029c\x85d"
    [row] = parse(f'\n{{"id":"1",\r"body":{{"name":"{name}"}}}}\r\n \n'.encode())
    assert row.body_name == name
    assert b"\r" not in bytes(row.raw)
