"""A temporary folder whose path leaves room for a socket's."""

import os
import shutil
import tempfile
from multiprocessing.util import Finalize
from pathlib import Path

# A socket's path may have 103 characters, and multiprocessing adds about 35.
LONGEST_FOLDER = 60


def shorten_temporary_folder() -> None:
    """Under a scheduler's long TMPDIR, Ray and DataLoaders hang. A link keeps the files there."""
    if len(os.fsencode(folder := tempfile.gettempdir())) <= LONGEST_FOLDER:
        return
    link = Path(tempfile.mkdtemp(prefix="study-", dir="/tmp")) / "tmp"
    link.symlink_to(folder)
    os.environ["TMPDIR"] = tempfile.tempdir = str(link)
    # After multiprocessing has removed its own folder, which it reaches through the link.
    Finalize(None, shutil.rmtree, (link.parent, True), exitpriority=-200)
