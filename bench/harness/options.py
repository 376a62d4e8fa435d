"""The variables of "make bench" and "make demo", which arrive in the environment."""

import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from .errors import BenchError

Number = TypeVar("Number", int, float)

CORES = len(os.sched_getaffinity(0))
PEERS = ["postgres", "duckdb"]


def _number(name: str, parse: Callable[[str], Number], default: Number, least: Number) -> Number:
    text = os.environ.get(name) or str(default)
    try:
        if parse(text) >= least:
            return parse(text)
    except ValueError:
        pass
    kind = "a whole number" if parse is int else "a number"
    raise BenchError(f'{name} must be {kind} of at least {least}, not "{text}"')


def _words(name: str) -> list[str]:
    return os.environ.get(name, "").replace(",", " ").split()


def _path(name: str) -> Path | None:
    return Path(text) if (text := os.environ.get(name)) else None


def _program(variable: str, usual_name: str) -> str | None:
    named = os.environ.get(variable)
    found = shutil.which(named or usual_name)
    if named and not found:
        raise BenchError(f'{variable} is "{named}", which is not a program')
    return found


@dataclass(frozen=True)
class Options:
    suites: list[str]
    cases: list[str]  # empty: all
    queries: list[str]  # empty: all
    peers: list[str]
    scale: float
    runs: int
    timeout_s: int
    postgres_timeout_s: float
    case_timeout_s: int
    write_s: int
    workers: int
    indexes: bool
    keep: bool
    json: Path | None
    plans: Path | None
    charts: Path
    duckdb: str | None
    tpchgen: str | None
    tpcgen: str | None
    tpcds: Path

    @staticmethod
    def from_environment() -> "Options":
        peers = _words("PEERS") or PEERS
        timeout_s = _number("TIMEOUT", int, 0, least=0)
        return Options(
            suites=_words("SUITE") or ["ssb"],
            cases=_words("CASES"),
            queries=_words("QUERIES"),
            peers=peers,
            scale=_number("SCALE", float, 1, least=0.01),
            runs=_number("RUNS", int, 3, least=1),
            timeout_s=timeout_s,
            postgres_timeout_s=_number("PG_TIMEOUT", float, float(timeout_s), least=0),
            case_timeout_s=_number("CASE_TIMEOUT", int, 0, least=0),
            write_s=_number("WRITE_SECONDS", int, 180, least=3),
            workers=_number("WORKERS", int, 2, least=1),
            indexes=_number("INDEXES", int, 1, least=0) > 0,
            keep=_number("KEEP", int, 0, least=0) > 0,
            json=_path("JSON"),
            plans=_path("PLANS"),
            charts=_path("CHARTS") or Path("results"),
            duckdb=_program("DUCKDB", "duckdb") if "duckdb" in peers else None,
            tpchgen=_program("TPCHGEN", "tpchgen-cli"),
            tpcgen=_program("TPCGEN", "tpcgen-cli"),
            tpcds=_path("TPCDS") or Path("build/tpcds"),
        )
