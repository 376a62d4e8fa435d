"""SQL as others write it, at default settings: the planner may keep a query on the CPU."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from ..harness.bench import Bench
from ..harness.clients import DuckDB
from ..harness.dataset import Dataset
from ..harness.errors import BenchError
from ..harness.gpujoin import Gpujoin
from ..harness.kernels import compile_times, rows_on_cpu, slowest_compile, wait_until_compiled
from ..harness.processes import wait_until_idle
from ..harness.report import Ratio, Row, Table
from ..harness.timing import best_of, check_same
from ..shop import workload as shop
from ..tpcds import workload as tpcds
from ..tpch import workload as tpch
from ..windows import workload as windows

# A query counts as run on the device if no join, aggregate, sort, window or subplan had more.
FEW_ROWS = 10_000


@dataclass(frozen=True)
class Suite:
    case: str
    title: str
    tables: list[str]
    queries: dict[str, str]
    ratios: list[Ratio]
    settings: dict[str, str] = field(default_factory=dict)  # of both PostgreSQL and DuckDB
    for_duckdb: Callable[[str], str] = str


def _measure(
    bench: Bench, table: Table, suite: Suite, name: str, session: Gpujoin, duckdb: DuckDB | None
) -> Row:
    sql = suite.queries[name]
    runs = bench.options.runs
    floats = session.float_columns(sql)
    compiled = compile_times(session)
    first = session.run_at_defaults(sql)
    wait_until_idle(bench.cluster)
    if "Custom Scan (Gpu" in session.query(f"EXPLAIN {sql}"):
        wait_until_compiled(session, sql)
    warm = best_of(runs, partial(session.run_at_defaults, sql), floats)
    bench.save_plan(session, f"{table.case}-{name}", sql, at_defaults=True)
    check_same(warm, first, "the first run", floats)
    with session.setting("gpujoin.adaptive", "on"):
        cpu_rows = rows_on_cpu(session, sql)
    row: Row = {
        "device": "yes" if warm.counters["pipelines"] else "no",
        "CPU rows": cpu_rows,
        "compile": slowest_compile(session, compiled),
        "first run": first.ms,
        "warm": warm.ms,
    }
    is_checked = False
    if "postgres" in bench.options.peers:
        limit_ms = math.ceil(1000 * bench.options.postgres_timeout_s)
        try:
            with session.setting("statement_timeout", limit_ms):
                postgres = bench.best_disabled(session, sql, floats)
            check_same(warm, postgres, "PostgreSQL", floats)
            row["PostgreSQL"] = postgres.ms
            is_checked = True
        except BenchError as error:
            if not duckdb or "statement timeout" not in str(error):
                raise
            row["PostgreSQL"] = float(limit_ms)
            table.notes.append(f"{name}: PostgreSQL timed out, and counts with the time limit.")
    if duckdb:
        translated = suite.for_duckdb(sql)
        inexact = duckdb.float_columns(translated)  # it divides and averages decimals as floats
        peer = best_of(runs, partial(duckdb.run, translated), inexact)
        try:
            check_same(warm.unpadded(), peer.unpadded(), "DuckDB", inexact)
        except BenchError as error:
            if not is_checked:
                check_same(warm, session.run_disabled(sql), "PostgreSQL", floats)
            table.notes.append(f"{name}: PostgreSQL agrees, and DuckDB does not ({error}).")
        row["DuckDB"] = peer.ms
    return row


def _compare_engines(bench: Bench, suite: Suite, dataset: Dataset) -> None:
    chosen = [name for name in suite.queries if name in (bench.options.queries or suite.queries)]
    with (
        bench.report.table(suite.case, f"{suite.title}, in ms", *suite.ratios) as table,
        bench.session(dataset, **suite.settings) as session,
        bench.duckdb() as duckdb,
    ):
        bench.forget_kernels()
        if duckdb:
            duckdb.query("SET integer_division = true; SET default_null_order = 'postgres'")
            for name, value in suite.settings.items():
                duckdb.query(f"SET {name} = '{value}'")
            dataset.load_duckdb(duckdb, suite.tables, suite.for_duckdb)
        if len(chosen) < len(suite.queries):
            table.notes.append(
                f"Only {len(chosen)} of the {len(suite.queries)} queries were chosen."
            )
        if "postgres" not in bench.options.peers and not duckdb:
            table.notes.append("No other engine has checked the answers.")
        for name in chosen:
            with table.row(name) as row:
                row.update(_measure(bench, table, suite, name, session, duckdb))
        whole = sum(float(row["CPU rows"]) <= FEW_ROWS for row in table.rows.values())
        table.notes.append(f'{whole} queries had at most {FEW_ROWS:,} "CPU rows".')
        bench.chart_engines(table, suite.title)
    if bench.options.keep:
        bench.keep(dataset, **suite.settings)


def decision_support(workload: tpch.Workload) -> None:
    bench = workload.bench
    ratios = [
        Ratio("PG/warm", "PostgreSQL", "warm", at_least=15),
        Ratio("DuckDB/warm", "DuckDB", "warm", at_least=15),
        Ratio("DuckDB/warm", "DuckDB", "warm", at_least=2, in_every_row=True),
        Ratio("warm/PG", "warm", "PostgreSQL", at_most=1.1, in_every_row=True),
    ]
    queries = tpch.queries(bench.options.scale)
    suite = Suite("tpch", "Derived from TPC-H", tpch.TABLES, queries, ratios)
    _compare_engines(bench, suite, workload.loaded())


def retail(bench: Bench) -> None:
    options = bench.options
    ratios = [
        Ratio("DuckDB/warm", "DuckDB", "warm", at_least=5),
        Ratio("warm/PG", "warm", "PostgreSQL", at_most=1.2, in_every_row=True),
    ]
    keys = tpcds.primary_keys(options)
    tables = [key.table for key in keys]
    queries = tpcds.queries(options)
    suite = Suite(
        "tpcds", "Derived from TPC-DS", tables, queries, ratios, for_duckdb=tpcds.for_duckdb
    )
    dataset = Dataset(
        bench.cluster, "tpcds", options.scale, tpcds.generator(options), tpcds.schema(options)
    )
    dataset.load(tables, keys)
    _compare_engines(bench, suite, dataset)
    dataset.drop()


def dashboards(bench: Bench) -> None:
    ratios = [
        Ratio("PG/warm", "PostgreSQL", "warm", at_least=200, in_total=True),
        Ratio("PG/warm", "PostgreSQL", "warm", at_least=5, in_every_row=True),
        Ratio("DuckDB/warm", "DuckDB", "warm"),
    ]
    settings = {"timezone": shop.TIME_ZONE}
    suite = Suite(
        "shop", "Dashboards", shop.TABLES, shop.QUERIES, ratios, settings, shop.for_duckdb
    )
    dataset = Dataset(bench.cluster, "shop", bench.options.scale)
    dataset.load(shop.TABLES, shop.INDEXES)
    _compare_engines(bench, suite, dataset)
    dataset.drop()


def sorted_rows(bench: Bench) -> None:
    ratios = [Ratio("DuckDB/warm", "DuckDB", "warm", at_least=10, in_every_row=True)]
    suite = Suite("windows", "Windows and medians", ["reading"], windows.QUERIES, ratios)
    dataset = Dataset(bench.cluster, "windows", bench.options.scale)
    dataset.load(suite.tables)
    _compare_engines(bench, suite, dataset)
    dataset.drop()


TPCH_CASES = {"tpch": decision_support}
CASES = {"tpcds": retail, "shop": dashboards, "windows": sorted_rows}
