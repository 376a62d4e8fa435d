"""The Star Schema Benchmark at a large scale, with the measurements that several cases share.

PostgreSQL is not timed on these tables, so lineorder has no indexes.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

from ..harness.bench import Bench
from ..harness.clients import Run
from ..harness.dataset import Dataset
from ..harness.errors import BenchError
from ..harness.gpujoin import Gpujoin
from ..harness.report import Table, progress
from ..harness.source import BENCH_DIR, own_generator
from ..harness.timing import check_same
from ..ssb import workload as ssb
from ..ssb.workload import QUERIES, TABLES
from .small_card import Measured, measure

SCALE_FACTOR = 3  # times SCALE

# The small card's shares of the resident size: a tenth, and more if a query falls back with that.
SHARES = [0.1 * 1.25**step for step in range(11)]

YEARS = range(1992, 1999)


def data_mb(scale: float) -> float:
    return ssb.data_mb(SCALE_FACTOR * scale)


def _schema_by_year() -> str:
    ddl = re.sub(
        r"(?s)(CREATE TABLE lineorder .*?\n\));",
        r"\1 PARTITION BY RANGE (lo_orderdate);",
        (BENCH_DIR / "ssb/schema.sql").read_text(),
    )
    return ddl + "".join(
        f"CREATE TABLE lineorder_{year} PARTITION OF lineorder"
        f" FOR VALUES FROM ({year}0101) TO ({year + 1}0101);"
        for year in YEARS
    )


class Star:
    def __init__(self, bench: Bench, scale: float) -> None:
        self.bench = bench
        self.scale = scale
        self.dataset = Dataset(bench.cluster, "ssb", scale)
        self._references: dict[str, tuple[Run, str]] = {}
        self._cramped: dict[float, Measured | None] = {}  # by share

    @contextmanager
    def session(self) -> Iterator[Gpujoin]:
        """It leaves nothing resident, since that would count towards another scale's memory."""
        self.dataset.load(TABLES)
        with self.bench.session(self.dataset) as session:
            yield session
            session.evict(TABLES)

    def partition_by_year(self) -> None:
        """Replaces the tables by the rows as they were generated. The disk holds one copy only."""
        self.dataset.drop()
        source = own_generator("ssb", self.scale)
        self.dataset = Dataset(self.bench.cluster, "ssb", self.scale, source, _schema_by_year())

    def time_duckdb(self) -> dict[str, Run]:
        """Its answers spare PostgreSQL's. Call it first: its files are as large as the heap."""
        runs = {}
        with self.bench.duckdb() as duckdb:
            if duckdb:
                self.dataset.load_duckdb(duckdb, TABLES)
                runs = {name: self.bench.best(duckdb, sql) for name, sql in QUERIES.items()}
        self._references |= {name: (run, "DuckDB") for name, run in runs.items()}
        return runs

    def checked(self, session: Gpujoin, name: str, run: Run) -> Run:
        """Against the answer on the rows as they were generated."""
        if name not in self._references:
            self._references[name] = session.run_disabled(QUERIES[name]), "PostgreSQL"
        check_same(run, *self._references[name])
        return run

    @cached_property
    def resident_mb(self) -> float:
        with self.session() as session:
            ssb.Workload.make_resident(session)
            return session.device_mb("memory_resident + host_resident")

    def measure(self, table: Table, session: Gpujoin) -> Measured:
        def run_once(name: str) -> Run:
            return self.checked(session, name, session.run(QUERIES[name]))

        return measure(self.bench, table, session, QUERIES, run_once)

    def cramped(self, table: Table, least_share: float = SHARES[0]) -> tuple[float, Measured]:
        """The least share from that on with which the queries run, and their runs with it."""
        for share in (share for share in SHARES if share >= least_share):
            if share not in self._cramped:
                self._cramped[share] = self._try_share(table, share)
            if measured := self._cramped[share]:
                return share, measured
        raise BenchError("the queries fall back even with most of their columns' size")

    def _try_share(self, table: Table, share: float) -> Measured | None:
        limit_mb = share * self.resident_mb
        progress(f"trying {limit_mb:,.1f} MB of device memory for {self.resident_mb:,.0f} MB")
        with self.session() as session, session.device_memory(limit_mb):
            for name, sql in QUERIES.items():
                if reason := session.fallback_reason(sql):
                    table.notes.append(f"With {limit_mb:,.1f} MB, {name} falls back: {reason}")
                    return None
            return self.measure(table, session)
