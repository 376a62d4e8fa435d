"""Throw-away clusters, made by scripts/lib/cluster.sh in the sandbox of the calling script."""

import os
import subprocess
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from .errors import BenchError
from .options import CORES
from .report import progress

LIBRARY = Path(__file__).parents[2] / "scripts/lib/cluster.sh"
STARTING_UP = 1  # an exit status of pg_isready
CITUS_SHARDS = 32  # its default; each COPY through the coordinator connects once for each

# PostgreSQL's defaults, for the settings that the clusters change in order to load data quickly.
DURABLE = {"fsync": "on", "full_page_writes": "on", "wal_init_zero": "on"}


@dataclass(frozen=True)
class Cluster:
    """A running cluster, as the environment that leads a client to it."""

    environment: dict[str, str]

    @property
    def data_directory(self) -> Path:
        return Path(self.environment["PGDATA"])

    def client_environment(self, settings: dict[str, str]) -> dict[str, str]:
        """For sessions that start with these settings, and return to them on RESET."""
        options = " ".join(f"-c {name}={value}" for name, value in settings.items())
        return {**self.environment, "PGOPTIONS": options}

    def wait_for_recovery(self) -> None:
        """So that a crash fails one case, and not the next ones during the restart."""
        while subprocess.call(["pg_isready", "--quiet"], env=self.environment) == STARTING_UP:
            time.sleep(0.5)

    def configure(self, settings: Mapping[str, str | None], *, restart: bool = False) -> None:
        """None gives a setting the value back that it had when the cluster was made."""
        statements = [
            f"ALTER SYSTEM SET {name} = '{value}'" if value else f"ALTER SYSTEM RESET {name}"
            for name, value in settings.items()
        ]
        self._execute(*statements, "SELECT pg_reload_conf()")
        if restart:
            _call_library("cluster_stop; cluster_start; wait_for_device", [], self.environment)

    def stop(self) -> None:
        _call_library("cluster_stop", [], self.environment)

    def start(self) -> None:
        """Returns once the server takes connections, when the device may still be starting."""
        _call_library("cluster_start", [], self.environment)

    def cached_kernels(self) -> frozenset[Path]:
        return frozenset(self.data_directory.glob("pgsql_tmp_gpujoin/*.kernel"))

    def share_kernel_cache(self) -> None:
        """Spares later clusters the compile of the interpreter."""
        _call_library("share_kernel_cache", [], self.environment)

    def end_sessions(self) -> None:
        self._execute(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
            " WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()"
        )

    def _execute(self, *statements: str) -> None:
        _call_library('for sql; do cluster_query "$sql"; done', [*statements], self.environment)

    def log(self) -> bytes:
        return Path(self.environment["CLUSTER_LOG"]).read_bytes()


def sandbox() -> Path:
    """A directory that the server can read and that is removed on exit."""
    return Path(os.environ["SANDBOX"])


def _call_library(script: str, arguments: list[str], environment: dict[str, str]) -> str:
    command = ["bash", "-euo", "pipefail", "-c", f'. "$0"; {script}', str(LIBRARY), *arguments]
    done = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode != 0:
        raise BenchError(f"{script.split()[0]} failed")
    return done.stdout


def _shared_buffers_mb(data_mb: float) -> int:
    wanted = int(data_mb * 1.1) + 256
    limit = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2**20 // 2
    if wanted > limit:
        progress(f"warning: the data wants {wanted} MB of shared_buffers and gets {limit} MB")
    return min(wanted, limit)


def _settings(data_mb: float, connections_per_core: int) -> list[str]:
    buffers_mb = _shared_buffers_mb(data_mb)
    return [
        # PostgreSQL gets its data in memory, no spills and every core.
        f"shared_buffers = {buffers_mb}MB",
        f"effective_cache_size = {max(buffers_mb, 4096)}MB",
        "work_mem = 512MB",
        "maintenance_work_mem = 1GB",
        f"max_worker_processes = {CORES + 8}",
        f"max_parallel_workers = {CORES}",
        f"max_parallel_workers_per_gather = {CORES - 1}",
        f"max_connections = {connections_per_core * CORES + 100}",
        # The data is disposable, so load it fast; and no timed checkpoint disturbs a measurement.
        "full_page_writes = off",
        "wal_init_zero = off",
        "wal_buffers = 64MB",
        "max_wal_size = 24GB",
        "checkpoint_timeout = 1d",
    ]


@contextmanager
def running_cluster(
    name: str, data_mb: float, *, stock: bool = False, citus: bool = False
) -> Iterator[Cluster]:
    """A new cluster tuned for that much data, with gpujoin unless it is stock."""
    start = 'cluster_create "$@"; cluster_start' if stock else 'cluster_up "$@"'
    if citus:
        start = '. "${0%/*}/citus.sh"; citus_node_up "$@"'
    settings = _settings(data_mb, CITUS_SHARDS if citus else 2)
    if not stock:
        # The suites restart the service to empty the device, and load what they need themselves.
        settings.append("gpujoin.autoprewarm = off")
    output = _call_library(f"{start}; env -0", [name, *settings], dict(os.environ))
    cluster = Cluster(dict(entry.split("=", 1) for entry in output.split("\0") if entry))
    try:
        yield cluster
    finally:
        _call_library("cluster_remove", [], cluster.environment)
