"""What a suite is handed: the options, the cluster and the report."""

import os
import shlex
import signal
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from . import chart
from .clients import NO_COLUMNS, Client, Columns, DuckDB, Psql, Run
from .cluster import Cluster, running_cluster
from .dataset import Dataset
from .errors import OutOfTime
from .gpujoin import Gpujoin
from .kernels import wait_until_compiled
from .options import CORES, Options
from .processes import wait_until_idle
from .report import MEAN, Report, Table, progress
from .timing import best_of


@dataclass(frozen=True)
class Bench:
    options: Options
    cluster: Cluster
    report: Report
    own_kernels: frozenset[Path]  # the interpreter and the rest that the service starts with

    def session(self, dataset: Dataset, **settings: str) -> Gpujoin:
        settings["search_path"] = dataset.search_path
        settings["statement_timeout"] = f"{self.options.timeout_s}s"
        return Gpujoin(self.cluster, settings)

    @contextmanager
    def duckdb(self) -> Iterator[DuckDB | None]:
        if self.options.duckdb:
            with DuckDB(self.options.duckdb) as duckdb:
                yield duckdb
        else:
            yield None

    @contextmanager
    def time_limit(self, extra_s: float) -> Iterator[None]:
        """Ends the block and all sessions after CASE_TIMEOUT and that many seconds more."""

        def expire(*_: object) -> None:
            self.cluster.end_sessions()
            raise OutOfTime

        # The alarm repeats, in case an error from cleaning up takes the exception's place.
        if self.options.case_timeout_s:
            signal.signal(signal.SIGALRM, expire)
            signal.setitimer(signal.ITIMER_REAL, self.options.case_timeout_s + extra_s, 2)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)

    def compiled_kernels(self) -> frozenset[Path]:
        return self.cluster.cached_kernels() - self.own_kernels

    def forget_kernels(self) -> None:
        """Makes every shape new again. The service restarts, so nothing stays resident either."""
        wait_until_idle(self.cluster)
        for path in self.compiled_kernels():
            path.unlink()
        with Gpujoin(self.cluster) as session:
            session.restart_service()

    def best(self, client: Client, sql: str) -> Run:
        if isinstance(client, Gpujoin):
            wait_until_compiled(client, sql)
        return best_of(self.options.runs, partial(client.run, sql))

    def best_disabled(self, session: Gpujoin, sql: str, floats: Columns = NO_COLUMNS) -> Run:
        """PostgreSQL's best run. LLVM JIT helps some queries and slows others, so both count."""
        runs = []
        for jit in ["off", "on"] if self.report.setup["JIT"] == "available" else ["off"]:
            with session.setting("jit", jit):
                runs.append(best_of(self.options.runs, partial(session.run_disabled, sql), floats))
        return min(runs, key=lambda run: run.ms)

    def save_plan(
        self, session: Gpujoin, name: str, sql: str, *, at_defaults: bool = False
    ) -> None:
        if self.options.plans:
            with session.setting("gpujoin.adaptive", "on") if at_defaults else nullcontext():
                plan = session.query(f"EXPLAIN (ANALYZE) {sql}")
            (self.options.plans / f"{name}.txt").write_text(f"{sql.strip()}\n\n{plan}\n")

    def save_chart(self, name: str, svg: str) -> None:
        self.options.charts.mkdir(parents=True, exist_ok=True)
        (self.options.charts / f"{name}.svg").write_text(svg)

    def chart_engines(self, table: Table, title: str) -> None:
        """Draws the columns "warm", "DuckDB" and "PostgreSQL", as far as there are any."""
        names = {"warm": "gpujoin", "PostgreSQL": "PostgreSQL", "DuckDB": "DuckDB"}
        rows = {
            name: {engine: float(row[column]) for column, engine in names.items() if column in row}
            for name, row in (table.rows | {MEAN: table.mean()}).items()
        }
        if table.rows:
            setup = self.report.setup
            title += f", scale {setup['scale']}: {setup['device']}, {setup['cores']} cores"
            self.save_chart(table.case, chart.dots(title, rows))

    def keep(self, dataset: Dataset, **settings: str) -> None:
        """Leaves the cluster to the user until a signal ends the program."""
        environment = self.cluster.client_environment(
            {"search_path": dataset.search_path, **settings}
        )
        names = ["PGHOST", "PGPORT", "PGUSER", "PGOPTIONS"]
        variables = " ".join(f"{name}={shlex.quote(environment[name])}" for name in names)
        print(f'The cluster stays until Ctrl-C or "kill {os.getpid()}". Connect with:')
        print(f"{variables} {environment['PG_BINDIR']}/psql", flush=True)
        signal.pause()


def _describe(options: Options, cluster: Cluster) -> dict[str, str]:
    with Psql(cluster) as psql:
        setup = {
            "device": psql.query("SELECT name FROM gpujoin_devices"),
            "cores": str(CORES),
            "PostgreSQL": psql.query("SHOW server_version"),
            "shared_buffers": psql.query("SHOW shared_buffers"),
            "JIT": "available" if psql.query("SELECT pg_jit_available()") == "t" else "none",
            "DuckDB": "none",
            "scale": f"{options.scale:g}",
            "runs": str(options.runs),
            "indexes of lineorder": "4" if options.indexes else "none",
        }
    if options.duckdb:
        with DuckDB(options.duckdb) as duckdb:
            setup["DuckDB"] = duckdb.query("SELECT version()")
    return setup


@contextmanager
def running_bench(options: Options, data_mb: float) -> Iterator[Bench]:
    if options.plans:
        options.plans.mkdir(parents=True, exist_ok=True)
    if options.json:
        options.json.parent.mkdir(parents=True, exist_ok=True)
    progress("starting a throw-away cluster")
    with running_cluster("bench", data_mb) as cluster:
        with Psql(cluster) as psql:
            psql.query("CREATE EXTENSION pg_prewarm")
        wait_until_idle(cluster)  # a slow machine may still be compiling the interpreter
        cluster.share_kernel_cache()
        report = Report(_describe(options, cluster), options.json)
        try:
            yield Bench(options, cluster, report, cluster.cached_kernels())
        finally:
            if options.plans:
                (options.plans / "server.log").write_bytes(cluster.log())
