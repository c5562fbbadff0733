"""The gallery as points on a plane."""

import os

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties

from eigenfaces.core import linalg
from eigenfaces.core.arrays import Floats, Integers
from eigenfaces.errors import DataError, UsageError
from eigenfaces.model.model import Model
from eigenfaces.report import canvas
from eigenfaces.report.kinds import EMBEDDINGS

_TITLES = {"isomap": "Isomap", "lle": "LLE", "laplacian": "Laplacian eigenmaps"}
_MARKERS = "os^D"
_PEOPLE_NAMED = 40
_OUTLIERS = 5
_FEWEST_EMBEDDED, _MOST_EMBEDDED = 5, 1500
_NEIGHBORS = 20


def scatter(model: Model, embedding: str = "components") -> Figure:
    if not (isinstance(embedding, str) and embedding in EMBEDDINGS):
        raise UsageError(f"`embedding` is one of {', '.join(EMBEDDINGS)}, not {embedding!r}.")
    figure = canvas.Drawing((9, 6), layout="constrained")
    axes = figure.add_subplot()
    shown, points = (
        _on_components(model, axes)
        if embedding == "components"
        else _embedded(model, embedding, axes)
    )
    labels = np.unique(model.gallery.faces.labels[shown], return_inverse=True)[1]
    counts = np.bincount(labels)
    featured = np.sort(np.argsort(-counts, kind="stable")[:_PEOPLE_NAMED])
    others = ~np.isin(labels, featured)
    axes.plot(*points[others].T, ".", markersize=3, color="#c8ccd0", rasterized=True)
    handles, names = [], []
    for place, label in enumerate(featured):
        x, y = points[labels == label].T
        handles += axes.plot(x, y, f"C{place % 10}{_MARKERS[place // 10]}", ms=4.5, alpha=0.85)
        names.append(canvas.named(model.gallery.faces.people[shown[np.argmax(labels == label)]]))
    # A legend hides labels that start with an underscore, so the names go in afterwards.
    legend = figure.legend(
        handles,
        ["-"] * len(names),
        loc="outside right center",
        ncols=1 + (len(names) > 20),
        handletextpad=0,
        columnspacing=0.6,
    )
    for text, (name, font) in zip(legend.get_texts(), names, strict=True):
        text.set(text=name, fontproperties=FontProperties(family=font["fontfamily"], size=9))
    if embedding != "components" or model.space.subspace.components > 1:
        _name_outliers(model, axes, shown, points, labels)
    return figure


def _on_components(model: Model, axes: Axes) -> tuple[Integers, Floats]:
    subspace, codes = model.space.subspace, model.gallery.codes.whole()
    if codes.shape[1] != subspace.components:
        advice = "Add `embedding='isomap'`" if len(codes) >= _FEWEST_EMBEDDED else "Use a pca model"
        raise DataError(f"This model's components are not one number each. {advice}.")
    if subspace.components == 1:  # as with Fisherfaces of two people
        order = np.arange(len(codes))
        axes.set(title="The gallery on its one component", xlabel="component 1")
        axes.set(ylabel="the images in order", yticks=[])
        return order, np.column_stack([codes, order])
    x, y = (f"component {at + 1} ({subspace.contributions[at]:.1%} of the energy)" for at in (0, 1))
    axes.set(title="The gallery on its first two components", xlabel=x, ylabel=y)
    return np.arange(len(codes)), codes[:, :2]


def _embedded(model: Model, embedding: str, axes: Axes) -> tuple[Integers, Floats]:
    labels = model.gallery.faces.labels
    if len(labels) < _FEWEST_EMBEDDED:
        raise DataError(f"{_TITLES[embedding]} needs {_FEWEST_EMBEDDED} faces. Enroll more.")
    # People with many images first: single points show no structure.
    shown = np.sort(np.argsort(-np.bincount(labels)[labels], kind="stable")[:_MOST_EMBEDDED])
    points = _unfolded(model.index.codes[shown].astype(np.float64), embedding)
    part = "The gallery" if len(shown) == len(labels) else f"{len(shown):,} gallery faces"
    axes.set(title=f"{part} through {_TITLES[embedding]}", xticks=[], yticks=[])
    return shown, points


def _unfolded(codes: Floats, embedding: str) -> Floats:
    from scipy.sparse import csgraph
    from sklearn import decomposition, manifold, metrics

    neighbors = min(_NEIGHBORS, len(codes) - 2)
    if embedding == "lle":
        codes = np.pad(codes, ((0, 0), (0, 1)))  # It refuses codes of one number.
        lle = manifold.LocallyLinearEmbedding(n_neighbors=neighbors, eigen_solver="dense", reg=0.1)
        return np.asarray(lle.fit_transform(codes))
    gaps = metrics.euclidean_distances(codes) + 1e-6  # A gap of zero would be no edge.
    # People are islands among the neighbours, so a spanning tree joins them.
    near = gaps <= np.sort(gaps, axis=1)[:, [neighbors]]
    edges = near | (csgraph.minimum_spanning_tree(gaps).toarray() > 0)
    if embedding == "laplacian":
        links = (edges + 1.0 * edges.T) / 2
        return np.asarray(manifold.spectral_embedding(links, n_components=2, random_state=0))
    # Isomap is classical scaling of the distances along the graph (Tenenbaum et al., 2000).
    paths = csgraph.shortest_path(gaps * edges, directed=False)
    scaling = decomposition.KernelPCA(2, kernel="precomputed", eigen_solver="dense")
    return np.asarray(scaling.fit_transform(-(paths**2) / 2))


def _name_outliers(
    model: Model, axes: Axes, shown: Integers, points: Floats, labels: Integers
) -> None:
    """Ring and name the faces that lie farthest from their person's centre, or from everyone's."""
    groups = labels if len(set(labels.tolist())) < len(labels) else np.zeros_like(labels)
    sums, counts = linalg.group_sums(points, groups)
    centres, extent = (sums / counts[:, None])[groups], np.ptp(points, axis=0) + 1e-30
    offsets = np.linalg.norm((points - centres) / extent, axis=1)
    taken: list[Floats] = []
    for at in np.argsort(-offsets)[: min(len(points) // 4, 4 * _OUTLIERS)]:
        crowded = any((abs(points[at] - other) / extent < (0.2, 0.05)).all() for other in taken)
        if crowded or len(taken) == _OUTLIERS:
            continue
        taken.append(points[at])
        source = os.path.basename(model.gallery.faces.sources[shown[at]])
        person = model.gallery.faces.people[shown[at]]
        text, font = canvas.named(source if person in source else f"{person}: {source}")
        side = -1 if points[at, 0] > points[:, 0].min() + extent[0] / 2 else 1
        axes.plot(
            *np.array([points[at], centres[at]]).T, color=canvas.GREY, linewidth=0.6, linestyle=":"
        )
        axes.plot(*points[at], "o", markersize=11, markerfacecolor="none", color="black")
        box = {"boxstyle": "round,pad=0.15", "facecolor": "white", "alpha": 0.85, "linewidth": 0}
        axes.annotate(
            text,
            points[at],
            (9 * side, 0),
            textcoords="offset points",
            ha="left" if side > 0 else "right",
            va="center",
            fontsize=9,
            bbox=box,
            **font,
        )
    axes.set_title(axes.get_title() + ("; outliers are ringed" if taken else ""))
