import csv
import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy.stats import sem
from sklearn.decomposition import PCA
from sklearn.metrics import roc_auc_score

import eigenfaces
from eigenfaces import methods
from eigenfaces.evaluation import metrics, pairs, spaces
from eigenfaces.features import general
from support import made_up, record, refusal, run, write_set

FOLDS, EACH = 4, 6  # people a fold, and pairs of either kind
IMAGES, NAMES = made_up(FOLDS * EACH, 3)
IMAGES = np.clip(IMAGES + np.random.default_rng(0).normal(0, 60, IMAGES.shape), 0, 255)
IMAGES = IMAGES.astype(np.uint8)


def listed():
    """Each pair as its fold and its cells."""
    for fold in range(FOLDS):
        people = [f"p{fold * EACH + at + 1}" for at in range(EACH)]
        yield from ((fold, [name, "1", "2"]) for name in people)
        yield from ((fold, [people[at], "3", people[at - 1], "1"]) for at in range(EACH))


def padded(cells):
    return [*cells, ""][:4]


def write(lines, name="pairs.txt"):
    Path(name).write_text("\n".join(lines) + "\n", encoding="utf-8")
    return name


@pytest.fixture
def official():
    write_set("faces", IMAGES, NAMES)
    return write([f"{FOLDS}\t{EACH}", *("\t".join(cells) for _, cells in listed())])


def test_distances_and_measures_agree_with_scikit_learn(official):
    [result] = eigenfaces.evaluate("faces", pairs=official, components=10).results
    rows = IMAGES.reshape(FOLDS * EACH, 3, -1).astype(float)
    expected, same = [], np.array([len(cells) == 3 for _, cells in listed()])
    for fold, cells in listed():
        others = ~np.isin(np.arange(len(rows)) // EACH, [fold, (fold - 1) % FOLDS])
        pca = PCA(10, svd_solver="full").fit(np.concatenate(rows[others]))
        a, n, b, m = cells if len(cells) == 4 else [*cells[:2], cells[0], cells[2]]
        codes = pca.transform([rows[int(p[1:]) - 1, int(i) - 1] for p, i in ((a, n), (b, m))])
        expected.append(np.linalg.norm(codes[0] - codes[1]))
    np.testing.assert_allclose(result.distances, expected, rtol=1e-3)
    right = ((expected <= result.thresholds.repeat(2 * EACH)) == same).reshape(FOLDS, -1)
    assert 0.5 < result.accuracy == pytest.approx(right.mean()) and result.accuracy < 1
    assert (result.correct, result.total) == (right.sum(), right.size)
    assert result.standard_error == pytest.approx(sem(right.mean(axis=1)))
    assert result.roc.area == pytest.approx(1 - roc_auc_score(same, expected))


@pytest.mark.parametrize(
    "lines",
    [
        [" ".join(cells) for _, cells in listed()],
        [",".join(cells) for _, cells in listed()],
        ["\ufeff4,6,,\r", *(",".join(padded(cells)) + "\r" for _, cells in listed()), ",,,"],
        ["name,imagenum1,imagenum2,", *(",".join(padded(cells)) for _, cells in listed())],
        ["4;6", "a;n;b;m", *(";".join(f'"{c}"' for c in cells) for _, cells in listed())],
        ["My pairs", "", "a;n;b;m", *(";".join(cells) for _, cells in listed())],
        [
            ",name1,n1,name2,n2,same,Fold",
            *(
                f"{at},{c[0]},{c[1]},{c[2 * (len(c) == 4)]},{c[-1]}.0,{len(c) == 3},{fold + 8}"
                for at, (fold, c) in reversed(list(enumerate(listed())))
            ),
        ],
    ],
)
def test_every_spelling_of_the_list_gives_the_same(official, lines):
    [expected] = eigenfaces.evaluate("faces", pairs=official).results
    [result] = eigenfaces.evaluate(IMAGES, NAMES, pairs=write(lines, "pairs.csv")).results
    assert result.split_accuracies == expected.split_accuracies
    np.testing.assert_allclose(result.thresholds, expected.thresholds)


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["p1 1 2", "p1 1 p2 9"], "lacks: p2 9"),
        (["10 300", "p1 1 2", "p1 1 p2 1"], "promise 6,000"),
        (["p1 1 2", "p1 1"], "line 2"),
        (["p1 1 2", "p2 1 2"], "needs both"),
        ([], "needs both"),
        (["2 1", "p1 1 2", "p1 1 p2 1", "p2 1 2", "p2 2 p1 3"], "people of its own"),
    ],
)
def test_a_bad_list_is_refused(official, lines, cause):
    assert cause in refusal("evaluate", "faces", "--pairs", write(lines))


