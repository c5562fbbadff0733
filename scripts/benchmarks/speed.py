"""Races against the peers, and growth with the size of the set."""

from collections.abc import Iterator
from itertools import chain, cycle, islice, pairwise
from pathlib import Path

from timing import once, ours, output_of, race, script, table, times

Rows = Iterator[list[object]]

PROBE = "orl/s1/1.pgm"


def orl() -> None:
    """The default recipe against OpenCV, scikit-learn and a bare numpy script."""

    def rows() -> Rows:
        for work, action, data in (
            ("train", "train", "orl"),
            ("recognize 1 probe", "recognize", PROBE),
            ("recognize 400 probes", "recognize", "orl"),
        ):
            scripts = ("opencv-Eigen", "opencv-Eigen-text", "sklearn", "numpy")
            own, *others, bare = race(
                ours(f"{action} {data}"),
                *(script("peers", f"{p} {action} {data} {p}") for p in scripts),
                seconds=60,
            )
            yield [work, own, *others, times(min(others), own), bare]

    peers = ["OpenCV, base64 model", "OpenCV, text model", "scikit-learn"]
    headings = ["Work", "eigenfaces", *peers, "Times faster", "Bare numpy"]
    table("The default recipe on ORL", headings, rows())


def recipes() -> None:
    """`accurate` against LBPH, `lda` against Fisherfaces, leave-one-out against scikit-learn."""

    def rows() -> Rows:
        accurate, lda = "--preset accurate", "--method lda"
        for work, action, data, recipe, peer in (
            ("`accurate`: train", "train", "orl", accurate, "opencv-LBPH"),
            ("`accurate`: 1 probe", "recognize", PROBE, "", "opencv-LBPH"),
            ("`accurate`: 400 probes", "recognize", "orl", "", "opencv-LBPH"),
            ("`lda`: train", "train", "orl", lda, "opencv-Fisher"),
        ):
            own, other = race(
                ours(f"{action} {data} {recipe}"), script("peers", f"{peer} {action} {data} {peer}")
            )
            yield [work, own, peer.replace("opencv-", "OpenCV "), other, times(other, own)]
        own, other = race(ours("evaluate orl --split loo"), script("peers", "sklearn loo orl"))
        yield ["leave-one-out", own, "scikit-learn, all cores", other, times(other, own)]

    table("Other work on ORL", ["Work", "eigenfaces", "Peer", "Its cost", "Times faster"], rows())


def lfwcrop() -> None:
    """6,398 faces against scikit-learn's fastest exact solver."""
    output_of(script("sets", "copies lfwcrop probes 6398 64x64"))

    def rows() -> Rows:
        for action, data, recipe in (
            ("train", "lfwcrop", "--preset accurate"),
            ("recognize", "probes", ""),
        ):
            own, peer, accurate, lbph = race(
                ours(f"{action} {data}"),
                script("peers", f"sklearn {action} {data} sklearn"),
                ours(f"{action} {data} {recipe} -m accurate"),
                # LBPH is only trained, as it is far too slow for so many probes.
                script("peers", "opencv-LBPH train lfwcrop lbph"),
            )
            yield [action, own, peer, times(peer, own), accurate, lbph if recipe else ""]

    headings = [
        "Work",
        "eigenfaces",
        "scikit-learn",
        "Times faster",
        "`--preset accurate`",
        "OpenCV LBPH",
    ]
    table("LFWcrop: 6,398 faces, and as many new probes", headings, rows())


def growth() -> None:
    """Ten times the faces."""

    def rows() -> Rows:
        for size, preset in (("64x64", "classic"), ("92x112", "classic"), ("64x64", "accurate")):
            sets = {count: f"{count}-{size}" for count in (6400, 64000)}
            for count, folder in sets.items():
                if not Path(folder).exists():
                    output_of(script("sets", f"copies lfwcrop {folder} {count} {size}"))
            small, large = race(
                *(ours(f"train {s} --preset {preset} --force") for s in sets.values())
            )
            [info] = race(ours("info"))
            enrolments = (ours(f"enroll orl/s1/{image}.pgm --name s1") for image in range(1, 6))
            enroll = sorted(map(once, enrolments))[2]
            yield [f"`{preset}`, {size}", small, large, times(large, small), info, enroll]

    headings = ["Recipe", "Train 6,400", "Train 64,000", "Growth", "Then `info`", "`enroll` one"]
    table("Shifted and mirrored copies of LFWcrop", headings, rows())


def migration() -> None:
    """Opening and rewriting a format 1 model, of 400 faces and of ten times that."""
    table(
        "Format 1",
        ["Faces", "`recognize` one", "`rename`", "Then `recognize`"],
        map(_migrated, (400, 4000)),
    )


def _migrated(count: int) -> list[object]:
    output_of(script("sets", f"copies orl {count} {count} 92x112"))
    output_of(ours(f"train {count} --force"))
    output_of(script("format_1", "eigenfaces.model"))
    recognize = ours(f"recognize {PROBE}")
    before, rewriting = race(recognize, seconds=5), once(ours("rename s1 other"))
    return [f"{count:,}", *before, rewriting, *race(recognize, seconds=5)]


def pairs() -> None:
    """`evaluate --pairs` on 600 pairs of LFWcrop, and on ten times that."""
    table("Pairs", ["Pairs", "`classic`", "`accurate`"], map(_paired, (600, 6000)))


def _paired(count: int) -> list[object]:
    names = (file.stem.rpartition("_") for file in sorted(Path("lfwcrop").glob("*.png")))
    photos = [(person, int(number)) for person, _, number in names]
    same = [f"{a} {i} {j}" for (a, i), (b, j) in pairwise(photos) if a == b]
    others = [f"{a} {i} {b} {j}" for (a, i), (b, j) in pairwise(photos) if a != b]
    # A kind with too few pairs repeats some.
    lines = chain(*(islice(cycle(kind), count // 2) for kind in (same, others)))
    Path("listed.txt").write_text("\n".join(lines))
    commands = (
        f"evaluate lfwcrop --pairs listed.txt --preset {p}" for p in ("classic", "accurate")
    )
    return [f"{count:,}", *map(once, map(ours, commands))]


def matcher() -> None:
    """A million codes against faiss."""
    print(output_of(script("matcher")), end="")
