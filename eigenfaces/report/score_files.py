"""Each distance of an evaluation, as a file."""

import io
from collections.abc import Iterator
from typing import Any

import numpy as np

from eigenfaces.evaluation.findings import Findings
from eigenfaces.evaluation.pairs import PairResult
from eigenfaces.evaluation.trials import joined
from eigenfaces.report.tables import as_csv

_CLAIM_HEADINGS = ("recipe", "split", "probe", "person", "claimed", "genuine", "distance")


def exported(findings: Findings, suffix: str) -> bytes:
    """Each distance from a probe to a person, or within a pair, as `csv` or `npz`."""
    paired = (each for each in findings.results if isinstance(each, PairResult))
    if pairs := [{"recipe": each.name} | pair for each in paired for pair in each.listed()]:
        if suffix == "csv":
            return as_csv(list(pairs[0]), (list(pair.values()) for pair in pairs)).encode()
        arrays: dict[str, Any] = {name: [pair[name] for pair in pairs] for name in pairs[0]}
        arrays["distance"] = np.array(arrays["distance"], float)
    elif suffix == "csv":
        return as_csv(_CLAIM_HEADINGS, _claim_rows(findings)).encode()
    else:
        arrays = _claim_arrays(findings)
    np.savez(buffer := io.BytesIO(), **arrays)
    return buffer.getvalue()


def _claim_rows(findings: Findings) -> Iterator[list[Any]]:
    faces = findings.faces
    for result in findings.identifications:
        name, columns = result.name, (column.tolist() for column in result.comparisons)
        for split, face, person, distance in zip(*columns, strict=True):
            own, claimed = faces.people[face], faces.names[person]
            yield [name, split, faces.sources[face], own, claimed, int(own == claimed), distance]


def _claim_arrays(findings: Findings) -> dict[str, Any]:
    faces, results = findings.faces, findings.identifications
    split, face, person, distance = joined(each.comparisons for each in results)
    return {
        "recipe": np.repeat(range(len(results)), [len(each.comparisons.face) for each in results]),
        "split": split,
        "probe": face,
        "claimed": person,
        "genuine": faces.labels[face] == person,
        "distance": distance,
        "recipes": [each.name for each in results],
        "probes": faces.sources,
        "people": faces.names,
    }
