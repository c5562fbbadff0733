"""The cost of every feature, on a small set and a large one."""

import shutil
import sys
from collections.abc import Iterator

from timing import Command, Cost, once, ours, output_of, race, script, table, times

from eigenfaces.core import catalog
from eigenfaces.report import kinds

Rows = Iterator[list[object]]

# Each set, with one of its images and one of its people.
SETS = {
    "orl": ("orl/s1/1.pgm", "s1"),
    "yaleb": ("yaleb/yaleB01/yaleB01_P00A+000E+00.png", "yaleB01"),
}
_API = "import eigenfaces; eigenfaces.train('{0}.npz').recognize('{0}.npz')"


def _cost(command: Command) -> Cost:
    return race(command, seconds=2)[0]


def methods() -> None:
    """Training with each method, beside `pca`."""

    def rows() -> Rows:
        for method in catalog.METHODS:
            row: list[object] = [f"`{method}`"]
            for data in SETS:
                pair = (ours(f"train {data} --method {m} -m {m} --force") for m in (method, "pca"))
                cost, baseline = race(*pair, seconds=4)
                row += [cost, times(cost, baseline)]
            yield row

    table("Training by method", ["Method", "ORL", "Over `pca`", "Yale B", "Over `pca`"], rows())


def options() -> None:
    """Training and recognising a whole set with each feature, metric and selection."""
    choices = [
        *(f"--features {each}" for each in catalog.FEATURES),
        *(f"--metric {each}" for each in catalog.METRICS if each not in ("euclidean", "yang")),
        "--method 2dpca --metric yang",
        *(f"--select {each}" for each in catalog.SELECTIONS),
        *("--align", "--mirror", "--drop 3", "--preset accurate"),
    ]
    works = ("train {} {} --force", "recognize {}")
    rows = (
        [
            f"`{choice}`",
            *(f"{_cost(ours(w.format(s, choice))).seconds:.2f} s" for s in SETS for w in works),
        ]
        for choice in choices
    )
    table(
        "Recipe options", ["Option", "ORL: train", "recognize", "Yale B: train", "recognize"], rows
    )


def commands() -> None:
    """Every other command, layout and plot, and the Python API."""
    for data in SETS:
        output_of(script("sets", f"layouts {data} {data}"))
        output_of(ours(f"train {data} -m {data}.model"))
    works = [
        *(f"train {{set}}{suffix}" for suffix in ("", ".zip", ".tar.gz", ".csv", ".npz")),
        *("info", "enroll {probe} --name new", "rename {person} new", "remove {person}", "retrain"),
        *("export out.npz", "export out.mat", "evaluate {set}", "evaluate {set} --report out.html"),
        "evaluate {set} --split kfold:5",
        "evaluate {set} --strangers 0.25",
        "evaluate {set} --components 10,20,40,80",
        *(
            f"plot {k} {{probe}}" if k in ("match", "reconstruction") else f"plot {k}"
            for k in kinds.PLOTS
        ),
        *(f"plot scatter --embedding {each}" for each in kinds.EMBEDDINGS[1:]),
    ]

    def cost_of(work: str, data: str) -> Cost:
        probe, person = SETS[data]
        shutil.copy(f"{data}.model", "eigenfaces.model")
        command = ours(work.format(set=data, probe=probe, person=person))
        return once(command) if work.startswith(("enroll", "rename", "remove")) else _cost(command)

    def rows() -> Rows:
        for work in works:
            shown = work.format(set="SET", probe="PROBE", person="NAME")
            yield [f"`{shown}`", *(cost_of(work, data) for data in SETS)]
        api = (_cost([sys.executable, "-c", _API.format(data)]) for data in SETS)
        yield ["Python: `train`, then `recognize` all", *api]

    table("Commands", ["Command", "ORL", "Yale B"], rows())
