import copy
import itertools
import logging
import pickle
import re
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import matplotlib
import numpy as np
import pandas
import pytest
from sklearn.decomposition import PCA

import eigenfaces
from eigenfaces import EigenfacesError
from eigenfaces.api import recognizer as api
from eigenfaces.report.kinds import EMBEDDINGS, PLOTS
from support import made_up, scene

IMAGES, NAMES = made_up()


@pytest.fixture
def recognizer():
    return eigenfaces.train(IMAGES, NAMES, components=8)


def test_the_parts_are_those_of_scikit_learn(recognizer):
    rows = IMAGES.reshape(24, -1).astype(float)
    oracle = PCA(8, svd_solver="full").fit(rows)
    np.testing.assert_allclose(recognizer.mean_face, IMAGES.mean(axis=0), atol=1e-3)
    np.testing.assert_allclose(recognizer.eigenvalues, oracle.explained_variance_, rtol=1e-4)
    expected = oracle.components_.reshape(8, 24, 20)
    np.testing.assert_allclose(recognizer.eigenfaces, expected, atol=1e-4)
    rebuilt = oracle.inverse_transform(oracle.transform(rows)).reshape(IMAGES.shape)
    codes = recognizer.encode(IMAGES)
    np.testing.assert_allclose(recognizer.decode(codes), rebuilt, atol=1e-2)
    np.testing.assert_allclose(recognizer.decode(codes[3].tolist()), rebuilt[3], atol=1e-2)


def test_writing_to_the_parts_leaves_the_model_alone(recognizer):
    codes = recognizer.encode(IMAGES)
    for part in (recognizer.mean_face, recognizer.eigenfaces, recognizer.eigenvalues):
        part[:] = 0
    assert np.array_equal(recognizer.encode(IMAGES), codes)
    assert recognizer.eigenvalues.all()


@pytest.mark.parametrize("method", ["lda", "ppca", "ica2", "2dpca"])
def test_a_decoded_face_has_the_code(method):
    recognizer = eigenfaces.train(IMAGES, NAMES, method=method)
    codes = recognizer.encode(IMAGES)
    again = recognizer.model.space.subspace.project(recognizer.decode(codes).reshape(24, -1))
    np.testing.assert_allclose(again, codes, atol=1e-3 * abs(codes).max())


@pytest.mark.parametrize("recipe", [{"method": "kpca"}, {"features": "lbp"}])
def test_a_basis_that_is_no_images_says_so(recipe):
    recognizer = eigenfaces.train(IMAGES, NAMES, **recipe)
    assert not hasattr(recognizer, "eigenfaces")
    assert recognizer.mean_face.shape == (24, 20)
    with pytest.raises(EigenfacesError, match="no images"):
        recognizer.decode(recognizer.encode(IMAGES))


def test_a_generator_is_answered_item_by_item(recognizer):
    drawn = []

    def camera():
        for image in itertools.cycle(IMAGES):
            drawn.append(image)
            yield image

    for count, answer in enumerate(itertools.islice(recognizer.stream(camera()), 30), 1):
        assert (len(drawn), answer.person) == (count, NAMES[(count - 1) % 24])
        assert answer.probe == f"array[{count - 1}]"


def test_a_stream_gives_the_list_and_refuses_at_the_call(recognizer, faces):
    assert list(recognizer.stream("faces", top=2)) == recognizer.recognize("faces", top=2)
    lazily = recognizer.stream(iter([*faces[:5], "missing.png"]), exclude="2.png")
    assert [each.person for each in lazily] == ["p1", "p1", "p1", "p2", None]
    with pytest.raises(EigenfacesError):
        recognizer.stream("faces", top=0)


def test_threads_lose_nobody(recognizer):
    images, _ = made_up(8, 2, seed=1)

    def change(number):
        recognizer.enroll(images[2 * number : 2 * number + 2], f"new{number}")
        if number < 3:
            recognizer.remove(f"p{number + 1}")
        recognizer.save("shared.model")

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(change, range(8)))
    expected = {f"new{n}": 2 for n in range(8)} | {f"p{n}": 4 for n in (4, 5, 6)}
    assert recognizer.info().images_per_person == expected
    assert eigenfaces.describe("shared.model").images_per_person == expected


def test_a_recognizer_and_its_answers_can_be_copied(recognizer):
    answers = recognizer.recognize(IMAGES[:2])
    assert pickle.loads(pickle.dumps(answers)) == answers
    for twin in (pickle.loads(pickle.dumps(recognizer)), copy.deepcopy(recognizer)):
        twin.remove("p1")
        assert (twin.info().people, recognizer.info().people) == (5, 6)


def entered(manager):
    with manager:
        pass


def calls(recognizer):
    """Each public call, with arguments that work."""
    probe = {"data": IMAGES[:4]}
    labelled = {"data": IMAGES, "labels": NAMES}
    reading = {"exclude": None, "label_pattern": None, "skip_bad": False, "keep_duplicates": False}
    asking = {"probes": IMAGES[0], "top": 1, "detect": None, "closed_set": False, "exclude": None}
    asking |= {"false_accept": None, "annotate": None}
    plot = {"kind": "reconstruction", "path": None, "probe": IMAGES[0], "count": None}
    return [
        (eigenfaces.train, labelled | reading | {"preset": None, "method": None, "size": None}),
        (eigenfaces.read_faces, labelled | reading | {"size": None, "detect": False}),
        (eigenfaces.load, {"path": "saved.model", "lazy": False}),
        (eigenfaces.describe, {"path": "saved.model", "check": False}),
        (lambda path: entered(eigenfaces.edit(path)), {"path": "saved.model"}),
        (recognizer.recognize, asking),
        (lambda **given: list(recognizer.stream(**given)), asking),
        (recognizer.enroll, labelled | reading | {"refit": True, "detect": None}),
        (recognizer.evaluate, labelled | reading | {"detect": None}),
        (lambda name: recognizer.remove(name), {"name": "p1"}),
        (recognizer.rename, {"old": "p1", "new": "q", "merge": False}),
        (recognizer.retrain, {"preset": None, "energy": None}),
        (recognizer.save, {"path": "other.model", "force": False}),
        (recognizer.export, {"path": "out.npz"}),
        (recognizer.encode, probe),
        (recognizer.faces_of, probe | {"detect": None}),
        (recognizer.log_likelihood, probe),
        (recognizer.decode, {"codes": np.zeros(8)}),
        (recognizer.restore, {"faces": IMAGES[0]}),
        (recognizer.plot, plot | {"components": None, "detect": None}),
        (recognizer.plot, {"kind": "scatter", "embedding": None}),
    ]


