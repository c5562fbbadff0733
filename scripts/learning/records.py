"""Writes learned arrays as the package reads them: one record in an `.npy` file."""

import numpy as np

from eigenfaces.core.learned import PACKAGE, learned


def write(name: str, fields: dict[str, object]) -> None:
    learned.cache_clear()
    file = PACKAGE / f"{name}.npy"
    file.unlink(missing_ok=True)  # It may still be mapped.
    np.save(file, _record(fields))


def _record(fields: dict[str, object]) -> np.ndarray:
    arrays = {k: _record(v) if isinstance(v, dict) else np.asarray(v) for k, v in fields.items()}
    dtype = np.dtype([(name, a.dtype, a.shape) for name, a in arrays.items()], align=True)
    record = np.zeros((), dtype)
    for name, array in arrays.items():
        record[name] = array
    return record
