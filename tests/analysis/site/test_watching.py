import os
import re
import signal
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import psutil
import pytest
from playwright.sync_api import expect

from tests.workspace import WIDTHS, wait_until

HELD = WIDTHS.replace(
    "    for epoch in (1, 2, 3):\n",
    "    for epoch in (1, 2, 3):\n"
    "        if (config.width, trial.seed, epoch) == (16, 1, 3):\n"
    "            wait_for('go')\n",
)


def watch(lab):
    lab.environment["PYTHONUNBUFFERED"] = "1"
    process = lab.start("analysis.report", "--watch")
    found = (re.search(r"Watching +(\S+)", line) for line in process.stdout)
    return process, next(filter(None, found))[1]


def test_pages_follow_a_launch_from_before_its_start_and_keep_the_readers_place(lab, reader):
    lab.write("a.py", HELD)
    process, address = watch(lab)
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

    process.terminate()
    expect(page.locator("#live")).to_contain_text("Not live", timeout=60_000)
    lab.run("a.py", seeds=3)
    assert watch(lab)[1] == address
    expect(page.locator("#standing")).to_have_text("Trials: 6 done.", timeout=60_000)
    expect(page.locator("#live")).to_have_text("Live")
    page.close()
    reader.problems[:] = [said for said in reader.problems if "net::ERR_" not in str(said)]


def test_it_serves_the_report_alone_on_loopback_and_only_with_its_secret(lab):
    lab.write("a.py", WIDTHS)
    lab.run("a.py")
    process, address = watch(lab)
    sockets = psutil.Process(process.pid).net_connections()
    assert {socket.laddr.ip for socket in sockets} == {"127.0.0.1"}
    fetch = build_opener(ProxyHandler({})).open
    assert b"What the studies show" in fetch(address).read()
    server, secret, _ = address.rsplit("/", 2)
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
    port = sockets[0].laddr.port
    assert "another --port" in lab.command("analysis.report", "--watch", "--port", port, status=2)
    process.send_signal(signal.SIGINT)
    assert "Traceback" not in process.communicate()[0]
