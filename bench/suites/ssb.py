"""The Star Schema Benchmark on gpujoin, PostgreSQL and DuckDB."""

from ..harness.report import Ratio
from ..harness.timing import check_same
from ..ssb.workload import QUERIES, TABLES, Workload


def compare_engines(workload: Workload) -> None:
    bench = workload.bench
    ratios = (
        Ratio("PG/first", "PostgreSQL", "first run"),
        Ratio("PG/warm", "PostgreSQL", "warm", at_least=30),
        Ratio("DuckDB/warm", "DuckDB", "warm"),
    )
    with (
        bench.report.table("ssb", "Star Schema Benchmark, in ms", *ratios) as table,
        workload.session() as session,
        bench.duckdb() as duckdb,
    ):
        if duckdb:
            workload.dataset.load_duckdb(duckdb, TABLES)
        for name, sql in QUERIES.items():
            with table.row(name) as row:
                first = workload.first_run(session, name)
                warm = bench.best(session, sql)
                bench.save_plan(session, f"ssb-{name}", sql)
                row["first run"] = workload.checked(session, name, first).ms
                row["warm"] = workload.checked(session, name, warm).ms
                row["PostgreSQL"] = workload.postgres(session, name).ms
                if duckdb:
                    peer = bench.best(duckdb, sql)
                    check_same(warm, peer, "DuckDB")
                    row["DuckDB"] = peer.ms


CASES = {"ssb": compare_engines}
