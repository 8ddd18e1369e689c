import re
import signal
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


def test_pages_follow_a_launch_and_keep_the_readers_place(lab, reader):
    lab.write("a.py", HELD)
    launch = lab.start("study.launch", "a.py", "--inline")
    wait_until(lambda: (lab.folder / "calls.txt").exists() and "16 1" in lab.calls(), launch)
    _, address = watch(lab)
    page = reader.open(address + "a/demo/index.html")
    expect(page.locator("#standing")).to_contain_text("1 running", timeout=60_000)
    page.click("#curves-line-1")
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
    page.close()


def test_it_serves_the_report_alone_and_on_loopback_alone(lab):
    lab.write("a.py", WIDTHS)
    lab.run("a.py")
    process, address = watch(lab)
    sockets = psutil.Process(process.pid).net_connections()
    assert {socket.laddr.ip for socket in sockets} == {"127.0.0.1"}
    fetch = build_opener(ProxyHandler({})).open
    assert b"What the studies show" in fetch(address).read()
    for request, status in [
        (Request(address, headers={"Host": "other.example"}), "403"),
        (Request(address + "../studies/a/demo/results.parquet"), "404"),
    ]:
        with pytest.raises(HTTPError, match=status):
            fetch(request)
    port = sockets[0].laddr.port
    assert "another --port" in lab.command("analysis.report", "--watch", "--port", port, status=2)
    process.send_signal(signal.SIGINT)
    assert "Traceback" not in process.communicate()[0]
