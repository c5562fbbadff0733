"""Following faces through a video, so that each is judged once and not anew in every frame."""

import math
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import count, groupby
from typing import TYPE_CHECKING, NamedTuple

from eigenfaces.core.arrays import Floats
from eigenfaces.core.linalg import unit_rows
from eigenfaces.verdicts.verdict import Verdict

if TYPE_CHECKING:
    from eigenfaces.model.recognition import Recognition

# Cosines of signatures that continue a track: anywhere in the frame, and in the same place.
# Strangers reach 0.35 and, once in a hundred, 0.24 on ORL, Faces94 and LFW.
SAME_FACE, _SAME_IN_PLACE = 0.4, 0.25
_HELD = 1.0  # seconds for which a new track's answers wait for more frames
_LOST = 2.0  # seconds out of sight that end a track
# This share of a track's frames must match. Half would let in more strangers than a photo does,
# since the track is judged again as it grows.
_SHARE = 2 / 3
_REMEMBERED = 500  # frames of a track

# An answer as for a photo, and the code of its face's signature if it has one.
Sighting = tuple["Recognition", Floats | None]


class Appearance(NamedTuple):
    """A track's usual answer, and its first and last times. A photo's answer has none."""

    answer: "Recognition"
    start: float | None
    end: float | None


@dataclass(eq=False)
class _Track:
    number: int
    start: float
    code: Floats  # of the latest face
    # Of all its faces, the nth weighted by 1/n. The latest alone would follow a dissolve.
    look: Floats
    tries: int  # 1, and more after brief tracks in its place, which may have been the same stranger
    end: float = 0
    frames: int = 0
    seen: deque["Recognition"] = field(default_factory=lambda: deque(maxlen=_REMEMBERED))
    matched: set[str | None] = field(default_factory=set)

    def is_near(self, answer: "Recognition") -> bool:
        last, box = self.seen[-1].box, answer.box
        return not (box and last) or math.dist(box[:2], last[:2]) < box.width

    def fit(self, answer: "Recognition", code: Floats) -> float:
        """Above 0 if the face continues this track."""
        last, near = self.seen[-1], self.is_near(answer)
        renamed = answer.verdict == last.verdict == Verdict.MATCH and answer.person != last.person
        cosine = min(code @ self.code, code @ unit_rows(self.look))
        return float(cosine) - (_SAME_IN_PLACE if near and not renamed else SAME_FACE)

    def add(self, answer: "Recognition", code: Floats, time: float) -> set[str | None]:
        """Take a face in. Returns the people whom it matches, or surely looks like a match of."""
        self.seen.append(answer)
        self.code, self.end, self.frames = code, time, self.frames + 1
        self.look += code / self.frames
        matches = {answer.person} if answer.verdict == Verdict.MATCH else set()
        self.matched |= matches
        return set(self.matched) if code @ unit_rows(self.look) > SAME_FACE else matches

    def judged(self, answer: "Recognition", borne_out: set[str | None]) -> "Recognition":
        """One of the track's answers, with the verdict of all its frames so far."""
        [(person, _)] = Counter(each.candidates[0].person for each in self.seen).most_common(1)
        own = [each for each in self.seen if each.candidates[0].person == person]
        own.sort(key=lambda each: (each.verdict != Verdict.MATCH, each.stranger_chance or 0))
        needed = math.ceil(_SHARE * len(self.seen))
        typical = own[:needed][-1]
        chance = typical.stranger_chance if len(own) >= needed else 1.0
        if answer.stranger_chance is None:  # a closed set
            verdict, chance = Verdict.MATCH, None
        elif len(own) >= needed and typical.verdict == Verdict.MATCH and person in borne_out:
            verdict = Verdict.MATCH
        else:
            unknown = 2 * sum(each.verdict == Verdict.UNKNOWN for each in self.seen)
            verdict = Verdict.UNKNOWN if unknown > len(self.seen) else Verdict.UNCERTAIN
            chance = max(chance or 0, answer.stranger_chance)
        renamed = verdict == Verdict.MATCH and answer.candidates[0].person != person
        candidates = (typical if renamed else answer).candidates
        return replace(
            answer,
            verdict=verdict,
            candidates=candidates,
            stranger_chance=chance,
            track=self.number,
        )


