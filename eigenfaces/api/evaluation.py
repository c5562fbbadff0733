"""Measuring recipes on splits or pairs of a set, or a saved model on labelled probes."""

from typing import Any

from eigenfaces.api import arguments
from eigenfaces.core.progress import log
from eigenfaces.core.recipe import checked
from eigenfaces.core.text import some_of
from eigenfaces.errors import UsageError
from eigenfaces.evaluation import protocols, saved_splits, splits
from eigenfaces.evaluation.findings import Findings
from eigenfaces.evaluation.recipes import compared_recipes
from eigenfaces.faces.labelled import Reading
from eigenfaces.model.model import Model
from eigenfaces.reading.finder import Data, Labels, Path
from eigenfaces.report import score_files, scores
from eigenfaces.storage import result_files


class Evaluation(Findings):
    """The results of recipes on the same faces. Get one from `evaluate`.

    Attributes
    ----------
    results : list
        One for each recipe and split, with its `name`, `recipe`, `accuracy`, `correct`, `total`,
        `interval`, `spread` and `roc`. Those of pairs add `standard_error`, and others `cmc()`.
    skipped : dict
        The recipes that the data could not support, each with the reason.
    """

    def __repr__(self) -> str:
        return f"<Evaluation: {some_of([f'{r.name} {r.accuracy:.1%}' for r in self.results], 5)}>"

    def _repr_html_(self) -> str:
        return "".join(table.as_html() for table in scores.measures(self))

    def write_split(self, path: Path) -> None:
        """Save the splits, for `split` to read back.

        Parameters
        ----------
        path : path
            A `.json` file.
        """
        if not self.plans:
            raise UsageError("The list in `pairs` is its own split, so there is none to save.")
        self._write(path, saved_splits.as_json(self.plans, self.faces).encode())

    def write_scores(self, path: Path) -> None:
        """Save each distance from a probe to a person, or within a pair.

        Parameters
        ----------
        path : path
            A `.csv` or `.npz` file.
        """
        suffix = result_files.suffix_of(arguments.path("path", path), ("csv", "npz"))
        self._write(path, score_files.exported(self, suffix))

    def write_curve(self, kind: str, path: Path) -> None:
        """Save a chart with a curve for each result.

        Parameters
        ----------
        kind : {'cmc', 'roc', 'learning', 'open-set'}
            A learning curve needs several splits, and the open-set curve needs strangers.
        path : path
            A `.pdf`, `.svg` or `.png` file.
        """
        from eigenfaces.report import canvas, charts

        curves = charts.curves(self)
        if not (isinstance(kind, str) and kind in curves):
            raise UsageError(f"This evaluation has the curves {', '.join(curves)}, not {kind!r}.")
        suffix = result_files.suffix_of(arguments.path("path", path), canvas.FORMATS)
        self._write(path, canvas.rendered(curves[kind], suffix))

    def write_report(self, path: Path, command: str | None = None) -> None:
        """Save one page with the tables, curves, basis and mistakes. It needs no network.

        Parameters
        ----------
        path : path
            An `.html` file.
        command : str, optional
            What the page quotes as the way to repeat it.
        """
        from eigenfaces.evaluation.inspection import inspect
        from eigenfaces.report import page

        self._write(path, page.render(self, inspect(self), command).encode())

    def _write(self, path: Path, data: bytes) -> None:
        inputs = [*self.faces.sources, *(each.plan.name for each in self.results)]
        result_files.write(arguments.path("path", path), data, inputs)


def evaluate(
    data: Data,
    labels: Labels = None,
    *,
    split: Any = None,
    repeats: int | None = None,
    strangers: float = 0.0,
    test: Data | None = None,
    test_labels: Labels = None,
    pairs: Path | None = None,
    background: Data | None = None,
    **options: Any,
) -> Evaluation:
    """Measure one recipe, or compare several on the same splits.

    Parameters
    ----------
    data, labels
        The faces and their people, as for `train`.
    split : str, path, indices or splitter, optional
        'half' (the default), 'first:N', 'random:N', 'kfold:K' or 'loo'; a file from
        `write_split`; a `.mat` file with `trainIdx` and `testIdx`, or a folder of them. Several
        of these, such as 'random:1,2,3', give a learning curve. Or a pair (train, test) of
        indices into `data`, from 0; several such pairs; or a scikit-learn splitter.
    repeats : int, optional
        How often a random split is drawn.
    strangers : float, optional
        The share of the people to keep out of training, to measure the verdicts.
    test, test_labels : optional
        Probes, in place of a split: all of `data` then trains. Each of several folders or
        files of probes gets a result of its own, after the total.
    pairs : path, optional
        A list of pairs in LFW's format, to verify fold by fold, in place of a split.
    background : optional
        As for `train`: the space is learned from it, and each split's training faces are enrolled.
    **options
        Those of `train`. `preset`, `method`, `features`, `metric`, `components`, `energy` and
        `drop` take several values too, and `method='all'` compares every method.

    Returns
    -------
    Evaluation

    Examples
    --------
    >>> evaluation = eigenfaces.evaluate("data/orl", split="first:1,2", components=[10, 20])
    >>> len(evaluation.results)
    4
    """
    reading, background = arguments.reading(options), arguments.background(background, options)
    recipes = list(dict.fromkeys(compared_recipes(options)))
    repeats = None if repeats is None else checked("repeats", repeats)
    wanted = splits.requested(split, repeats, strangers)  # A slip should not wait for the images.
    choices = {"pairs": pairs, "test": test, "split": split, "repeats": repeats}
    given = [name for name, value in choices.items() if value is not None]
    given += ["strangers"] if strangers else []
    if len(given) > 1 and given[0] in ("pairs", "test"):
        raise UsageError(f"`{given[0]}` fixes the split: leave out `{given[1]}`.")
    if test is None and test_labels is not None:
        raise UsageError("`test_labels` applies only with `test`.")
    if pairs is not None and background is not None:
        raise UsageError("With `pairs` the other folds are the background: leave out `background`.")
    if pairs is not None:
        found = protocols.on_pairs(reading, data, labels, recipes, arguments.path("pairs", pairs))
    elif test is not None:
        found = protocols.on_tests(reading, data, labels, recipes, test, test_labels, background)
    else:
        found = protocols.on_splits(
            reading, data, labels, recipes, wanted, repeats, strangers, background
        )
    if pairs is None and any(recipe.general for recipe in recipes):
        log.info(
            "The general face space is in use. It was learned from LFW, so it may have seen "
            "people of sets drawn from LFW; `background='none'` turns it off."
        )
    return Evaluation(**vars(found))


def evaluate_model(
    model: Model, data: Data, labels: Labels, reading: Reading, detect: bool | None
) -> Evaluation:
    """Score a model as it is. Probes of people whom it does not hold are strangers."""
    return Evaluation(**vars(protocols.on_model(reading, data, labels, model, detect)))
