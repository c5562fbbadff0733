import csv
import shutil
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.metrics import roc_auc_score, roc_curve, top_k_accuracy_score

import eigenfaces
from eigenfaces.core.catalog import FEATURES, METHODS
from eigenfaces.evaluation import metrics, trials
from eigenfaces.evaluation.metrics import Curve
from support import made_up, record, refusal, run, write_set


def hard_set(people=8, each=6):
    """Noisy enough for mistakes to happen."""
    images, names = made_up(people, each)
    noise = np.random.default_rng(0).normal(0, 70, images.shape)
    return np.clip(images + noise, 0, 255).astype(np.uint8), names


def test_roc_agrees_with_scikit_learn_ties_included():
    generator = np.random.default_rng(0)
    genuine, impostor = generator.normal(0, 1, 200).round(1), generator.normal(2, 1, 900).round(1)
    truth, scores = np.arange(1100) < 200, -np.concatenate([genuine, impostor])
    false, true, _ = roc_curve(truth, scores, drop_intermediate=False)
    curve = Curve.of(genuine, impostor)
    np.testing.assert_allclose([curve.false_accepts, curve.true_accepts], [false, true])
    assert curve.area == pytest.approx(roc_auc_score(truth, scores))
    assert curve.at(0.05)[0] == true[false <= 0.05].max()


def test_equal_error_and_open_set_rates_by_hand():
    genuine, impostor = np.array([1, 2, 3, 6.0]), np.array([4, 7, 8, 9.0])
    assert Curve.of(genuine, impostor).equal_error == (0.25, 4)
    assert Curve.of(genuine, impostor).at(0) == (0.75, 3)
    assert Curve.of(genuine, impostor, np.array([True, False, True, True])).at(0.25) == (0.75, 6)
    assert Curve.of(np.array([1.0]), np.array([2.0])).equal_error[0] == 0


def test_cmc_agrees_with_scikit_learn():
    generator = np.random.default_rng(0)
    distances, truth = generator.random((100, 7)), generator.integers(7, size=100)
    expected = [top_k_accuracy_score(truth, -distances, k=k) for k in range(1, 6)]
    np.testing.assert_allclose(metrics.cmc(metrics.ranks(distances, truth), 5), expected)


@pytest.mark.parametrize("correct", [0, 179, 200])
def test_the_interval_agrees_with_scipy(correct):
    expected = binomtest(correct, 200).proportion_ci(method="wilson")
    assert metrics.wilson_interval(correct / 200, 200) == pytest.approx(tuple(expected), abs=1e-9)


@pytest.mark.parametrize(
    "recipe",
    [
        *({"method": method} for method in METHODS),
        {"preset": "accurate"},
        {"metric": "mahalanobis", "components": 9},
        {"metric": "l1", "drop": 2},
        {"select": "fisher"},
    ],
    ids=str,
)
def test_shared_work_equals_training_on_each_split(recipe):
    images, names = hard_set()
    evaluation = eigenfaces.evaluate(images, names, split="kfold:6", **recipe)
    for index in (0, 5):
        train, probes = evaluation.plan[index]
        recognizer = eigenfaces.train(images[train], np.array(names)[train], **recipe)
        expected = [each.distance for each in recognizer.recognize(images[probes])]
        found = evaluation.results[0].trials[index].probes.distance
        np.testing.assert_allclose(
            found, expected, rtol=5e-3 if recipe.get("method") == "empca" else 1e-3, atol=1e-5
        )


@pytest.mark.parametrize(
    "recipe",
    [
        *({"method": method} for method in METHODS),
        *({"features": features, "method": "lda"} for features in FEATURES[1:]),
        {"preset": "accurate"},
        {"select": "fisher", "keep": 0.02},
    ],
    ids=str,
)
def test_shuffled_labels_score_chance(recipe):
    images, names = made_up(10, 12)
    shuffled = np.random.default_rng(1).permutation(names)
    [result] = eigenfaces.evaluate(images, shuffled, split="kfold:4", **recipe).results
    assert result.total == 120
    assert result.accuracy < 0.21  # Chance is 0.1; this is four standard deviations more.


@pytest.mark.parametrize(
    ("split", "splits", "total", "untested"),
    [
        (None, 1, 4, 1),
        ("first:2", 1, 4, 2),
        ("random:3", 1, 3, 2),
        ("kfold:3", 3, 8, 1),
        ("loo", 8, 8, 1),
    ],
)
def test_people_with_too_few_images_stay_in_the_gallery(split, splits, total, untested):
    images = made_up(3, 3)[0]
    evaluation = eigenfaces.evaluate(images, list("aaaaaabbc"), split=split)
    plan = evaluation.plan
    assert (len(plan), evaluation.results[0].total, plan.untested) == (splits, total, untested)
    for index in range(len(plan)):
        train, probes = plan[index]
        assert sorted([*train, *probes]) == list(range(9))
        assert {evaluation.faces.people[at] for at in train} == {"a", "b", "c"}