@pytest.mark.parametrize(
    "wrong",
    [None, 2.5, object(), np.array([0.5, 1.5]), [None, None], {1: None}],
    ids=lambda value: type(value).__name__,
)
def test_a_wrong_type_is_our_error(recognizer, wrong):
    recognizer.save("saved.model")
    faults = []
    for call, given in calls(recognizer):
        for name in given:
            if wrong is None and (given[name] is None or name == "labels"):
                continue
            try:
                result = call(**given | {name: wrong})
                if not (name == "probes" and {each.verdict for each in result} == {"error"}):
                    faults.append((call.__name__, name, "accepted"))
            except EigenfacesError:
                pass
            except Exception as error:
                faults.append((call.__name__, name, repr(error)))
    assert not faults


def test_an_unknown_option_is_named(recognizer):
    for call in (eigenfaces.train, eigenfaces.read_faces, recognizer.enroll, recognizer.evaluate):
        with pytest.raises(EigenfacesError, match="exlude"):
            call(IMAGES, NAMES, exlude="x")


def test_answers_make_a_table(recognizer):
    answers = recognizer.recognize([IMAGES[0], "missing.png", IMAGES[5]])
    table = pandas.DataFrame(answers)
    assert list(table)[:4] == ["probe", "verdict", "person", "distance"]
    assert table.person.fillna("").tolist() == ["p1", "", "p2"]
    assert table.distance[2] == answers[2].candidates[0].distance


def test_a_notebook_gets_faces_and_names_as_text(recognizer, monkeypatch):
    recognizer.rename("p1", "<script>&")
    monkeypatch.setattr(api, "_ANSWERS_WITH_FACES", 1)
    answer, late, failed = recognizer.recognize([*IMAGES[:2], "<b>.png"], top=3)
    for shown, faces in ((recognizer, 6), (answer, 4), (late, 0)):
        html = shown._repr_html_()
        assert "&lt;script&gt;&amp;" in html
        assert "<script" not in html
        assert html.count('<img src="data:image/png') == faces
        assert len(repr(shown)) < 200
    assert "<b>.png" not in failed._repr_html_()


def test_encode_names_the_photo_without_a_face(orl):
    images, people = eigenfaces.read_faces(orl / "s1", "s1")
    recognizer = eigenfaces.train(list(map(scene, images[:4])), people[:4], detect=True)
    with pytest.raises(EigenfacesError, match=re.escape("array[1]")):
        recognizer.encode([scene(images[5]), np.full((300, 300), 70, np.uint8)])


def picture(recognizer, kind, file):
    recognizer.plot(kind, file, IMAGES[0] if kind in ("match", "reconstruction") else None)
    return Path(file).read_bytes()


def test_the_users_settings_change_no_plot(recognizer):
    plain = [picture(recognizer, kind, "plain.png") for kind in PLOTS]
    shown = recognizer.plot("spectrum")._repr_png_()
    settings = {"image.origin": "lower", "savefig.bbox": "tight", "axes.facecolor": "black"}
    with matplotlib.rc_context(settings | {"xtick.labelsize": 30, "lines.linewidth": 9}):
        assert [picture(recognizer, kind, "styled.png") for kind in PLOTS] == plain
        assert recognizer.plot("spectrum")._repr_png_() == shown


def test_overlapping_plots_leave_no_global_state(recognizer):
    def state():
        logger = logging.getLogger("eigenfaces")
        return dict(matplotlib.rcParams.copy()), warnings.filters[:], logger.handlers[:]

    def draw(number):
        recognizer.plot("scatter", f"{number}.png", embedding=EMBEDDINGS[number % 4])

    draw(1)  # Libraries add filters of their own when they are imported.
    before = state()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(draw, range(8)))
    assert state() == before


def test_a_reconstruction_takes_chosen_components(recognizer):
    figure = recognizer.plot("reconstruction", probe=IMAGES[0], components=np.array([2, 8]))
    assert [axes.get_xlabel().split("\n")[0] for axes in figure.axes[1:]] == ["k = 2", "k = 8"]
    drawn = figure.axes[2].images[0].get_array()
    np.testing.assert_allclose(drawn, recognizer.decode(recognizer.encode(IMAGES[0]))[0], atol=1e-2)
    with pytest.raises(EigenfacesError, match="at most the model's 8"):
        recognizer.plot("reconstruction", probe=IMAGES[0], components=9)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("embedding", EMBEDDINGS)
@pytest.mark.parametrize("recipe", [{"method": "lda"}, {"components": 1}, {}], ids=str)
def test_two_people_have_a_scatter(recipe, embedding):
    figure = eigenfaces.train(*made_up(2, 30), **recipe).plot("scatter", embedding=embedding)
    first, second = (line.get_xdata() for line in figure.axes[0].lines[1:3])
    assert len(first) == len(second) == 30
    assert first.max() < second.min() or second.max() < first.min()
