"""An evaluation as one HTML page that needs no network."""

import base64
import io
import platform
from collections.abc import Callable, Iterator
from functools import partial
from importlib.metadata import version
from typing import Any, NamedTuple

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure
from PIL import Image

from eigenfaces import __version__
from eigenfaces.core.recipe import flag
from eigenfaces.core.text import printable
from eigenfaces.errors import DataError
from eigenfaces.evaluation.findings import Findings
from eigenfaces.evaluation.inspection import Detail, Inspection
from eigenfaces.evaluation.results import Result
from eigenfaces.report import canvas, charts, plots, scores, tables
from eigenfaces.report.canvas import Tile

# These bounds keep the page small and quick, whatever the size of the set.
_PEOPLE_SHOWN = 300
_CONFUSIONS_SHOWN = 30
_THUMBNAIL = (128, 128)
_CAPTIONS = {
    "cmc": ("CMC", "How often the right person is among the nearest."),
    "roc": ("ROC", "Claims of identity, accepted up to a distance."),
    "open-set": ("Open set", "Detection and identification against false alarms."),
    "learning": ("Learning curve", "Accuracy against the size of the gallery."),
}


class Picture(NamedTuple):
    address: str  # a data: URL
    caption: str
    detail: str = ""


def render(evaluation: Findings, inspection: Inspection, command: str | None = None) -> str:
    results, named = evaluation.wholes, evaluation.identifications
    best = max(results, key=lambda each: each.accuracy)
    templates = Environment(
        loader=PackageLoader("eigenfaces.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    return templates.get_template("page.html").render(
        best=best,
        compared=len(results),
        overview=scores.overview(evaluation),
        evaluation=evaluation,
        measures=scores.measures(evaluation),
        listing=scores.by_person(named, _PEOPLE_SHOWN)
        if named
        else scores.mistakes(best, _PEOPLE_SHOWN),
        charts=list(_comparisons(evaluation, inspection)),
        details=list(map(_details, inspection.details)),
        facts=_facts(evaluation, command),
        percent=tables.percent,
    )


def _comparisons(evaluation: Findings, inspection: Inspection) -> Iterator[Picture]:
    for kind, draw in charts.curves(evaluation).items():
        yield _chart(draw, *_CAPTIONS[kind])
    if inspection.sweeps:
        draw = partial(charts.components, inspection.sweeps)
        yield _chart(draw, "Accuracy against components", "On the first repeat, in up to 3 folds.")


def _details(detail: Detail) -> dict[str, Any]:
    result, model, _ = detail
    tiles, no_basis = [Tile(model.space.mean_face, "mean")], ""
    try:
        tiles += plots.basis_tiles(model, 11)
    except DataError as error:
        no_basis = str(error).partition(". ")[0] + "."
    return {
        "result": result,
        "basis": [_thumbnail(tile) for tile in tiles],
        "no_basis": no_basis,
        "charts": list(_distributions(result)),
        "confusions": scores.confusions(result, _CONFUSIONS_SHOWN),
        "mistakes": list(_mistakes(detail)),
    }


def _distributions(result: Result) -> Iterator[Picture]:
    if roc := result.roc:
        genuine, impostor = result.scores
        marks = {"1% false accepts": roc.at(0.01)[1], "equal errors": roc.equal_error[1]}
        claims = ("own person", genuine), ("other people", impostor)
        draw = partial(charts.distributions, *claims, f"{result.recipe.distance} distance", marks)
        yield _chart(draw, "Distances", "From each probe to each person's nearest image.")
    if result.open_set_curve and result.recipe.features != "given":
        chances, members = result.probes.stranger_chance, result.members
        logs, rate = np.log10(chances.clip(1e-12)), result.recipe.false_accept
        probes = ("members", logs[members]), ("strangers", logs[~members])
        marks = {"match up to here": np.log10(rate)}
        draw = partial(charts.distributions, *probes, "log₁₀ of the stranger chance", marks)
        yield _chart(draw, "Verdicts", "The share of strangers that would come as close.")


def _mistakes(detail: Detail) -> Iterator[list[dict[str, Any]]]:
    """Each as the probe, the wrong match, and the right person's nearest image."""
    faces, probes, wrong = detail.result.faces, detail.result.probes, list(detail.nearest_own)
    if not wrong:
        return
    own = list(detail.nearest_own.values())
    shown = np.column_stack([probes.face[wrong], probes.nearest[wrong], own])
    pixels = iter(faces.pixels.take(shown.ravel()))
    for at, trio in zip(wrong, shown.tolist(), strict=True):
        roles = (
            "probe",
            f"wrong: {tables.distance(probes.distance[at])}",
            f"right: rank {probes.rank[at]}",
        )
        yield [
            _thumbnail(Tile(next(pixels), role), faces.people[face], faces.sources[face])
            for face, role in zip(trio, roles, strict=True)
        ]


def _facts(evaluation: Findings, command: str | None) -> dict[str, str]:
    faces, facts = evaluation.faces, {"Command": command} if command else {}
    fingerprint = int(faces.digests.view(np.uint64).sum())
    facts["Data"] = (
        f"{faces.origin}: {len(faces):,} images at "
        f"{faces.size[0]}x{faces.size[1]}, fingerprint {fingerprint:016x}"
    )
    plans = {each.plan.name: len(each.plan) for each in evaluation.wholes}
    facts["Split"] = "; ".join(f"{name}, {count:,} in all" for name, count in plans.items())
    for others in {plan.background for plan in evaluation.plans if plan.background}:
        facts["Background"] = f"{len(others):,} images, which the space was learned from"
    facts["Seed"] = str(evaluation.results[0].recipe.seed)
    for recipe in (result.recipe for result in evaluation.results):
        chosen = {"method": recipe.method, "features": recipe.features, "metric": recipe.distance}
        defaults = {name: value for name, value in recipe.traits.options.items() if value}
        if recipe.components:
            defaults.pop("energy", None)
        options = (chosen | defaults | recipe.given()).items()
        facts[f"Recipe {recipe.label}"] = " ".join(_as_option(*each) for each in options)
    packages = [f"eigenfaces {__version__}", f"Python {platform.python_version()}"]
    packages += [
        f"{name} {version(name)}" for name in ("numpy", "pillow", "scikit-learn", "scikit-image")
    ]
    return facts | {"Versions": ", ".join(packages)}


def _as_option(name: str, value: Any) -> str:
    if value is True:
        return flag(name)
    return f"{flag(name)} {'{}x{}'.format(*value) if name == 'size' else value}"


def _chart(draw: Callable[[], Figure], caption: str, detail: str) -> Picture:
    return Picture(_address("svg+xml", canvas.rendered(draw, "svg")), caption, detail)


def _thumbnail(tile: Tile, *details: str) -> dict[str, Any]:
    levels = canvas.signed_levels(tile.image) if tile.signed else tile.levels
    image = Image.fromarray(np.interp(tile.image, levels, (0, 255)).round().astype(np.uint8))
    image.thumbnail(_THUMBNAIL)
    image.save(data := io.BytesIO(), "JPEG", quality=88)
    return {
        "address": _address("jpeg", data.getvalue()),
        "caption": tile.caption,
        "details": details,
    }


def _address(kind: str, data: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