def followed(
    frames: Iterable[tuple[float, list[Sighting]]], false_accept: float
) -> Iterator[list["Recognition"]]:
    """Each frame's answers, judged by their tracks."""
    tracks: list[_Track] = []
    held: deque[list[tuple[Recognition, _Track | None, set[str | None]]]] = deque()
    numbers = count(1)

    def released(now: float) -> Iterator[list["Recognition"]]:
        while held and all(now >= track.start + _HELD for _, track, _ in held[0] if track):
            rows = held.popleft()
            yield [track.judged(each, people) if track else each for each, track, people in rows]

    for time, sightings in frames:
        links = _linked(tracks, sightings)
        held.append([])
        for at, (answer, code) in enumerate(sightings):
            if code is None:
                held[-1].append((answer, None, set()))
                continue
            if at not in links:
                left = [
                    each for each in tracks if each not in links.values() and each.is_near(answer)
                ]
                brief = [
                    each for each in left if each.end - each.start < _LOST and not each.matched
                ]
                tries = 1 + max([0, *(each.tries for each in brief)])
                links[at] = _Track(next(numbers), time, code, 0 * code, tries)
                tracks.append(links[at])
            answer = _tried(answer, links[at].tries, false_accept)
            held[-1].append((answer, links[at], links[at].add(answer, code, time)))
        tracks = [track for track in tracks if time - track.end <= _LOST]
        yield from released(time)
    yield from released(math.inf)


def _tried(answer: "Recognition", tries: int, false_accept: float) -> "Recognition":
    """Each further try counts for less, by a square, so that endless tries have a small sum."""
    if answer.stranger_chance is None:
        return answer
    chance = min(1, answer.stranger_chance * tries**2)
    lost = answer.verdict == Verdict.MATCH and chance > false_accept
    return replace(
        answer, verdict=Verdict.UNCERTAIN if lost else answer.verdict, stranger_chance=chance
    )


def _linked(tracks: list[_Track], sightings: list[Sighting]) -> dict[int, _Track]:
    """The track that each face continues, if any. The best fits are joined first."""
    fits = [
        (track.fit(answer, code), at, track)
        for at, (answer, code) in enumerate(sightings)
        if code is not None
        for track in tracks
    ]
    links: dict[int, _Track] = {}
    for fit, at, track in sorted(fits, key=lambda each: -each[0]):
        if fit > 0 and at not in links and track not in links.values():
            links[at] = track
    return links


def appearances(answers: Iterable["Recognition"]) -> Iterator[Appearance]:
    """Each track once, when it ends. A clip with no face gives one line, and a photo its own."""
    for (_, still), run in groupby(answers, lambda each: (each.probe, each.time is None)):
        yield from (_of_photo if still else _of_clip)(run)


def _of_photo(answers: Iterable["Recognition"]) -> Iterator[Appearance]:
    return (Appearance(each, None, None) for each in answers)


def _of_clip(answers: Iterable["Recognition"]) -> Iterator[Appearance]:
    under_way: dict[int, Appearance] = {}
    verdicts: dict[int, Counter[Verdict]] = {}
    for now, frame in groupby(answers, lambda each: each.time or 0):
        for answer in frame:
            if track := answer.track:
                usual, start, _ = under_way.get(track, (answer, now, now))
                counts = verdicts.setdefault(track, Counter())
                counts[answer.verdict] += 1
                usual = answer if counts[answer.verdict] == max(counts.values()) else usual
                under_way[track] = Appearance(usual, start, now)
        for track in [key for key, each in under_way.items() if now - (each.end or 0) > _LOST]:
            yield under_way.pop(track)
    yield from under_way.values() if verdicts else [Appearance(answer, 0, now)]
