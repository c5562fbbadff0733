"""The command line as a process of its own, set up for a short life."""

import gc
import os


def run() -> None:
    # OpenBLAS's idle threads would spin through the whole start-up, and slow it.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
    # Imports make many objects and no garbage.
    gc.set_threshold(500_000)
    from eigenfaces.cli import main

    try:
        main()
    finally:
        gc.freeze()  # or the interpreter would search them all once more as it exits


if __name__ == "__main__":
    run()
