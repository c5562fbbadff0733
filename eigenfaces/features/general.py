"""The general face space: what stays the same in a person's face, learned from many people.

Each part damps the directions in which one person's photos differ (within-class covariance
normalisation; Hatch et al. 2006), and takes away what is usual for faces of its kind.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from eigenfaces.core.arrays import Floats
from eigenfaces.core.learned import learned
from eigenfaces.core.linalg import unit_rows
from eigenfaces.features.parts import PARTS

# Chosen on people of LFW who were held out of the learning.
LOOK_LENGTH = 96
_SHARPNESS = 9  # With less, each face would be a blend of every kind.
AS_BYTES = "nuisance", "usual_codes"


class PartSpace(NamedTuple):
    """Turns one part's features into codes."""

    mean: Floats  # (channels, cells)
    nuisance: Floats  # (k, channels * cells) orthogonal; a row's squared length is its damping
    weights: Floats  # (cells,) higher where a person's photos agree
    # A kind is a look that many people share, such as a smile, glasses or a light from above.
    kinds: Floats  # (m, j) unit
    usual_looks: Floats  # (m, j) the mean of each kind
    usual_codes: Floats  # (m, channels * cells)
    # (j, j) Scaled by this, two strangers' novelties multiply to about the cosine of their codes.
    to_novelty: Floats

    def __call__(self, described: Floats) -> tuple[Floats, Floats]:
        """Each face's novelty (n, j), which is the look that no kind has, and its unit code."""
        looks, codes = self.whitened(described)
        shares = self.shares(looks)
        codes -= shares @ self.usual_codes  # or two strangers of one kind would be alike for that
        return (looks - shares @ self.usual_looks) @ self.to_novelty, unit_rows(codes)

    def whitened(self, described: Floats) -> tuple[Floats, Floats]:
        """Each face's look, as its leading nuisances, and a unit row with them all damped."""
        rows = (described - self.mean).reshape(len(described), -1)
        amounts = rows @ self.nuisance.T
        rows -= amounts @ self.nuisance
        # A cell's length is fixed, so that a shadow or a hand cannot outvote the rest.
        cells = rows.reshape(described.shape)
        cells *= self.weights / np.sqrt(np.einsum("ijk,ijk->ik", cells, cells) + 1e-6)[:, None]
        return amounts[:, :LOOK_LENGTH], rows

    def shares(self, looks: Floats) -> Floats:
        """(n, m): how far each face is of each kind."""
        near = np.exp(_SHARPNESS * unit_rows(looks) @ self.kinds.T)
        shares: Floats = near / near.sum(axis=1, keepdims=True)
        return shares


@cache
def shipped(part: int) -> PartSpace:
    """A large matrix is stored as bytes, with a scale for each row."""
    record = learned("features/general")[PARTS[part].name]
    arrays = {name: record[name] for name in PartSpace._fields}
    scaled = {name: record[name] * record[f"{name} scales"] for name in AS_BYTES}
    return PartSpace(**arrays | scaled)


def version() -> str:
    """Changes with all that a signature depends on, so that models can tell theirs are stale."""
    return str(learned("features/general")["version"])
