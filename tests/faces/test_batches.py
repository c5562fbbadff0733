"""Working in stacks gives each image what it would get alone."""

import numpy as np
import pytest
from PIL import Image
from skimage import data

from eigenfaces.faces import cropping
from eigenfaces.faces.cropping import Cropper
from eigenfaces.faces.spotting import Pictures
from eigenfaces.reading.entries import Entry


@pytest.mark.parametrize("pictures", [Pictures.PHOTOS, Pictures.EITHER])
def test_each_image_keeps_its_own_faces_among_others(pictures, monkeypatch):
    head = data.astronaut()[20:260, 110:350, 1]
    large = np.asarray(Image.fromarray(head).resize((600, 600)))
    contents = [head, b"", np.hstack([head, head[:, ::-1]]), 0 * head, large, head[:, ::-1], b""]
    entries = [Entry(str(at), each) for at, each in enumerate(3 * contents)]
    cropper = Cropper((32, 40), pictures)
    alone = [next(cropper.crop([entry])) for entry in entries]
    monkeypatch.setattr(cropping, "_PHOTOS_PER_TASK", 5)
    monkeypatch.setattr(cropping, "_PIXELS_PER_TASK", 6 * head.size)

    done = list(cropper.worked(lambda faces: faces.mean(axis=(1, 2)), entries))
    assert [len(means) for *_, means in done] == 3 * [1, 0, 2, 0, 1, 1, 0]
    for (cut, means), own in zip(done, alone, strict=True):
        assert cut.problem == own.problem
        assert [box for _, box in cut.faces] == [box for _, box in own.faces]
        assert means == pytest.approx([face.mean() for face, _ in own.faces], abs=0.2)
