"""Timing whole commands side by side, and printing Markdown tables.

Nothing here imports numpy: a child's peak memory starts from that of its parent.
"""

import os
import shlex
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import NamedTuple

Command = list[str]

MOST_ROUNDS = 11
_BYTES_PER_RSS_UNIT = 1 if sys.platform == "darwin" else 1024


class Cost(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


def ours(arguments: str) -> Command:
    return [sys.executable, "-m", "eigenfaces", *shlex.split(arguments)]


def script(name: str, arguments: str = "") -> Command:
    return [sys.executable, str(Path(__file__).with_name(f"{name}.py")), *shlex.split(arguments)]


def output_of(command: Command) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{shlex.join(command)} failed:\n{done.stderr}")
    return done.stdout


def once(command: Command) -> Cost:
    with open("stderr.log", "w+") as errors:
        started = perf_counter()
        child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=errors)
        _, child.returncode, usage = os.wait4(child.pid, 0)
        seconds = perf_counter() - started
    if child.returncode:
        sys.exit(f"{shlex.join(command)} failed:\n{Path(errors.name).read_text()}")
    return Cost(seconds, usage.ru_maxrss * _BYTES_PER_RSS_UNIT / 1e6)


def race(*commands: Command, seconds: float = 25) -> list[Cost]:
    """Median costs. The commands take turns, so that noise falls on all of them alike."""
    rounds: list[list[Cost]] = []
    started = perf_counter()
    while len(rounds) < MOST_ROUNDS and perf_counter() - started < seconds:
        rounds.append([once(command) for command in commands])
    return [Cost(*map(median, zip(*costs, strict=True))) for costs in zip(*rounds, strict=True)]


def times(slower: Cost, faster: Cost) -> str:
    return f"{slower.seconds / faster.seconds:.1f}x"


def table(title: str, headings: list[str], rows: Iterable[Iterable[object]]) -> None:
    print(f"\n### {title}\n\n| {' | '.join(headings)} |\n|{'---|' * len(headings)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