@pytest.mark.parametrize(
    "recipe", [{"method": "lda"}, {"method": "rlda", "align": True}, {"preset": "accurate"}]
)
def test_a_fold_learns_nothing_from_its_own_people(official, recipe):
    [before] = eigenfaces.evaluate(IMAGES, NAMES, pairs=official, **recipe).results
    for fold in (0, FOLDS - 1):
        changed, own = IMAGES.copy(), slice(3 * EACH * fold, 3 * EACH * (fold + 1))
        changed[own] = 255 - changed[own]
        [after] = eigenfaces.evaluate(changed, NAMES, pairs=official, **recipe).results
        assert np.isclose(after.thresholds, before.thresholds).tolist() == [
            at == fold for at in range(FOLDS)
        ]


def test_the_general_space_is_learned_afresh_and_gives_one_row(official, monkeypatch, caplog):
    monkeypatch.setattr(general, "shipped", None)
    options = {"preset": ["classic", "accurate"], "components": [3, 5]}
    names = [each.name for each in eigenfaces.evaluate("faces", pairs=official, **options).results]
    assert names == ["pca, components 3", "pca, components 5", "accurate"]
    assert "accurate, components 5" in caplog.text


def test_people_whom_folds_share_are_kept_out():
    same = [f"p{at} 1 2" for at in range(1, 25)]
    lines = [*same, *(f"p{at} 3 p{(at + 6) % 24 + 1} 1" for at in range(1, 25))]
    plan = eigenfaces.evaluate(IMAGES, NAMES, pairs=write(lines)).plan
    assert len(plan) == 10
    for tested, tuning, learned in map(plan.__getitem__, range(10)):
        groups = [plan.members[tested].ravel(), plan.members[tuning].ravel(), learned]
        people = [set(plan.faces.labels[each]) for each in groups]
        assert all(people) and sum(map(len, people)) == len(set.union(*people))


def test_the_work_is_shared_and_bounded(official, monkeypatch):
    descriptions, fits, describe, fit = [], [], spaces.described, methods.fit
    monkeypatch.setattr(spaces, "described", lambda *a: descriptions.append(1) or describe(*a))
    monkeypatch.setattr(methods, "fit", lambda *a, **k: fits.append(a[0].count) or fit(*a, **k))
    monkeypatch.setattr(pairs, "_MOST_FACES_UNSUPERVISED", 20)
    eigenfaces.evaluate("faces", pairs=official, method=["pca", "rlda"], components=[3, 5])
    assert (descriptions, fits) == ([1], [20, 36] * FOLDS)


def test_no_pair_vanishes(official):
    Path("faces/p1/1.png").write_bytes(b"damaged")
    Image.open("faces/p2/1.png").save("faces/p2/2.png")
    options = "--pairs", official, "--skip-bad", "--scores", "scores.csv", "--format", "json"
    output = run("evaluate", "faces", *options).stdout
    [result] = json.loads(output, parse_constant=pytest.fail)["results"]
    rows = list(csv.DictReader(Path("scores.csv").read_text().splitlines()))
    assert result["total"] == len(rows) == 2 * FOLDS * EACH
    assert (rows[0]["distance"], float(rows[1]["distance"])) == ("", 0)
    assert result["mistakes"][0]["distance"] is None


def test_pairs_have_every_output(official):
    command = "evaluate", "faces", "--pairs", official, "--method", "pca,lda"
    files = "--report", "page.html", "--scores", "scores.npz", "--curve", "roc", "roc.svg"
    assert "standard error" in run(*command, *files, "--details").stdout
    assert "of the pairs" in Path("page.html").read_text(encoding="utf-8")
    assert np.load("scores.npz")["distance"].shape == (4 * FOLDS * EACH,)
    assert sum(bool(each["against_best"]) for each in record(*command)["results"]) == 1
    assert "--split" in refusal(*command, "--split", "loo", status=2)


def test_the_threshold_lies_between_the_kinds():
    same = np.array([True, True, False, False, False])
    assert metrics.threshold(np.array([1, 2, 6, 9, np.inf]), same) == 4