def test_repeats_are_seeded_and_give_a_spread():
    def accuracies(seed):
        options = {"split": "random:2", "repeats": 4, "seed": seed}
        [result] = eigenfaces.evaluate(*hard_set(), **options).results
        assert result.spread == pytest.approx(np.std(result.split_accuracies, ddof=1))
        assert result.accuracy == pytest.approx(np.mean(result.split_accuracies))
        return result.split_accuracies

    assert accuracies(1) == accuracies(1) != accuracies(2)


def test_the_breakdowns_add_up():
    [result] = eigenfaces.evaluate(*hard_set(), split="first:1").results
    assert 0 < result.correct < result.total == 40
    assert np.sum(list(result.per_person.values()), axis=0).tolist() == [result.correct, 40]
    assert (
        sum(count for *_, count in result.confusions) == len(result.mistakes) == 40 - result.correct
    )
    assert (result.cmc()[0], result.cmc()[-1]) == (result.accuracy, 1)
    assert list(map(len, result.scores)) == [40, 40 * 7]


@pytest.mark.parametrize("method", ["pca", "lda", "2dpca", "kpca", "ppca"])
def test_a_sweep_equals_separate_runs(method):
    sweep = eigenfaces.evaluate(*hard_set(), method=method, components=[2, 6, 4]).results
    assert [each.components for each in sweep] == [2, 6, 4]
    for swept in sweep:
        [alone] = eigenfaces.evaluate(
            *hard_set(), method=method, components=swept.components
        ).results
        np.testing.assert_allclose(
            swept.probes.distance, alone.probes.distance, rtol=1e-3, atol=1e-6
        )
        assert swept.model_bytes == alone.model_bytes


def test_a_comparison_skips_what_the_data_cannot_support(faces):
    summary = record("evaluate", "faces", "--method", "all", "--split", "first:1", "--energy", 0.9)
    assert "one image" in summary["skipped"]["lda"]
    assert len(summary["results"]) + len(summary["skipped"]) == len(METHODS)
    assert "one image" in refusal("evaluate", "faces", "--method", "lda", "--split", "first:1")


def test_strangers_never_train(orl):
    files = [f for person in sorted(orl.glob("s*"))[:12] for f in sorted(person.iterdir())[:4]]
    people = [file.parent.name for file in files]
    evaluation = eigenfaces.evaluate(files, people, strangers=0.25, split="kfold:2", repeats=2)
    for index in range(4):
        assert len(set(evaluation.faces.labels[evaluation.plan[index].train])) == 9
    members, strangers = evaluation.results[0].verdict_counts().values()
    assert (sum(strangers.values()), evaluation.results[0].total) == (24, 72)
    assert members["match"] > strangers["match"]


def test_test_folder_and_saved_model_agree(faces):
    images, names = hard_set(7, 4)
    write_set("probes", images, names)
    shutil.copy(faces[0], "probes/p1/9.png")
    run("train", "faces")
    held_out = record("evaluate", "faces", "--test", "probes")
    saved = record("evaluate", "probes", "-m", "eigenfaces.model")
    assert held_out["also_in_gallery"] == saved["also_in_gallery"] == [str(Path("probes/p1/9.png"))]
    for key in ("correct", "total", "cmc", "verdicts"):
        assert held_out["results"][0][key] == saved["results"][0][key]
    assert saved["results"][0]["total"] == 25
    assert sum(saved["results"][0]["verdicts"]["strangers"].values()) == 4


def test_a_split_can_be_saved_and_read_back_after_a_move():
    write_set("faces", *hard_set())
    options = ["--split", "random:2", "--repeats", 3, "--strangers", 0.2, "--seed", 5]
    [first] = record("evaluate", "faces", *options, "--save-split", "split.json")["results"]
    Path("faces").rename("moved")
    [again] = record("evaluate", "moved", "--split", "split.json")["results"]
    assert (again["split_accuracies"], again["verdicts"]) == (
        first["split_accuracies"],
        first["verdicts"],
    )
    Path("moved/p1/1.png").unlink()
    assert "p1/1.png" in refusal("evaluate", "moved", "--split", "split.json")


def test_exported_scores_reproduce_the_auc():
    write_set("faces", *hard_set())
    [result] = record("evaluate", "faces", "--scores", "scores.csv")["results"]
    run("evaluate", "faces", "--scores", "scores.npz")
    rows = list(csv.DictReader(Path("scores.csv").read_text().splitlines()))
    genuine, distances = (
        [r["person"] == r["claimed"] for r in rows],
        [float(r["distance"]) for r in rows],
    )
    assert result["verification"]["auc"] == pytest.approx(1 - roc_auc_score(genuine, distances))
    np.testing.assert_allclose(np.load("scores.npz")["distance"], distances)


def test_impostors_are_sampled_in_large_sets(monkeypatch):
    [whole] = eigenfaces.evaluate(*hard_set(40, 4)).results
    monkeypatch.setattr("eigenfaces.evaluation.runner.MOST_COMPARISONS", 800)
    [sampled] = eigenfaces.evaluate(*hard_set(40, 4)).results
    assert len(sampled.scores[1]) <= 800 < len(whole.scores[1]) < trials.MOST_COMPARISONS
    np.testing.assert_array_equal(sampled.scores[0], whole.scores[0])
    assert sampled.roc.area == pytest.approx(whole.roc.area, abs=0.02)
