import os
import re
import signal
import sys
import threading
from contextlib import contextmanager
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import psutil
import pytest
from playwright.sync_api import expect

from analysis.site import watching
from analysis.site.updating import Site
from tests.workspace import BARE_WIDTHS, wait_until

HELD = BARE_WIDTHS.replace(
    "    for epoch in (1, 2, 3):\n",
    "    for epoch in (1, 2, 3):\n"
    "        if (config.width, trial.seed, epoch) == (16, 1, 3):\n"
    "            wait_for('go')\n",
)


@pytest.fixture
def watched(lab, monkeypatch):
    """What --watch does, in a thread and with short pauses. It yields the address."""
    monkeypatch.setattr(watching, "LEAST_PAUSE_SECONDS", 0.2)
    monkeypatch.setattr(watching, "PAUSE_IN_BUILDS", 0)

    @contextmanager
    def watch():
        site, over = Site(str(lab.results), [], None, lab.folder / "site"), threading.Event()

        def follow():
            with pytest.raises(SystemExit):
                watching.keep_current(lambda: sys.exit() if over.is_set() else site.update(), print)

        site.update()
        (thread := threading.Thread(target=follow, daemon=True)).start()
        try:
            with watching.served(site.out, 0) as address:
                yield address
        finally:
            over.set()
            thread.join()

    return watch


def test_pages_follow_a_launch_from_before_its_start_and_keep_the_readers_place(
    lab, reader, watched
):
    lab.write("a.py", HELD)
    with watched() as address:
        page = reader.open(address)
        assert "No study has been launched yet" in page.inner_text("main")
        launch = lab.start("study.launch", "a.py", "--inline")
        wait_until(lambda: (lab.folder / "calls.txt").exists() and "16 1" in lab.calls(), launch)
        page.click(".studies a")
        expect(page.locator("#standing")).to_contain_text("1 running", timeout=60_000)
        page.click("#curves-line-1")
        page.locator("#standing").select_text()
        expect(page.locator("#live")).to_have_text("Paused while text is selected")
        page.click("#trials-search")
        page.keyboard.type("width=16")
        place = page.locator("#trials-search").bounding_box()["y"]

        (lab.folder / "go").touch()
        expect(page.locator("#standing")).to_have_text("Trials: 4 done.", timeout=60_000)
        assert [row["score"] for row in reader.rows("trials")] == ["48", "49"]
        expect(page.locator("#trials-search")).to_be_focused()
        expect(page.locator("#curves-line-1")).to_have_attribute("aria-pressed", "true")
        assert page.locator("#trials-search").bounding_box()["y"] == pytest.approx(place, abs=3)
        assert "analysis.report" in (printed := launch.communicate()[0]) and "--watch" in printed

    lab.run("a.py", seeds=3)
    expect(page.locator("#live")).to_contain_text("Not live", timeout=60_000)
    with watched() as again:
        assert again == address
        expect(page.locator("#standing")).to_have_text("Trials: 6 done.", timeout=60_000)
        expect(page.locator("#live")).to_have_text("Live")
        page.close()
    reader.problems[:] = [said for said in reader.problems if "net::ERR_" not in str(said)]


def test_the_command_serves_the_report_alone_on_loopback_and_only_with_its_secret(lab, monkeypatch):
    fetch = build_opener(ProxyHandler({})).open

    def meanwhile(update, warn):
        address = re.search(r"Watching +(\S+)", sys.stdout.buffer.getvalue().decode())[1]
        server, secret, _ = address.rsplit("/", 2)
        port = int(server.rpartition(":")[2])
        sockets = psutil.Process().net_connections()
        assert {socket.laddr.ip for socket in sockets if socket.laddr.port == port} == {"127.0.0.1"}
        lab.write("a.py", BARE_WIDTHS)
        lab.run("a.py")
        update()
        assert b"a/demo/index.html" in fetch(address).read()
        kept = Path(os.environ["XDG_CACHE_HOME"]).glob("shapestudy/watch-*")
        assert [p.stat().st_mode & 0o777 for p in kept if secret in p.read_text()] == [0o600]
        for request, status in [
            (Request(f"{server}/"), "403"),
            (Request(f"{server}/a/demo/cells.csv", method="HEAD"), "403"),
            (Request(f"{server}/{secret[::-1]}/index.html"), "403"),
            (Request(address + "../studies/a/demo/results.parquet"), "404"),
        ]:
            with pytest.raises(HTTPError, match=status):
                fetch(request)
        second = lab.command("analysis.report", "--watch", "--port", port, status=2)
        assert "another --port" in second
        signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(watching, "keep_current", meanwhile)
    printed = lab.command("analysis.report", "--watch", status=130)
    assert "Waiting" in printed and printed.endswith("Stopped.\n")
