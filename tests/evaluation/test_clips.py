"""The frames of one clip are one shot, and never sit on both sides of a split."""

import av
import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

import eigenfaces
from eigenfaces.errors import DataError
from support import scene


@pytest.fixture(scope="module")
def clips(people, tmp_path_factory):
    """Two clips each of two people, in which the focus drifts."""
    folder, paths = tmp_path_factory.mktemp("clips"), []
    for person, take in np.ndindex(2, 2):
        paths.append(str(folder / f"s{person}_{take}.mp4"))
        with av.open(paths[-1], "w") as clip:
            stream = clip.add_stream("mpeg4", 2, width=400, height=500, bit_rate=2_000_000)
            for blur in (0, 1, 2):
                frame = scene(gaussian_filter(people[person, take], blur)).copy()
                clip.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "gray")))
            clip.mux(stream.encode())
    return paths


@pytest.mark.parametrize("split", ["half", "random:1", "kfold:2", "loo", ([0, 2], [1, 3])])
def test_a_clip_stays_on_one_side(clips, split):
    evaluation = eigenfaces.evaluate(clips, detect=True, split=split, keep_duplicates=True)
    files = np.array([source.rpartition("[")[0] for source in evaluation.faces.sources])
    assert len(files) > len(clips)
    for at in range(len(evaluation.plan)):
        train, probes = (set(files[side]) for side in evaluation.plan[at])
        assert probes == set(clips) - train


def test_one_clip_a_person_tests_nothing(clips):
    with pytest.raises(DataError, match="A clip counts as one image"):
        eigenfaces.evaluate(clips[::2], detect=True, keep_duplicates=True)
