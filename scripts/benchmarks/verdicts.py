"""How often strangers get in and members are matched, over random galleries of each public set.

python verdicts.py [FOLDER]   the folder with the public sets; by default, the current one
"""

import logging
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy import ndimage
from timing import table

import eigenfaces
from eigenfaces.core.blocks import Blocks
from eigenfaces.core.recipe import Recipe
from eigenfaces.faces.face_set import Faces
from eigenfaces.faces.labelled import Reading
from eigenfaces.features.signatures import FULL, QUICK, Signatures, signatures, signed
from eigenfaces.model import training, verification
from eigenfaces.verdicts.judge import Judge

Rows = Iterator[list[object]]

SETS = ("orl", "ar", "yale", "yaleb", "faces94", "lfwcrop-10", "lfw-photos")
GALLERIES, MOST_PROBES, BURST = 50, 300, 0
RATES = (0.1, 0.01, 0.001)
chance = np.random.default_rng(2027)


def drawn(faces: Faces, people: int, each: int) -> tuple[np.ndarray, ...]:
    """The gallery's faces, its people's other faces, and strangers' faces."""
    ready = np.flatnonzero(np.bincount(faces.labels) > 5)
    chosen = chance.choice(ready, min(people, len(ready) * 3 // 4), replace=False)
    own = [chance.permutation(np.flatnonzero(faces.labels == person)) for person in chosen]
    members = chance.permutation(np.concatenate([some[each:] for some in own]))
    strangers = chance.permutation(np.flatnonzero(~np.isin(faces.labels, chosen)))
    gallery = np.concatenate([some[:each] for some in own])
    return gallery, np.sort(members[:MOST_PROBES]), np.sort(strangers[:MOST_PROBES])


class Camera:
    """A set's signatures, with a burst of five shaken frames for some of its faces."""

    def __init__(self, faces: Faces, parts: int) -> None:
        self.faces, self.parts, self._bursts = faces, parts, {}
        self.signatures = signed(faces, parts).signatures.whole()

    def gallery(self, people: int, each: int) -> tuple[list[np.ndarray], np.ndarray, np.ndarray]:
        gallery, *probes = drawn(self.faces, people, each or 1)
        if each == BURST:
            people = [self._burst(face) for face in gallery]
        else:
            people = np.split(self.signatures[gallery], len(gallery) // each)
        return people, *(self.signatures[some] for some in probes)

    def _burst(self, face: int) -> np.ndarray:
        if face not in self._bursts:
            [pixels] = self.faces.pixels.take([face]).astype(np.float32)
            shifts = chance.uniform(-0.02, 0.02, (5, 2)) * pixels.shape
            frames = np.array([ndimage.shift(pixels, s, order=1, mode="nearest") for s in shifts])
            frames = (frames + chance.normal(0, 2, frames.shape)).clip(0, 255).astype(np.uint8)
            self._bursts[face] = signatures(Blocks.of(frames), self.parts).whole()
        return self._bursts[face]


def judged(people: list, members: np.ndarray, strangers: np.ndarray) -> list[float]:
    """Strangers within each rate, and members turned away.

    Each probe meets the person whom the judge likes best, so no recipe lets in more.
    """
    judge = Judge.of(*people)
    own, others = (
        judge(each, (Signatures.unpacked(each).codes @ judge.people.directions.T).argmax(1), 0.01)
        for each in (members, strangers)
    )
    faces = np.array(others.verdicts) != "no-face"
    within = (np.mean(faces & (others.stranger_chances <= rate)) for rate in RATES)
    return [*within, np.isin(own.verdicts, ["unknown", "no-face"]).mean()]


def limits(sets: dict[str, Faces], parts: int, preset: str) -> Rows:
    cameras = {name: Camera(faces, parts) for name, faces in sets.items()}
    for name, camera in cameras.items():
        shapes = [(people, each) for people in (1, 3, 5, 30) for each in (1, 5, BURST)]
        plain = [[judged(*camera.gallery(*s)) for _ in range(GALLERIES)] for s in shapes]
        mixed = []
        # The two LFW sets show the same people, so neither has strangers to the other.
        for other in (
            c for key, c in cameras.items() if key != name and not key[:3] == name[:3] == "lfw"
        ):
            for each in (1, 5):
                newcomers = (camera.gallery(1, each) for _ in range(GALLERIES))
                crowds = (other.gallery(chance.choice([3, 30]), 5)[0] for _ in range(GALLERIES))
                pairs = zip(newcomers, crowds, strict=True)
                mixed.append([judged(new + crowd, *rest) for (new, *rest), crowd in pairs])
        yield [f"`{name}`", preset, *_worst(np.array(plain + mixed))]


def verified(sets: dict[str, Faces]) -> Rows:
    for name, faces in sets.items():
        camera, trials, same = Camera(faces, FULL), [], []
        for _ in range(8 * GALLERIES):
            [reference], members, strangers = camera.gallery(1, 1)
            trials.append(judged([reference], members, strangers))
            same.append(np.mean(np.array(Judge.of(reference)(members).verdicts) == "match"))
        yield [f"`{name}`", _percent(np.mean(same)), *_worst(np.array([trials]))]


def _worst(trials: np.ndarray) -> list[str]:
    """Of (shapes, galleries, measures): each measure's worst mean, and the worst ninth decile."""
    loose, usual, strict, unknown = trials.mean(axis=1).max(axis=0)
    decile = np.quantile(trials[..., 1], 0.9, axis=1).max()
    return [f"{100 * each:.2f}" for each in (loose, usual, decile, strict, unknown)]


def matched(sets: dict[str, Faces]) -> Rows:
    """Whole models, where a member must also be the recipe's nearest."""
    for name, faces in sets.items():
        for preset in ("classic", "accurate"):
            cells = []
            for people, each in (1, 5), (3, 5), (5, 5), (30, 5), (30, 1):
                trials = [_tried(faces, Recipe.of(preset), people, each) for _ in range(20)]
                cells.append(" / ".join(map(_percent, np.mean(trials, axis=0))))
            yield [f"`{name}`", f"`{preset}`", *cells]


def _tried(faces: Faces, recipe: Recipe, people: int, each: int) -> list[float]:
    gallery, *probes = drawn(faces, people, each)
    model = training.fit(faces.select(np.sort(gallery)), recipe)
    members, strangers = (faces.select(np.sort(chance.permutation(p)[:100])) for p in probes)
    own, others = (
        model.match(some.pixels.whole(), signed=model.space.signatures(some))
        for some in (members, strangers)
    )
    named = np.array(model.gallery.faces.people)[own.images[:, 0]] == members.people
    right = named & (np.array(own.verdicts) == "match")
    return [right.mean(), np.mean(np.array(others.verdicts) == "unknown")]


def _percent(share: float) -> str:
    return f"{100 * share:.0f}"


def main(folder: str = ".", tables: str = "limits,verify,members") -> None:
    logging.getLogger(eigenfaces.__name__).setLevel(logging.ERROR)

    def read(name: str, framed: bool = False) -> Faces:
        reading, path = Reading(), Path(folder, name)
        if framed:
            return signed(reading.like(verification.CROPPER, path, None).faces, FULL)
        recipe = Recipe(detect=name == "lfw-photos")
        return signed(reading.for_recipe(path, None, recipe).faces, FULL)

    sets = {name: read(name) for name in SETS}
    worst = ["At 10%", "At 1%", "In nine galleries of ten", "At 0.1%", "Members turned away"]
    if "limits" in tables:
        rows = [*limits(sets, QUICK, "`classic`"), *limits(sets, FULL, "`accurate`")]
        table("Strangers matched in the worst shape of gallery, %", ["Set", "Preset", *worst], rows)
    if "verify" in tables:
        rows = verified({name: read(name, framed=True) for name in SETS})
        table("`verify`, %", ["Set", "True pairs `same`", *worst], rows)
    if "members" in tables:
        shapes = ["1 x 5", "3 x 5", "5 x 5", "30 x 5", "30 x 1"]
        table("Members matched / strangers unknown, %", ["Set", "Preset", *shapes], matched(sets))


if __name__ == "__main__":
    main(*sys.argv[1:])
