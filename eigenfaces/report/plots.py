"""Pictures of each step of a model."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from eigenfaces.core.arrays import Floats, Pixels
from eigenfaces.core.recipe import checked
from eigenfaces.core.subspace import Linear, RowWise
from eigenfaces.errors import DataError, UsageError
from eigenfaces.model.model import Model
from eigenfaces.report import canvas, tables
from eigenfaces.report.canvas import BLUE, GREY, ORANGE, Tile
from eigenfaces.report.kinds import PLOTS
from eigenfaces.report.scatter import scatter
from eigenfaces.storage import result_files

_MOST_TILES = 100
_SSIM_WINDOW = 7  # scikit-image's, for the structural similarity of Wang et al. 2004
_VERDICT_TITLES = {
    "match": "Verdict: match",
    "uncertain": "Verdict: uncertain (a stranger could come this close)",
    "unknown": "Verdict: unknown (unlike everyone in the model)",
    "no-face": "Verdict: no face",
}


def drawn(model: Model, kind: str, path: str | None, **choices: Any) -> Figure:
    """A plot, which is also saved if there is a `path`. Choices that are None were not given."""
    if not (isinstance(kind, str) and kind in PLOTS):
        raise UsageError(f"A plot is one of {', '.join(PLOTS)}, not {kind!r}.")
    file_format = None if path is None else result_files.suffix_of(path, canvas.FORMATS)
    draw, takes = _KINDS[kind]
    given = {name: value for name, value in choices.items() if value is not None}
    if "probe" in takes and len(given.get("probe", ())) != 1:
        raise UsageError(f"plot {kind} needs one image as its probe.")
    for name in given.keys() - takes:
        raise UsageError(f"plot {kind} takes no `{name}`. Leave it out.")
    if {"count", "components"} <= given.keys():
        raise UsageError("Give `count` or `components`, not both.")
    if checked("count", given.get("count", 1)) > _MOST_TILES:
        raise UsageError(f"`count` can be at most {_MOST_TILES}.")
    with canvas.styled():
        figure = draw(model, **given)
    if path and file_format:
        picture = canvas.rendered(lambda: figure, file_format)
        result_files.write(path, picture, model.gallery.faces.sources)
    return figure


def mean(model: Model) -> Figure:
    title = f"Mean of {model.space.background or np.count_nonzero(model.gallery.fitted):,} faces"
    return canvas.gallery([Tile(model.space.mean_face)], 1, title, inches=3)


def differences(model: Model, count: int = 8) -> Figure:
    faces, grid = model.gallery.faces, _grid(model, "a difference face")
    firsts = np.unique(faces.labels, return_index=True)[1]
    shown = (firsts if len(firsts) >= count else np.arange(len(faces)))[:count]
    rows, tiles = model.space.extractor(faces.pixels.take(shown)), []
    for index, row in zip(shown, rows, strict=True):
        difference = (row - model.space.subspace.mean).reshape(grid)
        tiles.append(_face(model, row, faces.people[index]))
        tiles.append(Tile(difference, "minus the mean", signed=True))
    return canvas.gallery(tiles, 8, "Faces and their difference faces")


def basis_tiles(model: Model, count: int) -> list[Tile]:
    """The leading basis vectors as images, each with its share of the energy."""
    grid, subspace = _grid(model, "a basis vector"), _linear(model, "basis images")
    vectors = subspace.basis.T[:count]
    if isinstance(subspace, RowWise):  # Each is one row, which meets every row of a face.
        vectors = np.tile(vectors, grid[0])
    shares = enumerate(zip(vectors, subspace.contributions, strict=False), 1)
    return [Tile(v.reshape(grid), f"{place}: {100 * s:.3g}%", True) for place, (v, s) in shares]


def eigenfaces(model: Model, count: int = 16) -> Figure:
    tiles, method = basis_tiles(model, count), model.space.recipe.method
    name = "Eigenfaces" if method == "pca" else f"The {method} basis"
    return canvas.gallery(tiles, 8, f"{name}, with each one's share of the energy")


def spectrum(model: Model) -> Figure:
    subspace = model.space.subspace
    if not len(subspace.spectrum):
        raise DataError(
            f"{model.space.recipe.method} does not rank its components by variance, so they have "
            "no spectrum. Plot a model trained with `method='pca'`."
        )
    shares = subspace.spectrum / subspace.total_variance
    counts, summed = np.arange(1, len(shares) + 1), shares.cumsum()
    kept = subspace.components + (model.space.recipe.drop or 0)
    figure = canvas.Drawing((9, 3.6), layout="constrained")
    each, total = figure.subplots(1, 2)
    each.semilogy(counts, shares, color=BLUE)
    each.set(title="Contribution", xlabel="component", ylabel="share of the energy")
    each.yaxis.set_major_formatter(canvas.as_percent)
    each.tick_params(which="minor", labelleft=False)
    total.plot(counts, summed, color=BLUE)
    total.set(title="Cumulative contribution", xlabel="components", ylim=(0, 1.04))
    total.yaxis.set_major_formatter(canvas.as_percent)
    total.axhline(0.99, color=GREY, linestyle=":", label="99% of the energy")
    cut = f"the cut: {kept:,} components hold {summed[kept - 1]:.1%}"
    for axes, values in ((each, shares), (total, summed)):
        axes.axvline(kept, color=ORANGE, linestyle="--", label=cut)
        axes.plot(kept, values[kept - 1], "o", color=ORANGE)
        axes.grid()
    total.legend(loc="lower center", frameon=True, edgecolor="none", framealpha=0.9)
    return figure


def reconstruction(
    model: Model, probe: Pixels, count: int = 7, components: list[int] | None = None
) -> Figure:
    from skimage.metrics import structural_similarity  # It loads scipy, which is slow.

    grid = _grid(model, "a reconstruction")
    subspace, rows = _linear(model, "way back to pixels"), model.space.extractor(probe)
    per_component = len(subspace.basis) + model.gallery.codes.whole().size / subspace.components
    tiles = [_face(model, rows, "the probe")]
    if components is None:
        components = sorted({round(k) for k in np.geomspace(subspace.components, 1, count)})
    if not 0 < len(components) <= _MOST_TILES or max(components) > subspace.components:
        raise UsageError(
            f"`components` takes 1 to {_MOST_TILES} numbers, each at most the model's "
            f"{subspace.components:,}."
        )
    for kept in components:
        rebuilt = subspace.reconstruct(rows, kept)
        quality = f"RMS error {np.sqrt(np.mean((rebuilt - rows) ** 2)):.1f}"
        if min(grid) >= _SSIM_WINDOW:
            span = 255 if model.space.recipe.features == "pixels" else np.ptp(rows) or 1
            pair = rows.reshape(grid), rebuilt.reshape(grid)
            quality += f"\nSSIM {structural_similarity(*pair, data_range=span):.2f}"
        # The mean and the basis count too, and each number takes four bytes to a pixel's one.
        ratio = len(model.gallery.faces) * rows.size / (4 * (rows.size + kept * per_component))
        storage = f"{ratio:.1f}× smaller" if ratio >= 1 else f"{1 / ratio:.1f}× larger"
        tiles.append(_face(model, rebuilt, f"k = {kept}\n{quality}\n{storage}"))
    title = "Rebuilt from k components; storage is the whole gallery's, basis included"
    return canvas.gallery(tiles, 8, title)


def match(model: Model, probe: Pixels, count: int = 5) -> Figure:
    faces, found = model.gallery.faces, model.match(probe, count)
    difference = probe[0] - model.space.mean_face
    tiles = [Tile(probe[0], "the probe"), Tile(difference, "minus the mean", signed=True)]
    nearest, distances = found.images[0], found.distances[0]
    for face, image, distance in zip(faces.pixels.take(nearest), nearest, distances, strict=True):
        name = " ".join(faces.people[image].split())
        tiles.append(Tile(face, f"{name}\ndistance {tables.distance(distance)}"))
    figure = canvas.gallery(tiles, 8, _VERDICT_TITLES[found.verdicts[0]])
    best = figure.axes[2]
    best.set_frame_on(True)
    colour = {"match": canvas.GREEN, "uncertain": ORANGE}.get(found.verdicts[0], "none")
    best.spines[:].set(visible=True, color=colour, linewidth=3)
    return figure


def _face(model: Model, row: Floats, caption: str) -> Tile:
    image = row.reshape(_grid(model, "a face"))
    return Tile(image, caption, signed=model.space.recipe.features == "tan-triggs")


def _grid(model: Model, what: str) -> tuple[int, int]:
    if model.space.extractor.grid is None:
        raise DataError(
            f"With {model.space.recipe.features} features, {what} is a list of local "
            "measurements, not an image. Plot mean or match, or use a model with "
            "`features='pixels'`."
        )
    return model.space.extractor.grid


def _linear(model: Model, what: str) -> Linear | RowWise:
    if not isinstance(model.space.subspace, Linear | RowWise):
        method = model.space.recipe.method
        raise DataError(f"{method} is not linear, so it has no {what}. Use a pca model.")
    return model.space.subspace


_KINDS: dict[str, tuple[Callable[..., Figure], set[str]]] = {
    "mean": (mean, set()),
    "differences": (differences, {"count"}),
    "eigenfaces": (eigenfaces, {"count"}),
    "spectrum": (spectrum, set()),
    "reconstruction": (reconstruction, {"probe", "count", "components"}),
    "match": (match, {"probe", "count"}),
    "scatter": (scatter, {"embedding"}),
}
