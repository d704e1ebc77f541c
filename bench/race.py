"""Runs contenders in turn, round after round, so that a slow spell of the machine hits them all."""

import statistics
import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial

from tests.harness.server import Connection, Server

Contender = Callable[[], float]


@dataclass
class Bench:
    """What every case gets."""

    server: Server
    db: Connection
    rounds: int
    generators: list[str]

    @property
    def few_rounds(self) -> int:
        """For cases that take minutes."""
        return max(1, self.rounds // 3)


@dataclass
class Result:
    """Times of several contenders. The first is the one that the others are compared with."""

    title: str
    unit: str
    samples: dict[str, list[float]]
    notes: dict[str, str] = field(default_factory=dict)

    def median(self, name: str) -> float:
        return statistics.median(self.samples[name])

    def ratio(self, name: str) -> float:
        """Taken round by round, since the machine's speed drifts."""
        first = next(iter(self.samples.values()))
        return statistics.median(own / other for own, other in zip(self.samples[name], first, strict=True))

    def verdict(self, name: str) -> str:
        """How a contender compares with the first, to stand between their names."""
        ratio = self.ratio(name)
        if 0.97 < ratio < 1.03:
            return "takes about as long as"
        return f"takes {number(ratio)} times as long as" if ratio > 1 else f"is {number(1 / ratio)} times as fast as"


@dataclass
class Answer:
    """One result is shown as a ranking. Of several, each contender has a row beside its baseline."""

    question: str
    sentence: str
    results: list[Result]


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 10 else f"{value:.2f}"


def race(title: str, contenders: Mapping[str, Contender], rounds: int, unit: str = "ms") -> Result:
    names = list(contenders)
    samples: dict[str, list[float]] = {name: [] for name in names}
    print(f"    {title} ({rounds} rounds) ", end="", file=sys.stderr, flush=True)
    for number in range(rounds):
        for name in reversed(names) if number % 2 else names:
            samples[name].append(contenders[name]())
        print(".", end="", file=sys.stderr, flush=True)
    print(file=sys.stderr)
    return Result(title, unit, samples)


def elapsed_ms(db: Connection, sql: str) -> float:
    start = time.perf_counter()
    db.execute(sql)
    return (time.perf_counter() - start) * 1000


def median_ms(db: Connection, sql: str, repeats: int) -> float:
    """One quick query would mostly time waking the client and the server."""
    return statistics.median(elapsed_ms(db, sql) for _ in range(repeats))


def queries(bench: Bench, title: str, template: str, expressions: list[str]) -> Result:
    """Races one query, with each expression in the place of {}."""
    contenders = {each: partial(elapsed_ms, bench.db, template.replace("{}", each)) for each in expressions}
    for warm_up in contenders.values():
        warm_up()
    return race(title, contenders, bench.rounds * 3)


def start_server(shared_buffers: str = "2GB") -> Server:
    """JIT and fsync are off already."""
    return Server(
        shared_buffers=shared_buffers,
        max_wal_size="8GB",
        max_locks_per_transaction=256,
        autovacuum="off",
        max_parallel_workers=0,
        max_parallel_workers_per_gather=0,
    )
