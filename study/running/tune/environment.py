"""The settings under which Ray runs quietly and, when it is ours to start, on loopback only."""

import os
import secrets
import site
from contextlib import suppress
from pathlib import Path

QUIET = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:9/",
    # Under `uv run`, Ray would upload the current folder and start each worker through uv.
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    "RAY_CHDIR_TO_TRIAL_DIR": "0",
    "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1",
    # The store is the only state that a launch resumes from, so Tune's snapshots are waste.
    "TUNE_GLOBAL_CHECKPOINT_S": "1e9",
}
PRIVATE = {
    # Despite its name, this binds to loopback on Linux too, and skips a route look-up.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    # Ray would start a worker for each CPU, however few the trials.
    "RAY_enable_worker_prestart": "0",
    "RAY_prestart_worker_first_driver": "0",
    "RAY_enable_metrics_collection": "0",  # For a Prometheus server, of which there is none.
    "PL_DISABLE_FORK": "1",  # As Tune sets it for its workers.
}
# Ray's own limits are too short for a loaded machine.
PATIENT = {
    "RAY_gcs_server_port_wait_time_s": "300",
    "RAY_agent_register_timeout_ms": "300000",
    "RAY_worker_register_timeout_seconds": "300",
    "RAY_DASHBOARD_STARTUP_TIMEOUT_S": "300",
    "RAY_DASHBOARD_SUBPROCESS_MODULE_WAIT_READY_TIMEOUT": "300",
}


def private_home(folder: Path) -> dict[str, str]:
    """A HOME under which Ray's dashboard contacts no other address.

    Whatever the usage setting, it asks cloud metadata addresses which provider it runs on,
    unless its HOME holds a bootstrap file. The user's HOME must not get one: Tune takes it as
    a sign of an autoscaling cluster.
    """
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "ray_bootstrap_config.yaml").write_text("{}\n")
    return {"HOME": str(folder), "PYTHONUSERBASE": site.getuserbase()}


def loopback_settings(home: Path) -> dict[str, str]:
    """Variables that keep any Ray head started under them from contacting another address."""
    return QUIET | PRIVATE | PATIENT | private_home(home)


def token_file(fallback: Path) -> Path:
    """Ray's usual token file, made if need be, so that one dashboard log-in lasts."""
    usual = Path(os.environ.get("RAY_AUTH_TOKEN_PATH") or Path.home() / ".ray" / "auth_token")
    with suppress(OSError):
        return _ensure_token(usual)
    return _ensure_token(fallback)


def _ensure_token(path: Path) -> Path:
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f"{path.name}.{os.getpid()}")
        draft.touch(mode=0o600)
        draft.write_text(secrets.token_hex(32))
        # A link, unlike a rename, cannot replace the token of a launch that started alongside.
        with suppress(FileExistsError):
            path.hardlink_to(draft)
        draft.unlink()
    return path
