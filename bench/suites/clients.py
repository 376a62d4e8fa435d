"""Many clients at once, each running the Star Schema Benchmark's queries in random order."""

import statistics
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ..harness.cluster import sandbox
from ..harness.errors import BenchError
from ..harness.kernels import wait_until_compiled
from ..harness.report import Ratio
from ..harness.source import BENCH_DIR
from ..ssb.workload import QUERIES, Workload
from .pgbench import run_pgbench, transactions_per_second

CLIENTS = 64

# A query that has begun by then runs to its end, and counts.
SECONDS = 8


def _crowd(workload: Workload, enabled: str) -> tuple[float, list[float]]:
    """Queries a second, and each one's time in ms."""
    settings = {"search_path": workload.dataset.search_path, "gpujoin.enabled": enabled}
    scripts = [f"--file={BENCH_DIR}/ssb/queries/{name}.sql" for name in QUERIES]
    with tempfile.TemporaryDirectory(dir=sandbox()) as logs:
        options = ["-n", f"-T{SECONDS}", f"-c{CLIENTS}", "-j4", "-l", f"--log-prefix={logs}/log"]
        output = run_pgbench(workload.bench.cluster, *options, *scripts, settings=settings)
        lines = [line for log in Path(logs).iterdir() for line in log.read_text().splitlines()]
    return transactions_per_second(output), [int(line.split()[2]) / 1000 for line in lines]


def many_clients(workload: Workload) -> None:
    """One more client checks its answers meanwhile."""
    ratios = (
        Ratio("gpujoin/PG", "queries/s", "PostgreSQL's", at_least=200),
        Ratio("p99/median", "p99 ms", "median ms", at_most=5),
    )
    counters = "SELECT head_starts_won, fallbacks FROM gpujoin_choices, gpujoin_stats"
    with (
        workload.bench.report.table("clients", f"{CLIENTS} clients", *ratios) as table,
        workload.session() as session,
        table.row("ssb") as row,
        ThreadPoolExecutor(1) as background,
    ):
        for name, sql in QUERIES.items():
            wait_until_compiled(session, sql)
            workload.checked(session, name, session.run(sql))
        before = session.query(counters).split("|")
        crowd = background.submit(_crowd, workload, "on")
        while not crowd.done():
            for name, sql in QUERIES.items():
                workload.checked(session, name, session.run(sql))
        row["queries/s"], times = crowd.result()
        after = session.query(counters).split("|")
        if after[1] != before[1]:
            raise BenchError("a query fell back to PostgreSQL's plan")
        row["queries"] = len(times)
        row["by PostgreSQL's plan"] = int(after[0]) - int(before[0])
        row["median ms"] = statistics.median(times)
        row["p99 ms"] = statistics.quantiles(times, n=100)[-1]
        row["PostgreSQL's"] = _crowd(workload, "off")[0]


CASES = {"clients": many_clients}
