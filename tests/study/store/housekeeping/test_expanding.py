"""Zip files that unpack to far more than they hold."""

import struct
import tracemalloc
import zipfile

import pytest

from study import Mistake
from study.store.housekeeping.archive import Archive

MEGABYTES = 64


@pytest.mark.parametrize(
    ("method", "lies", "message"),
    [
        (zipfile.ZIP_DEFLATED, False, "would unpack to 67,108,884, far more than an export"),
        (zipfile.ZIP_DEFLATED, True, "is damaged"),
        (zipfile.ZIP_BZIP2, True, "was packed anew"),
    ],
)
def test_it_is_refused_by_its_declared_sizes_and_never_read_past_them(
    tmp_path, method, lies, message
):
    with zipfile.ZipFile(path := tmp_path / "x.zip", "w") as archive:
        archive.writestr("format.json", b" " * (size := MEGABYTES * 2**20), method)
        archive.writestr("checksums.json", '{"format.json": "0"}')
    if lies:
        path.write_bytes(path.read_bytes().replace(struct.pack("<I", size), struct.pack("<I", 9)))
    tracemalloc.start()
    try:
        with pytest.raises(Mistake, match=message):
            Archive(path)
        assert tracemalloc.get_traced_memory()[1] < 2**20
    finally:
        tracemalloc.stop()
