"""Generates tables and loads them, on every core, into PostgreSQL and DuckDB."""

import shlex
import subprocess
import tempfile
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path

from .clients import DuckDB, Psql
from .cluster import Cluster, sandbox
from .errors import BenchError
from .options import CORES
from .report import progress

BENCH_DIR = Path(__file__).parents[1]

# From this size on, PostgreSQL scans a table with every core; by default it plans far fewer.
PARALLEL_PAGES = 2000


@cache
def _build_generator(name: str) -> Path:
    program = sandbox() / f"generate-{name}"
    sources = [BENCH_DIR / name / "generate.c", BENCH_DIR / "generator/generator.c"]
    subprocess.run(["cc", "-O2", "-flto", "-o", program, *sources, "-lm"], check=True)
    program.chmod(0o755)
    return program


def _in_parallel(jobs: Iterable[Callable[[], object]]) -> None:
    with ThreadPoolExecutor(CORES) as pool:
        for future in [pool.submit(job) for job in jobs]:
            future.result()


class Dataset:
    """The tables of bench/NAME/schema.sql in a schema of their own, each loaded on first use."""

    def __init__(self, cluster: Cluster, name: str, scale: float) -> None:
        self.schema = f"{name}_{scale:g}".replace(".", "_")
        self.search_path = f"{self.schema},public"
        self._cluster = cluster
        self._name = name
        self._scale = scale
        self._ddl = (BENCH_DIR / name / "schema.sql").read_text()
        self._loaded: set[str] = set()
        self.execute(f"CREATE SCHEMA {self.schema}; {self._ddl}")

    def execute(self, sql: str) -> str:
        """Runs SQL in a session of its own, without gpujoin."""
        with Psql(self._cluster, {"search_path": self.search_path}) as psql:
            return psql.query(sql)

    def drop(self) -> None:
        self.execute(f"DROP SCHEMA {self.schema} CASCADE")

    def pages(self, table: str) -> int:
        size = f"pg_relation_size('{table}') / current_setting('block_size')::int"
        return int(self.execute(f"SELECT {size}"))

    def _generator_command(self, table: str, chunk: int) -> list[str]:
        return [str(_build_generator(self._name)), table, str(self._scale), str(chunk), str(CORES)]

    def _execute_in_parallel(self, statements: Iterable[str]) -> None:
        _in_parallel(partial(self.execute, statement) for statement in statements)

    def load(self, tables: Iterable[str]) -> None:
        """Leaves the tables vacuumed, analyzed and in shared_buffers."""
        tables = [table for table in tables if table not in self._loaded]
        if not tables:
            return
        progress(f"loading {', '.join(tables)} at scale {self._scale:g} into PostgreSQL")
        self.execute(f"TRUNCATE {', '.join(tables)}")  # of what a failed load has left
        self._execute_in_parallel(
            f"COPY {table} FROM PROGRAM $${shlex.join(self._generator_command(table, chunk))}$$"
            " (DELIMITER '|')"
            for table in tables
            for chunk in range(CORES)
        )
        # Otherwise one that COPY has set off would go on writing during the measurements.
        self.execute("CHECKPOINT")

        progress("warming and vacuuming")
        pages = {table: self.pages(table) for table in tables}
        self._execute_in_parallel(
            _warm_chunk(table, pages[table], chunk) for table in tables for chunk in range(CORES)
        )
        self._execute_in_parallel(f"VACUUM (ANALYZE) {table}" for table in tables)
        for table in tables:
            if pages[table] >= PARALLEL_PAGES:
                self.execute(f"ALTER TABLE {table} SET (parallel_workers = {CORES - 1})")
        self._loaded.update(tables)

    def load_duckdb(self, duckdb: DuckDB, tables: Iterable[str]) -> None:
        """By way of files, which DuckDB reads in parallel."""
        if duckdb.query("SELECT count(*) FROM duckdb_tables()") == "0":
            duckdb.query(self._ddl)
        for table in tables:
            if duckdb.query(f"SELECT count(*) FROM {table}") != "0":
                continue
            progress(f"loading {table} into DuckDB")
            with tempfile.TemporaryDirectory(dir=sandbox()) as directory:
                _in_parallel(
                    partial(_run_into, self._generator_command(table, chunk), Path(directory))
                    for chunk in range(CORES)
                )
                csv = "FORMAT csv, DELIMITER '|', HEADER false, AUTO_DETECT false"
                duckdb.query(f"COPY {table} FROM '{directory}/*' ({csv})")


def _warm_chunk(table: str, pages: int, chunk: int) -> str:
    """Reads pages into shared_buffers and sets their hint bits, which VACUUM would do alone."""
    first, end = pages * chunk // CORES, pages * (chunk + 1) // CORES
    return f"""
        SELECT pg_prewarm('{table}', 'buffer', 'main', {first}, {end - 1}) WHERE {first} < {end};
        SET enable_seqscan = off;
        SELECT count(*) FROM {table} WHERE ctid >= '({first},0)' AND ctid < '({end},0)'
    """


def _run_into(command: list[str], directory: Path) -> None:
    with tempfile.NamedTemporaryFile(dir=directory, delete=False) as output:
        if subprocess.run(command, stdout=output, check=False).returncode != 0:
            raise BenchError(f"{shlex.join(command)} failed")
