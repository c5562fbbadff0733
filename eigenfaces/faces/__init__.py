"""From pictures to faces: cropped, labelled and counted once."""
