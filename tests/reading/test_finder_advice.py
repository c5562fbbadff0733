"""What the finder says of an input that holds no images."""

from pathlib import Path

import pytest

from support import refusal


@pytest.mark.parametrize("name", ["people.xlsx", "people.XLS", "people.ods"])
def test_a_spreadsheet_is_to_be_saved_as_csv(name):
    Path(name).write_bytes(b"PK\x03\x04" + bytes(100))
    assert 'spreadsheet. Save it as "CSV UTF-8"' in refusal("train", name)
