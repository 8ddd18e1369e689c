"""Fetching a data set's files, whole and checked, or saying which to put where."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from study import Mistake

TIMEOUT_SECONDS = 30


class Download(NamedTuple):
    urls: Sequence[str]
    path: Path
    checksum: str | None
    """As its publisher gives it, after `md5:` or `sha256:`."""


def instructions(downloads: Sequence[Download]) -> str:
    return "\n".join(f"  put {item.urls[0]} at {item.path}" for item in downloads)


def download_all(downloads: Sequence[Download]) -> None:
    import pooch

    fetch = pooch.HTTPDownloader(progressbar=sys.stderr.isatty(), timeout=TIMEOUT_SECONDS)
    for position, (urls, path, checksum) in enumerate(downloads):
        for url in urls:
            try:
                pooch.retrieve(url, checksum, path.name, path.parent, downloader=fetch)
                # pooch leaves a file to its owner alone, but a lab may share the folder.
                path.chmod(path.parent.stat().st_mode & 0o666)
                break
            except ValueError:
                cause = f"what {url} sent has the wrong checksum"
            except OSError as error:
                cause = error.strerror or f"{url}: {type(error).__name__}"
        else:
            raise Mistake(
                f"could not be downloaded ({cause}). Give its folder with --data, or\n"
                + instructions(downloads[position:])
            )
