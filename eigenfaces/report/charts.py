"""Charts of an evaluation."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import cycle, product
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from eigenfaces.core.arrays import Floats
from eigenfaces.evaluation.findings import Findings
from eigenfaces.evaluation.metrics import Curve
from eigenfaces.evaluation.results import Result
from eigenfaces.report import canvas
from eigenfaces.report.canvas import BLUE, ORANGE

Series = tuple[str, Sequence[float] | Floats, Sequence[float] | Floats]

_POINTS = 200


def curves(findings: Findings) -> dict[str, Callable[[], Figure]]:
    """The charts that can be drawn of these findings."""
    named, charts = [each for each in findings.results if isinstance(each, Result)], {}
    if named:
        charts["cmc"] = partial(cmc, named)
    if rocs := [(each.name, each.roc) for each in findings.results if each.roc]:
        charts["roc"] = partial(rates, rocs, "false accepts", "true accepts")
    if opens := [(each.name, each.open_set_curve) for each in named if each.open_set_curve]:
        charts["open-set"] = partial(
            rates, opens, "strangers accepted", "members accepted and named"
        )
    if len(findings.plans) > 1:
        charts["learning"] = partial(learning, findings.identifications)
    return dict(charts)


def learning(results: list[Result]) -> Figure:
    figure, axes = canvas.chart("training images a person", "accuracy")
    points: dict[str, list[tuple[float, float]]] = {}
    for each in results:
        images = each.plan.images_a_person(each.faces.labels)
        points.setdefault(each.recipe.label, []).append((images, each.accuracy))
    series = ((name, np.array(sorted(own))) for name, own in points.items())
    _lines(axes, [(name, xy[:, 0], xy[:, 1]) for name, xy in series], marker="o")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return figure


def cmc(results: list[Result]) -> Figure:
    figure, axes = canvas.chart("rank", "probes within the rank")
    curves = [(each.name, each.cmc()) for each in results]
    _lines(
        axes, [(name, np.arange(1, len(shares) + 1), shares) for name, shares in curves], marker="."
    )
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    return figure


def rates(curves: list[tuple[str, Curve]], x_label: str, y_label: str) -> Figure:
    """Curves of true against false accepts, on a log axis that shows the rare ones."""
    figure, axes = canvas.chart(x_label, y_label)
    rarest = min(curve.false_accepts[curve.false_accepts > 0][0] for _, curve in curves)
    false = np.geomspace(min(0.01, max(rarest, 1e-5)), 1, _POINTS)
    _lines(axes, [(name, false, [curve.at(rate)[0] for rate in false]) for name, curve in curves])
    _log_x(axes, canvas.as_percent)
    return figure


def components(sweeps: dict[str, list[Result]]) -> Figure:
    figure, axes = canvas.chart("components", "accuracy")
    series: list[Series] = [
        (name, [r.components for r in sweep], [r.accuracy for r in sweep])
        for name, sweep in sweeps.items()
    ]
    _lines(axes, series, marker=".")
    _log_x(axes, "{x:g}")
    return figure


def distributions(
    true: tuple[str, Floats], false: tuple[str, Floats], x_label: str, thresholds: dict[str, float]
) -> Figure:
    figure, axes = canvas.chart(x_label, "share of the scores")
    both = np.concatenate([true[1], false[1]])
    edges = np.histogram_bin_edges(both, 40, (np.quantile(true[1], 0.005), both.max() + 1e-9))
    for (name, scores), colour in ((true, BLUE), (false, ORANGE)):
        shares = np.histogram(scores.clip(edges[0], edges[-1]), edges)[0] / len(scores)
        axes.stairs(shares, edges, fill=True, alpha=0.55, color=colour, label=name)
    for (name, value), style in zip(thresholds.items(), ("--", ":"), strict=False):
        if np.isfinite(value):
            axes.axvline(
                value, ymax=0.76, color="black", linestyle=style, linewidth=1.2, label=name
            )
    axes.set_ylim(top=axes.get_ylim()[1] * 1.3)
    axes.legend(loc="upper center", ncols=2, columnspacing=1)
    return figure


def _lines(axes: Axes, series: list[Series], **style: Any) -> None:
    for (name, x, y), (dashes, colour) in zip(series, _pens(), strict=False):
        axes.plot(x, y, label=canvas.named(name)[0], color=colour, linestyle=dashes, **style)
    many = len(series) > 6
    font = canvas.named(" ".join(name for name, *_ in series))[1]["fontfamily"]
    axes.legend(loc="lower right", ncols=1 + many, prop={"family": font, "size": 7 if many else 9})
    bottom, top = axes.get_ylim()
    axes.set_ylim(max(bottom, -0.02), min(top, 1 + 0.04 * (1 - min(bottom, 0.99))))


def _pens() -> Iterator[tuple[str, Any]]:
    return cycle(product(("-", "--", ":"), matplotlib.colormaps["tab10"](np.arange(10))))


def _log_x(axes: Axes, formatter: Any) -> None:
    axes.set_xscale("log")
    axes.xaxis.set_major_formatter(formatter)
    axes.minorticks_off()
