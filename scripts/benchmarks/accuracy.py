"""Accuracy and verdicts on the public sets, by the `evaluate` command."""

import json
import re
from collections.abc import Iterator
from typing import Any

from timing import ours, output_of, script, table

Rows = Iterator[list[object]]

RANDOM = "--split random:5 --repeats 10"


def _results(arguments: str) -> list[dict[str, Any]]:
    return json.loads(output_of(ours(f"evaluate {arguments} --format json")))["results"]


def _shares(arguments: str) -> list[str]:
    return [f"{100 * result['accuracy']:.1f}" for result in _results(arguments)]


def presets() -> None:
    """Rank-1 accuracy of both presets and `lda`, beside the peers on the same splits."""

    def rows() -> Rows:
        for data, split in (
            ("orl", "--split first:5"),
            ("orl", RANDOM),
            ("orl", "--split random:1 --repeats 10"),
            ("yale", RANDOM),
            ("yaleb", "--split random:5 --repeats 3"),
            ("lfwcrop-10", "--split first:5"),
            ("lfw-photos", "--split first:5 --detect"),
            ("lfw-photos", "--split first:1 --detect"),
        ):
            own = _shares(f"{data} {split} --preset classic,accurate --save-split split.json")
            lda = ["-"] if re.search(r":1\b", split) else _shares(f"{data} {split} --method lda")
            peers = output_of(script("rivals", f"{data} split.json")).split()
            yield [f"`{data} {split}`", *own, *lda, *peers]

    peers = ["OpenCV Fisher", "OpenCV LBPH", "scikit-learn PCA + LDA"]
    table("Rank-1 accuracy, %", ["`evaluate`", "`classic`", "`accurate`", "`lda`", *peers], rows())


def family() -> None:
    """Rank-1 accuracy of every method."""
    sets = ("orl", "yale", "yaleb")
    columns = [_results(f"{data} {RANDOM} --method all") for data in sets]
    rows = (
        [f"`{each[0]['method']}`", *(f"{100 * result['accuracy']:.1f}" for result in each)]
        for each in zip(*columns, strict=True)
    )
    table("Rank-1 accuracy by method, %", ["Method", "ORL", "Yale", "Yale B"], rows)


def verdicts() -> None:
    """Strangers let in and members matched, over random galleries."""
    print(output_of(script("verdicts")), end="")


def detection() -> None:
    """Faces found, and false boxes."""
    print(output_of(script("detection")), end="")


def groups() -> None:
    """Photos sorted by person."""
    print(output_of(script("groups")), end="")
