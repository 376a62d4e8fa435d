"""pgbench's write throughput with its tables resident, against a server without gpujoin.

Both clusters are new, so that they differ in nothing else, and they take turns in the order
A B B A, so that drift favours neither.
"""

import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

from ..harness.bench import Bench
from ..harness.clients import Psql
from ..harness.cluster import Cluster, running_cluster
from ..harness.errors import BenchError
from ..harness.gpujoin import Gpujoin
from ..harness.options import CORES
from ..harness.report import Ratio, progress
from ..harness.timing import check_same

ROUND_S = 3
CLIENTS = max(1, CORES // 2)  # pgbench's own threads take the other cores
MB_PER_BRANCH = 20
RESIDENT = {
    "pgbench_accounts": "{aid,bid,abalance}",
    "pgbench_tellers": "{tid,bid,tbalance}",
    "pgbench_branches": "{bid,bbalance}",
}
BALANCES = "SELECT bid, count(*), sum(abalance) FROM pgbench_accounts GROUP BY bid"


def _pgbench(cluster: Cluster, *arguments: str) -> str:
    command = ["pgbench", *arguments]
    done = subprocess.run(
        command, env=cluster.environment, capture_output=True, text=True, check=False
    )
    if done.returncode != 0:
        raise BenchError(f"pgbench failed: {done.stderr}")
    return done.stdout


def _vacuum(cluster: Cluster) -> None:
    with Psql(cluster) as psql:
        psql.query(f"VACUUM (INDEX_CLEANUP on) {', '.join(RESIDENT)}")


def _make_resident(session: Gpujoin) -> None:
    for table, columns in RESIDENT.items():
        session.query(f"SELECT gpujoin_prewarm('{table}', '{columns}')")
    pages = "SELECT max(pages) FROM gpujoin_resident WHERE relation = 'pgbench_accounts'::regclass"
    if session.query(pages) in ("", "0"):
        raise BenchError("pgbench_accounts did not become resident")


def _transactions_per_second(cluster: Cluster) -> float:
    """Unprepared statements, so that every one passes through the planner's hooks."""
    output = _pgbench(cluster, "-n", f"-T{ROUND_S}", f"-c{CLIENTS}", f"-j{CLIENTS}")
    return float(re.findall(r"^tps = ([\d.]+)", output, re.MULTILINE)[0])


def write_throughput(bench: Bench) -> None:
    branches = max(10, round(5 * bench.options.scale))
    ratio = Ratio("gpujoin/stock", "gpujoin", "stock", at_least=0.98)
    title = f"transactions a second on resident tables, with --client={CLIENTS}"
    with (
        bench.report.table("pgbench", title, ratio) as table,
        running_cluster("stock", branches * MB_PER_BRANCH, stock=True) as stock,
        running_cluster("resident", branches * MB_PER_BRANCH) as resident,
        Gpujoin(resident) as session,
    ):
        clusters = {"stock": stock, "gpujoin": resident}
        progress(f"initializing pgbench at scale {branches}")
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda c: _pgbench(c, "-i", f"-s{branches}"), clusters.values()))
        for cluster in clusters.values():
            _transactions_per_second(cluster)  # warms shared_buffers

        for turn in range(2 * bench.options.runs):
            with table.row(f"round {turn + 1}") as row:
                for name in sorted(clusters, reverse=turn % 2 == 0):
                    _vacuum(clusters[name])
                    if clusters[name] is resident:
                        _make_resident(session)
                    row[name] = _transactions_per_second(clusters[name])

        _vacuum(resident)
        check_same(session.run(BALANCES), session.run_disabled(BALANCES), "PostgreSQL")
