"""Waiting for a node that the cluster's autoscaler may add."""

import json
import time
from multiprocessing.connection import Connection

import ray
from ray._private.ray_constants import DEBUG_AUTOSCALING_STATUS
from ray.autoscaler._private.constants import AUTOSCALER_UPDATE_INTERVAL_S
from ray.autoscaler.v2.sdk import get_cluster_status
from ray.autoscaler.v2.utils import is_autoscaler_v2
from ray.experimental.internal_kv import _internal_kv_get

from study.running.tune.messages import Demand
from study.running.tune.nodes import live_nodes

PATIENCE_SECONDS = 4 * AUTOSCALER_UPDATE_INTERVAL_S


def wait_for_node(demand: Demand, connection: Connection) -> None:
    """Ray does not say which nodes it could add, so this asks for one and sees if any starts."""
    if any(map(demand.slots, live_nodes())):
        return
    connection.send(
        f"No node has {demand} yet. Waiting for as long as the cluster is adding nodes."
    )
    group = ray.util.placement_group([{"CPU": demand.cpus, "GPU": demand.gpus or 0}])
    last_hope = time.monotonic()
    while not any(map(demand.slots, live_nodes())):
        if _is_adding_nodes():
            last_hope = time.monotonic()
        elif time.monotonic() > last_hope + PATIENCE_SECONDS:
            break
        time.sleep(0.5)
    ray.util.remove_placement_group(group)


def _is_adding_nodes() -> bool:
    """As `ray status` finds out, from either of Ray's two autoscalers."""
    if is_autoscaler_v2():
        status = get_cluster_status(ray.get_runtime_context().gcs_address)
        return bool(status.pending_launches or status.pending_nodes)
    stored = json.loads(_internal_kv_get(DEBUG_AUTOSCALING_STATUS) or "{}")
    report = stored.get("autoscaler_report", {})
    return bool(report.get("pending_launches") or report.get("pending_nodes"))
