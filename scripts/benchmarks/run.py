"""Measure speed and accuracy, and print the tables that the docs hold."""

import argparse
import contextlib
import os
import tempfile
from pathlib import Path

import accuracy
import features
import photos
import speed
from timing import ours, output_of

SUITES = {
    suite.__name__: suite
    for suite in (
        *(speed.orl, speed.recipes, speed.lfwcrop, speed.growth, speed.matcher),
        *(speed.migration, speed.pairs),
        *(features.methods, features.options, features.commands, photos.photos, photos.tenfold),
        *(accuracy.presets, accuracy.family, accuracy.verdicts, accuracy.detection),
        accuracy.groups,
    )
}
_ON_THE_SAMPLE = ("orl", "recipes", "matcher", "migration")


def main() -> None:
    parser = argparse.ArgumentParser(
        "scripts/benchmark",
        description=__doc__,
        epilog="\n".join(f"{name:10}{suite.__doc__}" for name, suite in SUITES.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("suites", nargs="*", metavar="SUITE", help="by default, orl")
    parser.add_argument(
        "--data",
        type=Path,
        default=os.environ.get("EIGENFACES_TEST_DATA") or None,
        help="the folder with the public sets; without it, the demo's copy of ORL",
    )
    given = parser.parse_args()
    for name in given.suites:
        if name not in SUITES:
            parser.error(f"there is no suite called {name}")
        if not (given.data or name in _ON_THE_SAMPLE):
            parser.error(f"{name} needs the public sets: give --data (see data/README.md)")
    sets = list(given.data.resolve().iterdir()) if given.data else []
    os.environ.pop("EIGENFACES_MODEL", None)
    for name in given.suites or ["orl"]:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            for each in sets:
                Path(each.name).symlink_to(each)
            if not sets:
                output_of(ours("demo ."))
            SUITES[name]()


if __name__ == "__main__":
    main()
