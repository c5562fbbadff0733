import json
import re
import shutil
from dataclasses import replace
from pathlib import Path, PureWindowsPath

import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat
from scipy.stats import ttest_1samp
from sklearn.decomposition import PCA
from sklearn.model_selection import GroupKFold, StratifiedShuffleSplit, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

import eigenfaces
from eigenfaces.evaluation import metrics, saved_splits
from eigenfaces.report.tables import Table
from support import made_up, record, refusal, run, write_set

IMAGES, NAMES = made_up(12, 6)
IMAGES = np.clip(IMAGES + np.random.default_rng(0).normal(0, 70, IMAGES.shape), 0, 255)
IMAGES, LABELS = IMAGES.astype(np.uint8), np.arange(72) // 6
PLACES = np.arange(72) % 6


def oracle(cv, images=IMAGES, labels=LABELS):
    model = make_pipeline(PCA(8, svd_solver="full"), KNeighborsClassifier(1))
    return cross_val_score(model, images.reshape(len(images), -1), labels, cv=cv).tolist()


def accuracies(split, data=IMAGES, labels=LABELS):
    [result] = eigenfaces.evaluate(data, labels, split=split, components=8).results
    return pytest.approx(result.split_accuracies)


def test_splitters_and_indices_agree_with_scikit_learn():
    splitter = StratifiedShuffleSplit(5, train_size=24, test_size=24, random_state=0)
    drawn, expected = list(splitter.split(IMAGES, LABELS)), oracle(splitter)
    assert len(set(expected)) > 1
    for split in (splitter, drawn, iter(drawn), np.array(drawn)):
        assert accuracies(split) == expected
    train, test = drawn[0]
    masks = tuple(np.isin(np.arange(72), each) for each in drawn[0])
    for split in (drawn[0], [train.tolist(), test.tolist()], masks):
        assert accuracies(split) == expected[:1]


def test_indices_follow_the_order_in_which_files_were_given():
    order = np.random.default_rng(0).permutation(72)
    paths = np.array(write_set("faces", IMAGES, NAMES))[order].tolist()
    split = np.flatnonzero(PLACES[order] < 2), np.flatnonzero(PLACES[order] > 3)
    assert accuracies(split, paths, None) == oracle([split], IMAGES[order], LABELS[order])


@pytest.mark.parametrize(
    "split",
    [([0, 1], [1, 2]), ([0], [72]), ([-1], [2]), ([0.5], [2]), ([0, 1], []), [], 5, GroupKFold(2)],
    ids=str,
)
def test_bad_indices_are_refused(split):
    with pytest.raises(eigenfaces.EigenfacesError):
        eigenfaces.evaluate(IMAGES, LABELS, split=split)


def test_mat_indices_count_the_rows_of_the_file():
    images = IMAGES.copy()
    images[1] = images[0]
    np.savez("set.npz", images=images, labels=LABELS)
    Path("2Train").mkdir()
    drawn = [(np.flatnonzero(PLACES < 2), np.flatnonzero(at == PLACES)) for at in (3, 4, 5)]
    for name, (train, test) in zip((1, 2, 10), drawn, strict=True):
        savemat(f"2Train/{name}.mat", {"trainIdx": train[:, None] + 1.0, "testIdx": test + 1})
    expected = oracle([(train[train != 1], test) for train, test in drawn])
    assert accuracies("2Train", "set.npz", None) == expected
    assert accuracies(Path("2Train/10.mat"), "set.npz", None) == expected[2:]
    assert "does not exist" in refusal("evaluate", "set.npz", "--split", "zero.mat")
    savemat("zero.mat", {"trainIdx": [0, 1], "testIdx": [2]})
    assert "from 1 to 72" in run("evaluate", "set.npz", "--split", "zero.mat", status=1).stderr


def test_a_learning_curve_equals_separate_runs():
    write_set("faces", IMAGES, NAMES)
    command = "evaluate", "faces", "--repeats", 2, "--method", "pca", "--method", "lda"
    summary = record(
        *command, "--split", "random:1,2", "--split", "random:3", "--save-split", "s.json"
    )
    found = {(each["name"], each["split"]): each["correct"] for each in summary["results"]}
    assert (len(found), list(summary["skipped"])) == (5, ["lda (random:1)"])
    for each in record(*command, "--split", "random:3")["results"]:
        assert found[each["name"], "random:3"] == each["correct"]
    for each in record("evaluate", "faces", "--split", "s.json")["results"]:
        assert found["pca", each["split"]] == each["correct"]


@pytest.fixture
def sets():
    for name, places in {"g": [0, 1], "p/a": [2], "p/b": [3, 4], "p/c": [5]}.items():
        chosen = np.isin(PLACES, places)
        write_set(name, IMAGES[chosen], np.array(NAMES)[chosen].tolist())
    return ["p/a", "p/b", "p/c"]


def test_each_test_set_gets_a_row_and_none_trains(sets):
    total, *rows = record("evaluate", "g", "--test", *sets, "--seed", 1)["results"]
    for name, row in zip(sets, rows, strict=True):
        [alone] = record("evaluate", "--test", name, "g")["results"]
        assert row["split"] == name
        assert all(row[key] == alone[key] for key in ("correct", "total", "cmc", "interval"))
    assert (total["correct"], total["total"]) == (sum(row["correct"] for row in rows), 48)
    [people] = record("evaluate", "g", "--test=p/b/p1", "p/b/p2", "p/b/p3")["results"]
    assert people["total"] == 6
    assert (
        "To train: p/b ... g --test p/a" in run("evaluate", "--test", *sets, "g", status=2).stderr
    )


