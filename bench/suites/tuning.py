"""Where a warm query's time goes, and what the launch settings do to its main kernel."""

from functools import partial

from ..harness import chart
from ..harness.gpujoin import Gpujoin
from ..harness.kernels import Kernel, explain, gpu_node
from ..harness.report import Ratio
from ..harness.timing import check_same
from ..ssb.workload import QUERIES, Workload

# Short kernels vary by a few per cent, so the runs that are compared are many.
RUNS = 10

SWEPT_THREADS = (64, 128, 192, 256, 384, 512, 768, 1024)
SWEPT_BLOCKS = (1, 2, 3, 4, 6, 8, 12, 16, 32, 64)
PLOTTED_BLOCKS = (1, 2, 4, 8, 16, 32, 64)
PLOTTED_QUERY = "q2.1"

KINDS = {
    "filter and sum": "SELECT sum(lo_revenue) FROM lineorder WHERE lo_quantity < 25",
    "selective filter": """SELECT sum(lo_revenue) FROM lineorder
        WHERE lo_partkey < 100 AND lo_custkey > 1 AND lo_suppkey > 1 AND lo_tax < 5""",
    "few groups": """SELECT lo_discount, lo_tax, sum(lo_revenue), avg(lo_quantity)
        FROM lineorder GROUP BY 1, 2""",
    "many groups": """SELECT lo_custkey, sum(lo_revenue) FROM lineorder
        GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10""",
    "selective joins": QUERIES["q2.1"],
    "join of all rows": """SELECT sum(lo_revenue + p_size) FROM lineorder, part
        WHERE lo_partkey = p_partkey""",
    "top rows": "SELECT lo_revenue FROM lineorder WHERE lo_tax = 3 ORDER BY 1 DESC LIMIT 10",
    # Without IS TRUE this would be a range join.
    "shared-memory tiles": """SELECT count(*) FROM customer, supplier
        WHERE (c_custkey % 1000 < s_suppkey % 7) IS TRUE""",
}


def breakdown(workload: Workload) -> None:
    title = (
        "the parts of a warm query under EXPLAIN ANALYZE, and all of it as a client sees it, in ms"
    )
    with workload.bench.report.table("breakdown", title) as table, workload.session() as session:
        for name, sql in QUERIES.items():
            with table.row(name) as row:
                kernel = Kernel(session, sql).tune()
                runs = [explain(session, sql) for _ in range(RUNS)]
                best = min(runs, key=lambda run: run["Planning Time"] + run["Execution Time"])
                node = gpu_node(best["Plan"])
                row["planning"] = best["Planning Time"]
                row["pages"] = node["Load Time"]
                row["kernels"] = node["Kernel Time"]
                row["main kernel"] = kernel.best_ms(RUNS)
                row["the rest"] = best["Execution Time"] - node["Load Time"] - node["Kernel Time"]
                row["client"] = min(session.run(sql).ms for _ in range(RUNS))


def _at_size(session: Gpujoin, kernel: Kernel, runs: int, size: tuple[int, int]) -> float:
    with (
        session.setting("gpujoin.threads_per_block", size[0]),
        session.setting("gpujoin.blocks_per_sm", size[1]),
    ):
        return kernel.best_ms(runs)


def _plot(times: dict[tuple[int, int], float], automatic: chart.Point) -> str:
    series = {
        f"{blocks}": [(float(threads), times[threads, blocks]) for threads in SWEPT_THREADS]
        for blocks in PLOTTED_BLOCKS
    }
    title = f"The main kernel of SSB {PLOTTED_QUERY}, with a line for each blocks_per_sm"
    return chart.lines(title, "threads_per_block", series | {"automatic": [automatic]})


def sweep(workload: Workload) -> None:
    """The sweep's five fastest sizes are timed again, as often as the automatic one."""
    bench = workload.bench
    ratio = Ratio("automatic/best", "automatic", "best", at_most=1.05, in_every_row=True)
    title = "the main kernel at its automatic size and at the best of a sweep, in ms"
    sizes = [(threads, blocks) for threads in SWEPT_THREADS for blocks in SWEPT_BLOCKS]
    with bench.report.table("sweep", title, ratio) as table, workload.session() as session:
        for name, sql in QUERIES.items():
            with table.row(name) as row:
                kernel = Kernel(session, sql).tune()
                times = {size: _at_size(session, kernel, 1, size) for size in sizes}
                finalists = sorted(sizes, key=times.__getitem__)[:5]
                again = map(partial(_at_size, session, kernel, RUNS), finalists)
                row["best"], (threads, blocks) = min(zip(again, finalists, strict=True))
                row["best size"] = f"{threads} x {blocks}"
                row["automatic"] = automatic = kernel.best_ms(RUNS)
                row["size"] = kernel.column("threads_per_block || ' x ' || blocks_per_sm")
                row["registers"] = kernel.column("registers")
                if name == PLOTTED_QUERY:
                    chosen = float(kernel.column("threads_per_block"))
                    bench.save_chart("sweep", _plot(times, (chosen, automatic)))


def load_width(workload: Workload) -> None:
    ratio = Ratio("4/16", "4 bytes", "16 bytes")
    title = "each kind of kernel, tuned, by gpujoin.load_width, in ms"
    with (
        workload.bench.report.table("load_width", title, ratio) as table,
        workload.session() as session,
        session.setting("gpujoin.force", "on"),  # an index would serve the selective kinds
    ):
        for name, sql in KINDS.items():
            with table.row(name) as row:
                runs = []
                for width in 4, 16:
                    with session.setting("gpujoin.load_width", width):
                        runs.append(session.run(sql))
                        row[f"{width} bytes"] = Kernel(session, sql).tune().best_ms(RUNS)
                check_same(runs[1], runs[0], "a width of 4")


CASES = {"breakdown": breakdown, "sweep": sweep, "load_width": load_width}
