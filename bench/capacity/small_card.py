"""Queries under a small gpujoin.device_memory: their times, their copies and the memory used."""

import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import cycle

from ..harness.bandwidth import peak_gb_per_second
from ..harness.bench import Bench
from ..harness.clients import Run
from ..harness.errors import BenchError
from ..harness.gpujoin import Gpujoin
from ..harness.kernels import explain, values, wait_until_compiled
from ..harness.report import Ratio, Row, Table, progress
from ..harness.rounds import median_in_turn
from ..harness.timing import streamed_percent

# Extents change tiers once a second, so their places take a few seconds to suit the queries.
PLACEMENT_S = 3


@dataclass(frozen=True)
class Copies:
    """What one run brought from the host tier."""

    megabytes: float
    in_place_mb: float  # of the columns that kernels read there
    ms: float  # waiting for copies, and in the kernels that they overlap
    passes: int  # of the node with the most

    @staticmethod
    def of(session: Gpujoin, sql: str) -> "Copies":
        plan = explain(session, sql)["Plan"]
        return Copies(
            sum(values(plan, "Copied From Host")) / 1024,
            sum(values(plan, "Read In Host")) / 1024,
            sum(values(plan, "Copy Time") + values(plan, "Kernel Time")),
            round(max(values(plan, "Passes"), default=0)),
        )


@dataclass(frozen=True)
class Measured:
    runs: dict[str, Run]  # the median ones, of the queries that did not fail
    copies: dict[str, Copies]
    limit_mb: float
    peak_mb: float
    host_mb: float  # of the columns in the host tier
    host_used_mb: float  # with the unused room in its chunks

    def row(self, name: str) -> Row:
        run, copies = self.runs[name], self.copies[name]
        return {
            "device": "yes" if run.counters["pipelines"] else "no",
            "passes": copies.passes,
            "MB copied": round(copies.megabytes),
            "MB in place": round(copies.in_place_mb),
            "% from heap": streamed_percent(run),
            "gpujoin": run.ms,
        }

    def __str__(self) -> str:
        return (
            f"Device memory: limit {self.limit_mb:,.1f} MB, peak {self.peak_mb:,.1f} MB."
            f" Host tier: {self.host_mb:,.0f} MB of columns in {self.host_used_mb:,.0f} MB"
        )


def keep_running(session: Gpujoin, queries: Iterable[str], seconds: float) -> None:
    end_s = time.monotonic() + seconds
    for sql in cycle(queries):
        if time.monotonic() >= end_s:
            break
        session.query(sql)


def measure(
    bench: Bench,
    table: Table,
    session: Gpujoin,
    queries: Mapping[str, str],
    run_once: Callable[[str], Run],
) -> Measured:
    """Under the limit that is in force. "run_once" takes a query's name, and checks the answer."""
    for name, sql in queries.items():
        with table.attempt(name):
            first = run_once(name)
            progress(f"{table.case}, {name}: an untimed first run of {first.ms:,.0f} ms")
            if first.counters["pipelines"]:
                wait_until_compiled(session, sql)
    working = [sql for name, sql in queries.items() if name not in table.failures]
    keep_running(session, working, PLACEMENT_S)
    runs = median_in_turn(table, queries, bench.options.runs, run_once)

    rounds = [
        {name: Copies.of(session, queries[name]) for name in runs}
        for _ in range(bench.options.runs)
    ]
    copies = {
        name: sorted((each[name] for each in rounds), key=lambda one: one.ms)[len(rounds) // 2]
        for name in runs
    }
    for name in runs:
        bench.save_plan(session, f"{table.case}-{name}", queries[name])

    sizes = map(session.device_mb, ["memory_limit", "memory_peak", "host_resident", "host_used"])
    measured = Measured(runs, copies, *sizes)
    if measured.peak_mb > measured.limit_mb:
        raise BenchError(f"the service exceeded gpujoin.device_memory. {measured}")
    return measured


def report_copy_rate(bench: Bench, case: str, measured: Measured, goal: float) -> None:
    """The time includes the kernels', since the wait alone would credit the link with overlap."""
    title = "copies from the host tier, against the time that the link needs for them, in ms"
    ratio = Ratio("share of the link", "link", "copies and kernels", at_least=goal, in_total=True)
    with bench.report.table(f"{case}_copies", title, ratio) as table:
        link = None if bench.report.setup["device"] == "host" else peak_gb_per_second("link")
        table.notes.append(f"The link carries {link} GB/s." if link else "There is no link.")
        for name, copies in measured.copies.items():
            if copies.megabytes:
                with table.row(name) as row:
                    gigabytes = copies.megabytes * 2**20 / 1e9
                    row["MB"] = copies.megabytes
                    row["GB/s"] = f"{1000 * gigabytes / copies.ms:.1f}"
                    row["copies and kernels"] = copies.ms
                    if link:
                        row["link"] = 1000 * gigabytes / link