def test_a_resaved_gallery_image_is_reported(orl):
    for name in ("s1", "s2"):
        shutil.copytree(orl / name, f"g/{name}")
    Path("p/s1").mkdir(parents=True)
    Image.open("g/s1/1.pgm").save("p/s1/1.jpg", quality=90)
    assert len(eigenfaces.evaluate("g", test="p").also_in_gallery) == 1


@pytest.mark.parametrize("kind", [np.array, set, iter, tuple])
def test_any_collection_is_a_list_of_options(kind):
    options = {"method": ["kpca", "pca"], "energy": [0.5, 0.9], "drop": [0, 2]}
    evaluation = eigenfaces.evaluate(IMAGES, NAMES, **{k: kind(v) for k, v in options.items()})
    recipes = [(r.recipe.method, r.recipe.drop, r.recipe.energy) for r in evaluation.results]
    assert recipes == [(m, d, e) for m in ("kpca", "pca") for d in (0, 2) for e in (0.5, 0.9)]


@pytest.mark.parametrize(
    "options",
    [{"strangers": "a"}, {"pairs": 3}, {"components": np.eye(2)}, {"method": [["pca"]]}, {"x": 1}],
    ids=str,
)
def test_wrong_types_are_refused(options):
    with pytest.raises(eigenfaces.EigenfacesError):
        eigenfaces.evaluate(IMAGES, NAMES, **options)


def test_split_files_name_images_on_several_drives(monkeypatch):
    evaluation = eigenfaces.evaluate(IMAGES[:4], list("aabb"))
    monkeypatch.setattr("eigenfaces.faces.face_set.PurePath", PureWindowsPath)
    faces = replace(evaluation.faces, sources=[r"C:\a\1", r"C:\a\2", r"D:\b\1", r"D:\b\2"])
    saved = json.loads(saved_splits.as_json(evaluation.plans, faces))
    assert saved["images"] == ["C:/a/1", "C:/a/2", "D:/b/1", "D:/b/2"]


def test_the_paired_margin_is_students_for_many_probes():
    gains = np.random.default_rng(0).integers(-90, 99, 12)
    low, high = ttest_1samp(gains / 1000, 0).confidence_interval()
    margin = metrics.paired_margin(gains, np.full(12, 1000), 12000)
    assert margin == pytest.approx((high - low) / 2, rel=1e-3)


@pytest.mark.parametrize("repeats", [1, 30])
def test_equal_recipes_are_seldom_told_apart(repeats):
    """Each recipe has people and images that suit it, and repeats ask about the same ones."""
    generator, alarms = np.random.default_rng(0), 0
    for _ in range(1000):
        skill = 1 + generator.normal(size=(2, 20, 1)) + generator.normal(size=(2, 20, 5))
        first, second = generator.binomial(repeats, 1 / (1 + np.exp(-skill))).sum(axis=2)
        margin = metrics.paired_margin(first - second, np.full(20, 5 * repeats), 100)
        alarms += abs((first - second).sum()) / (100 * repeats) > margin
    assert 15 < alarms < 65


def test_repeating_a_split_does_not_narrow_the_difference():
    split = np.flatnonzero(PLACES < 3), np.flatnonzero(PLACES >= 3)
    once, often = (
        eigenfaces.evaluate(IMAGES, NAMES, split=[split] * n, components=[1, 20]) for n in (1, 9)
    )
    [(worse, (best, gap, interval))], [again] = once.differences.items(), often.differences.values()
    assert (best, gap) == ("pca, components 20", worse.accuracy - once.results[1].accuracy)
    assert interval[0] < gap < interval[1] < 0
    assert again.interval == pytest.approx(interval)


def test_names_stay_text_in_documents():
    table = Table("T", ["name", "n"], [["[a]|<b>_&\\\n", "5%"]])
    assert r"| \[a\]\|\<b\>\_\&\\\\n | 5% |" in table.as_markdown()
    assert r"{[}a{]}\textbar{}\textless{}b\textgreater{}\_\&\textbackslash{}" in table.as_latex()
    assert r"& 5\% \\" in table.as_latex()
    assert "&lt;b&gt;" in table.as_html()


def test_tables_and_curves_for_a_paper(faces):
    command = "evaluate", "faces", "--split", "first:1,2"
    curves = [word for k in ("cmc", "roc", "learning") for word in ("--curve", k, f"{k}.pdf")]
    assert run(*command, *curves, "--format", "latex").stdout.count(r"\begin{tabular}") == 2
    assert [path.read_bytes()[:4] for path in Path().glob("*.pdf")] == [b"%PDF"] * 3
    assert "| pca (first:2) |" in run(*command, "--format", "markdown", "--report", "r.html").stdout
    assert "Learning curve" in Path("r.html").read_text(encoding="utf-8")
    assert "cmc, roc" in run(*command, "--curve", "open-set", "x.svg", status=2).stderr


def test_an_evaluation_is_short_to_look_at():
    evaluation = eigenfaces.evaluate(IMAGES, NAMES, components=range(1, 20), split="loo")
    assert len(repr(evaluation)) < 200
    assert re.fullmatch(
        r"<Result of pca, components 1: .*%, \d+ of 72>", repr(evaluation.results[0])
    )
    assert "<td>pca, components 19</td>" in evaluation._repr_html_()
