"""Ray's own autoscalers, whose fake provider adds nodes on this machine with pretended GPUs."""

import json
import os
import socket
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from subprocess import DEVNULL
from unittest import mock

import pytest

from study.running.guard import Guarded
from study.running.tune.environment import loopback_settings
from tests.workspace import BARE_WIDTHS, finish, wait_until

# As "external", because the wheel lacks the defaults of the type "fake_multinode".
FAKE = "ray.autoscaler._private.fake_multi_node.node_provider.FakeMultiNodeProvider"
ON_DEVICE = BARE_WIDTHS.replace("config.width, trial.seed", "trial.device")
HEAD = "f" * 51 + "00000"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def group(most, **resources):
    resources["object_store_memory"] = 10**8
    return {"resources": resources, "node_config": {}, "min_workers": 0, "max_workers": most}


@contextmanager
def autoscaling(lab, version):
    """Not `AutoscalingCluster`, which stops every Ray on the machine."""
    port, spare = free_port(), free_port()
    address = f"127.0.0.1:{port}"
    config = {
        "cluster_name": "fake",
        "max_workers": 1,
        "provider": {
            "type": "external",
            "module": FAKE,
            "gcs_address": address,
            "head_node_id": HEAD,
        }
        | dict.fromkeys(("use_node_id_as_ip", "disable_node_updaters"), True)
        | {"disable_launch_config_check": True},
        "available_node_types": {"ray.head.default": group(0), "gpu": group(1, CPU=1, GPU=1)},
        "head_node_type": "ray.head.default",
        "idle_timeout_minutes": 5,
        "auth": {},
        "file_mounts": {},
        "cluster_synced_files": [],
    }
    for kind in ("setup", "head_setup", "worker_setup", "worker_start_ray"):
        config[f"{kind}_commands"] = []
    with tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as folder:
        (file := Path(folder) / "config.json").write_text(json.dumps(config))
        lab.environment = loopback_settings(Path(folder) / "home") | {"RAY_AUTH_TOKEN": "test"}
        fake = {"RAY_FAKE_CLUSTER": "1", "RAY_TMPDIR": folder, "AUTOSCALER_UPDATE_INTERVAL_S": "1"}
        if version == 2:
            fake["RAY_enable_autoscaler_v2"] = "1"
            fake["RAY_CLOUD_INSTANCE_ID"] = fake["RAY_OVERRIDE_NODE_ID_FOR_TESTING"] = HEAD
        flags = f"""start --head --block --port {port} --num-cpus 0 --include-dashboard false
            --autoscaling-config {file} --object-store-memory {10**8}
            --ray-client-server-port {spare} --include-log-monitor false
            --dashboard-agent-listen-port 0 --min-worker-port 0 --max-worker-port 0"""
        words = [str(Path(sys.executable).parent / "ray"), *flags.split()]
        head = Guarded(words, Path(folder), env=os.environ | lab.environment | fake, stdout=DEVNULL)
        try:
            wait_until(lambda: head.poll() or list(Path(folder).glob("*/ray_current_cluster")))
            assert head.poll() is None
            yield address
        finally:
            head.end()


@pytest.mark.parametrize("version", [1, 2])
def test_a_launch_waits_for_a_node_that_can_come_and_not_for_one_that_cannot(lab, version):
    lab.write("a.py", ON_DEVICE)
    with autoscaling(lab, version) as address:
        launch = ("a.py", "--address", address, "--gpus-per-trial")
        with mock.patch.dict(lab.environment, AUTOSCALER_UPDATE_INTERVAL_S="1"):
            hopeless = lab.start("study.launch", *launch, 8, "--name", "hopeless")
        printed = lab.launch(*launch, 0.5)
        assert "No node has 1 CPUs and 0.5 GPUs yet. Waiting" in printed
        assert lab.calls() == ["cuda"] * 4
        assert "No node has the 1 CPUs and 8 GPUs" in finish(hopeless, status=2)
