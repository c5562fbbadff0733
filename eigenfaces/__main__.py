"""The command line as a process of its own, set up for a short life."""

import gc
import io
import os
import sys


def run() -> None:
    # OpenBLAS's idle threads would spin through the whole start-up, and slow it.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
    if sys.argv[1:2] in (["recognize"], ["verify"], ["group"]):
        # These share out their work themselves. BLAS's threads would only wait for each other over
        # such small products, which on a busy machine doubles the time.
        os.environ.setdefault("OMP_NUM_THREADS", "1")
    # Imports make many objects and no garbage.
    gc.set_threshold(500_000)
    # Once glibc has freed a block this large, it reuses the memory of smaller arrays, and does not
    # fetch fresh pages for each: see M_MMAP_THRESHOLD in mallopt(3).
    bytes(31 << 20)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # Windows would redirect in its local code page.
            stream.reconfigure(
                encoding=None if stream.isatty() else "utf-8", errors="backslashreplace"
            )
    try:
        from eigenfaces.cli import boundary, main

        main(obj=boundary.OWN_PROCESS)
    except KeyboardInterrupt:  # while it starts
        sys.exit(130)
    finally:
        gc.freeze()  # or the interpreter would search them all once more as it exits


if __name__ == "__main__":
    run()
