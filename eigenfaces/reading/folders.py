"""The images in a folder and all below it."""

import os
from collections import deque
from functools import partial
from pathlib import Path

from eigenfaces.errors import InputError
from eigenfaces.reading.entries import Entry, Survey, Tree, is_clutter

_IRREGULAR = "this is a broken link or not a regular file. Remove it"


def walk(root: str, survey: Survey) -> Tree:
    tree: Tree = {}
    # The folders above the root count as seen, so that a link to one of them ends there.
    seen = {str(parent) for parent in Path(root).resolve().parents}
    # Each folder with its place below the root, and its real path if that is known.
    waiting: deque[tuple[str, tuple[str, ...], str | None]] = deque([(root, (), None)])
    while waiting:
        folder, parts, real = waiting.popleft()
        if (real := real or os.path.realpath(folder)) in seen:
            continue
        seen.add(real)
        for child in sorted(os.scandir(folder), key=lambda child: child.name):
            place = (*parts, child.name)
            if survey.excludes(child.path):
                continue
            linked = child.is_symlink()
            if is_clutter(child.name):
                survey.passed_over.append(child.path)
            elif linked and os.path.isdir(child.path):
                # Last, so that real folders keep their names.
                waiting.append((child.path, place, None))
            elif child.is_dir(follow_symlinks=False):
                # On Windows it may still be a junction.
                known = None if os.name == "nt" else os.path.join(real, child.name)
                waiting.appendleft((child.path, place, known))
            elif survey.is_image(child.path, partial(survey.head_of, child.path)):
                regular = os.path.isfile(child.path) if linked else child.is_file()
                tree[place] = Entry(child.path, child.path if regular else InputError(_IRREGULAR))
    return tree
