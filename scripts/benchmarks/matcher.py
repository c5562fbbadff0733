"""The matcher alone against faiss's exact index, on made-up codes."""

import tracemalloc
from collections.abc import Iterator
from functools import partial
from timeit import repeat

import faiss
import numpy as np
from timing import table

from eigenfaces.matching.metrics import Metric
from eigenfaces.matching.search import Index

CODES, WIDTH = 1_000_000, 128


def rows() -> Iterator[list[str]]:
    generator = np.random.default_rng(0)
    codes = generator.standard_normal((CODES, WIDTH), np.float32)
    gallery = Index(codes, np.arange(CODES), Metric("euclidean"))
    index = faiss.IndexFlatL2(WIDTH)
    index.add(codes)
    for count in (1, 100, 1000, 4000):
        probes = generator.standard_normal((count, WIDTH), np.float32)
        tracemalloc.start()
        found = gallery.nearest(probes).images
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        agreed = np.count_nonzero(found == index.search(probes, 1)[1])
        searches = partial(gallery.nearest, probes), partial(index.search, probes, 1)
        own, peer = (min(repeat(search, number=1, repeat=3)) for search in searches)
        costs = f"{own:.3f} s", f"{peer:.3f} s", f"{peer / own:.1f}x", f"{peak / 1e6:.0f} MB"
        yield [f"{count:,}", *costs, f"{agreed:,}"]


if __name__ == "__main__":
    headings = ["Probes", "eigenfaces", "faiss", "Times faster", "Working memory", "Same answer"]
    table("The matcher, on 1,000,000 codes of 128 numbers", headings, rows())
