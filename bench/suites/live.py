"""The Star Schema Benchmark when the data is not simply resident: cold, cramped or changing."""

import random
import time

from ..harness.bench import Bench
from ..harness.clients import Run
from ..harness.errors import BenchError
from ..harness.gpujoin import Gpujoin
from ..harness.report import Ratio, Table, progress
from ..harness.rounds import median, median_in_turn
from ..harness.timing import check_same, streamed_percent
from ..ssb.workload import QUERIES, Workload
from .pgbench import write_throughput
from .trickle import TRICKLE_LEAD_S, trickle_of_writes

# Long enough for several commits, so that no timed run finds the table as the last one left it.
TRICKLE_PAUSE_S = 0.05

# The case "scattered" updates one row in each of these many.
SCATTERED_ONE_IN = (10_000, 1_000, 50)


def _speedup(goal: float) -> Ratio:
    return Ratio("speed-up", "PostgreSQL", "gpujoin", at_least=goal)


def very_first_run(workload: Workload) -> None:
    title = "very first run, with nothing resident or compiled, in ms"
    slowdown = Ratio("gpujoin/PG", "gpujoin", "PostgreSQL", at_most=1.2, in_every_row=True)
    with (
        workload.bench.report.table("first", title, _speedup(3), slowdown) as table,
        workload.session() as session,
    ):
        for name in QUERIES:
            with table.row(name) as row:
                run = workload.checked(session, name, workload.first_run(session, name))
                row["gpujoin"] = run.ms
                row["device"] = "yes" if run.counters["pipelines"] else "no"
                row["PostgreSQL"] = workload.postgres(session, name).ms


def nothing_resident(workload: Workload) -> None:
    bench = workload.bench
    title = "nothing resident, kernels compiled, in ms"
    with bench.report.table("cold", title, _speedup(2)) as table, workload.session() as session:
        for name, sql in QUERIES.items():
            with table.row(name) as row:
                row["gpujoin"] = workload.checked(session, name, workload.cold(session, name)).ms
                row["PostgreSQL"] = workload.postgres(session, name).ms
                if bench.options.plans:
                    session.evict(["lineorder"])
                    bench.save_plan(session, f"cold-{name}", sql)


def half_memory(workload: Workload) -> None:
    """What does not fit is decoded for each query. The suite "capacity" measures the host tier."""
    bench = workload.bench
    title = "device_memory at half of the queries' resident data, and no host tier, in ms"
    with bench.report.table("half", title, _speedup(2)) as table, workload.session() as session:

        def run_once(name: str) -> Run:
            return workload.checked(session, name, session.run_as_planned(QUERIES[name]))

        workload.make_resident(session)
        needed_mb = session.device_mb("memory_resident")
        with session.without_host_tier(), session.device_memory(needed_mb / 2):
            for name, run in median_in_turn(table, QUERIES, bench.options.runs, run_once).items():
                with table.row(name) as row:
                    row["device"] = "yes" if run.counters["pipelines"] else "no"
                    row["gpujoin"] = run.ms
                    row["% streamed"] = streamed_percent(run)
                    row["PostgreSQL"] = workload.postgres(session, name).ms
                    bench.save_plan(session, f"half-{name}", QUERIES[name])
            limit_mb, peak_mb = session.device_mb("memory_limit"), session.device_mb("memory_peak")
        table.notes.append(f"Limit {limit_mb:,.1f} MB, peak {peak_mb:,.1f} MB")
        if peak_mb > limit_mb:
            raise BenchError("the service exceeded gpujoin.device_memory")


def trickle(workload: Workload) -> None:
    bench = workload.bench
    title = "1,000 rows a second appended and 100 recent ones updated, in ms"
    with bench.report.table("trickle", title, _speedup(30)) as table, workload.session() as session:
        workload.make_resident(session)
        with trickle_of_writes(bench.cluster, workload.dataset, table.notes.append):
            progress(f"letting the writer run for {TRICKLE_LEAD_S} s")
            time.sleep(TRICKLE_LEAD_S)
            for name, sql in QUERIES.items():
                with table.row(name) as row:
                    runs = []
                    for _ in range(bench.options.runs):
                        time.sleep(TRICKLE_PAUSE_S)
                        runs.append(session.run(sql))
                    bench.save_plan(session, f"trickle-{name}", sql)
                    with session.snapshot():
                        peer = bench.best_disabled(session, sql)
                        check_same(session.run(sql), peer, "PostgreSQL")
                    row["gpujoin"] = median(runs).ms
                    row["% streamed"] = streamed_percent(median(runs))
                    row["PostgreSQL"] = peer.ms


def _change_one_percent_of_pages(workload: Workload) -> None:
    """Deletes rows: an update would also change the page that takes the new version."""
    pages = workload.dataset.pages("lineorder")
    chosen = random.Random(0).sample(range(pages), max(1, pages // 100))
    rows = ",".join(f'"({page},1)"' for page in chosen)
    workload.dataset.execute(f"DELETE FROM lineorder WHERE ctid = ANY ('{{{rows}}}')")


def _start_from_vacuumed(workload: Workload, session: Gpujoin) -> None:
    session.query("ALTER TABLE lineorder SET (autovacuum_enabled = off); VACUUM lineorder")
    workload.make_resident(session)


def _measure_after_change(bench: Bench, table: Table, session: Gpujoin) -> None:
    for name, sql in QUERIES.items():
        with table.row(name) as row:
            after_change = session.run(sql)
            warm = bench.best(session, sql)
            bench.save_plan(session, f"{table.case}-{name}", sql)
            peer = bench.best_disabled(session, sql)
            check_same(after_change, peer, "PostgreSQL")
            check_same(warm, peer, "PostgreSQL")
            row["first after"] = after_change.ms
            row["gpujoin"] = warm.ms
            row["% streamed"] = streamed_percent(warm)
            row["PostgreSQL"] = peer.ms


def changed_pages(workload: Workload) -> None:
    bench = workload.bench
    title = "1% of pages changed at random and not vacuumed, in ms"
    with bench.report.table("changed", title, _speedup(10)) as table, workload.session() as session:
        _start_from_vacuumed(workload, session)
        _change_one_percent_of_pages(workload)
        _measure_after_change(bench, table, session)


def _update_scattered_rows(workload: Workload, done: float, share: float) -> None:
    """Raises the share of updated rows. A hash of a row's key says when its turn comes."""
    turn = "(hashint8(lo_orderkey * 8::int8 + lo_linenumber)::float8 / 2 ^ 32 + 0.5)"
    workload.dataset.update_in_parallel(
        "lineorder", "lo_revenue = lo_revenue + 1", f"{turn} >= {done} AND {turn} < {share}"
    )


def scattered_updates(workload: Workload) -> None:
    """A table of results for each share of the rows. Each adds to the updates before it."""
    bench = workload.bench
    done = 0.0
    for one_in in SCATTERED_ONE_IN:
        title = f"1 row in {one_in:,} updated at random and not vacuumed, in ms"
        with (
            bench.report.table(f"scattered-{one_in}", title, _speedup(0)) as table,
            workload.session() as session,
        ):
            if not done:
                _start_from_vacuumed(workload, session)
            _update_scattered_rows(workload, done, 1 / one_in)
            done = 1 / one_in
            _measure_after_change(bench, table, session)


# The cases that change the data come after those that compare with PostgreSQL's earlier runs.
CASES = {
    "first": very_first_run,
    "cold": nothing_resident,
    "half": half_memory,
    "trickle": trickle,
    "changed": changed_pages,
    "scattered": scattered_updates,
    "pgbench": lambda workload: write_throughput(workload.bench),
}
