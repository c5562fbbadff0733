"""Splits as JSON, by file name, so that they can be repeated here or elsewhere."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from eigenfaces.errors import InputError
from eigenfaces.evaluation.splits import Plan
from eigenfaces.faces.face_set import Faces


def as_json(plans: list[Plan], faces: Faces) -> str:
    shared = {"images": faces.short_sources, "people": faces.people}
    records = []
    for plan in plans:
        rounds = zip(plan.rounds.tolist(), plan.absent.tolist(), strict=True)
        repeats = [{"probe_in_fold": folds, "stranger": absent} for folds, absent in rounds]
        records.append({"split": plan.name, **shared, "repeats": repeats})
    return json.dumps(records if len(records) > 1 else records[0]) + "\n"


def from_json(path: str, faces: Faces) -> list[Plan]:
    try:
        saved = json.loads(Path(path).read_bytes())
        if isinstance(saved, list) and saved:
            return [_plan_of(each, each["split"], path, faces) for each in saved]
        return [_plan_of(saved, path, path, faces)]
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path.") from error
    except (ValueError, LookupError, TypeError) as error:
        raise InputError(
            f"{path} is not a split file ({error}). Give one that an evaluation saved."
        ) from error


def _plan_of(record: Any, name: str, path: str, faces: Faces) -> Plan:
    places = {image: place for place, image in enumerate(record["images"])}
    rounds = np.array([each["probe_in_fold"] for each in record["repeats"]], np.intp)
    absent = np.array([each["stranger"] for each in record["repeats"]], bool)
    if not rounds.shape[1:] == absent.shape[1:] == (len(places),):
        raise ValueError("its lists differ in length")
    if not 0 <= rounds.max() < len(places):
        raise ValueError("its folds are out of range")
    images = faces.short_sources
    if odd := places.keys() ^ set(images):
        raise InputError(f"{path} was made for other images: only one side has {min(odd)}.")
    order = [places[image] for image in images]
    untested = len(faces.names) - len(set(faces.labels[(rounds[:, order] >= 0).any(axis=0)]))
    return Plan(name, rounds[:, order], absent[:, order], int(rounds.max()) + 1, untested)
