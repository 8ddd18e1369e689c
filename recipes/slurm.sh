#!/bin/bash
# A study on several SLURM nodes. Submit it from the environment that has shapestudy:
#
#   sbatch --nodes=4 --cpus-per-task=16 --gpus-per-node=2 --time=24:00:00 \
#       slurm.sh my_space.py --results /shared/results --data /shared/data
#
# All after the script's name goes to study.launch. A job that is requeued resumes.
#SBATCH --ntasks-per-node=1 --requeue --open-mode=append
set -euo pipefail

# The job has its own folder, token and ports, so that jobs can share a node. The folder is not
# under TMPDIR, which may be too long for the path of a socket.
folder=$(mktemp -d /tmp/ray-XXXXXX)
trap 'kill "$head" 2>/dev/null && wait "$head" || true; rm -rf "$folder"' EXIT
trap : TERM  # SLURM signals every process of the job. The shell tidies up once they have ended.
RAY_AUTH_TOKEN=$(python -c 'import secrets; print(secrets.token_hex(32))')
export RAY_AUTH_TOKEN RAY_USAGE_STATS_ENABLED=0 RAY_USAGE_STATS_REPORT_URL=http://127.0.0.1:9/
export RAY_GRACEFUL_SHUTDOWN_DRAIN_TIMEOUT_S=0

start_ray() {
    local own=$1 && shift
    ln -s "${TMPDIR:-/tmp}" "$own/tmp"
    TMPDIR=$own/tmp exec ray start --block --temp-dir "$own" --object-store-memory 200000000 \
        --dashboard-agent-listen-port 0 --min-worker-port 0 --max-worker-port 0 "$@" >/dev/null
}
start_worker() {
    own=$(mktemp -d /tmp/ray-XXXXXX)
    trap 'rm -rf "$own"' EXIT
    trap : TERM
    (start_ray "$own" --address "$1" --num-cpus "$2" --num-gpus "${SLURM_GPUS_ON_NODE:-0}")
}
export -f start_ray start_worker

# The head runs no trials. This file in its HOME keeps it from asking cloud metadata addresses.
echo '{}' >"$folder/ray_bootstrap_config.yaml"
spare=$(python -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
PYTHONUSERBASE=$(python -m site --user-base || true) HOME=$folder start_ray "$folder" --head \
    --port 0 --ray-client-server-port "$spare" --include-dashboard false --num-cpus 0 --num-gpus 0 &
head=$!
until [ -s "$folder/ray_current_cluster" ]; do kill -0 "$head" && sleep 1 || exit; done
address=$(<"$folder/ray_current_cluster")

cpus=${SLURM_CPUS_PER_TASK:-1}
srun --ntasks="$SLURM_JOB_NUM_NODES" --cpus-per-task="$cpus" \
    bash -c 'start_worker "$@"' worker "$address" "$cpus" &

python - "$address" "$SLURM_JOB_NUM_NODES" <<'PYTHON'
import sys, time, ray

ray.init(sys.argv[1], logging_level="error")
wanted, deadline = int(sys.argv[2]), time.time() + 600
while (up := sum(node["Alive"] for node in ray.nodes()) - 1) < wanted:
    if time.time() > deadline:
        sys.exit(f"Only {up} of {wanted} nodes joined Ray in 10 minutes.")
    time.sleep(1)
PYTHON

python -m study.launch "$@" --address "$address"
