import pytest

import eigenfaces


@pytest.mark.parametrize("preset", ["classic", "accurate"])
def test_someone_else_under_a_known_name_is_noticed(orl, preset, caplog):
    images, labels = eigenfaces.read_faces(orl)
    recognizer = eigenfaces.train(images[:100:2], labels[:100:2], preset)
    recognizer.enroll(images[1:50:2], labels[1:50:2])
    assert "do not look like" not in caplog.text
    recognizer.enroll(images[200:203], labels[60])
    assert f"The new images of {labels[60]} do not look like" in caplog.text
