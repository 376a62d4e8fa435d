"""Kernels that only read and compute: against the memory's bandwidth, and with fast_math."""

import struct

from ..harness.bandwidth import peak_gb_per_second
from ..harness.clients import Run
from ..harness.kernels import Kernel, wait_until_compiled
from ..harness.report import Ratio
from ..harness.timing import check_same
from ..numbers.workload import Workload

RUNS = 10

# Nine rows in ten pass, so that no part of the summed column goes unread.
MOST_ROWS = "a < 1932735283"
SUMS = {"integer": "b", "bigint": "c"}

# One row in 2,000, with struct's letters for the result and for its bits.
SAMPLE = "b < 1000000"
EXPRESSIONS = {
    "real division": ("a::real / b::real", "fi"),
    "real multiply-add": ("a::real * b::real + c::real", "fi"),
    "double multiply-add": ("a::float8 * b::float8 + c::float8", "dq"),
    "double division and root": ("sqrt(a::float8) / b::float8", "dq"),
}


def bandwidth(workload: Workload) -> None:
    bench = workload.bench
    if bench.report.setup["device"] == "host":
        print("The case bandwidth needs a GPU.")
        return
    ratio = Ratio("share", "GB/s", "peak GB/s", at_least=0.8, in_every_row=True)
    title = "a filter on one column and the sum of another, from launch to completion"
    with bench.report.table("bandwidth", title, ratio) as table, workload.session() as session:
        peak = peak_gb_per_second("memory")
        for name, column in SUMS.items():
            with table.row(name) as row:
                sql = f"SELECT sum({column}) FROM numbers WHERE {MOST_ROWS}"
                kernel = Kernel(session, sql).tune()
                check_same(session.run(sql), session.run_disabled(sql), "PostgreSQL")
                bench.save_plan(session, f"bandwidth-{name}", sql)
                row["size"] = kernel.column("threads_per_block || ' x ' || blocks_per_sm")
                row["ms"] = ms = kernel.best_ms(RUNS)
                packed_bytes = session.query(
                    "SELECT sum(bytes) FROM gpujoin_resident"
                    f" WHERE relation = 'numbers'::regclass AND column_name IN ('a', '{column}')"
                )
                row["GB/s"] = int(packed_bytes) / ms / 1e6
                row["peak GB/s"] = peak


def _bits(run: Run, letters: str) -> list[int]:
    """Of positive floats, which then count in units in the last place."""
    values = map(float, run.answer.output.split())
    return [struct.unpack(letters[1], struct.pack(letters[0], value))[0] for value in values]


def fast_math(workload: Workload) -> None:
    ratio = Ratio("gain", "exact", "fast")
    title = "the largest value of an expression in ms, and fast_math's worst error in a sample"
    with (
        workload.bench.report.table("fast_math", title, ratio) as table,
        workload.session() as session,
    ):
        for name, (expression, letters) in EXPRESSIONS.items():
            with table.row(name) as row:
                timed = f"SELECT max({expression}) FROM numbers"
                sample = (
                    f"SELECT max({expression}) FROM numbers WHERE {SAMPLE} GROUP BY c ORDER BY c"
                )
                exact = session.run_disabled(sample)
                wait_until_compiled(session, sample)
                check_same(session.run(sample), exact, "PostgreSQL")
                row["exact"] = Kernel(session, timed).tune().best_ms(RUNS)
                with session.setting("gpujoin.fast_math", "on"):
                    row["fast"] = Kernel(session, timed).tune().best_ms(RUNS)
                    wait_until_compiled(session, sample)  # the interpreter is always exact
                    fast = session.run(sample)
                pairs = zip(_bits(fast, letters), _bits(exact, letters), strict=True)
                errors = [abs(a - b) for a, b in pairs]
                row["ulps"] = max(errors)
                row["% that differ"] = f"{100 * sum(map(bool, errors)) / len(errors):.1f}"


CASES = {"bandwidth": bandwidth, "fast_math": fast_math}
