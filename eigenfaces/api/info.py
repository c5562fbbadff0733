"""A model in a few numbers."""

from collections import Counter
from dataclasses import dataclass, field

from eigenfaces.core.recipe import Recipe
from eigenfaces.model.model import Model

_NO_FACES = (
    "Most of these images show no upright, roughly frontal face, so few new ones will be a match. "
    "The nearest person is unaffected."
)


_ROWS = (
    "Rows of numbers show no face to judge, so every verdict is uncertain. "
    "The nearest person and the distance are unaffected."
)


@dataclass(frozen=True)
class Info:
    """A model in a few numbers: the keys of `eigenfaces info --format json`, as attributes."""

    people: int
    images: int
    components: int
    energy: float
    method: str
    size: tuple[int, int]  # width, height
    features: str
    metric: str
    recipe: Recipe = field(repr=False)
    enrolled: int  # images added after training
    images_per_person: dict[str, int] = field(repr=False)
    caveat: str | None  # which verdicts the data cannot support
    background: int  # images that shaped the space in place of the gallery's

    @classmethod
    def of(cls, model: Model) -> "Info":
        faces, recipe, subspace = model.gallery.faces, model.space.recipe, model.space.subspace
        caveat = _ROWS if recipe.features == "given" else _NO_FACES
        return cls(
            people=len(faces.names),
            images=len(faces),
            components=subspace.components,
            energy=subspace.energy,
            method=recipe.method,
            size=recipe.size or model.space.size,
            features=recipe.features,
            metric=recipe.distance,
            recipe=recipe,
            enrolled=int(model.gallery.enrolled.sum()),
            images_per_person=dict(Counter(faces.people)),
            caveat=caveat if model.space.framing is None else None,
            background=model.space.background,
        )

    def lines(self) -> dict[str, str]:
        """The facts as people read them, by heading."""
        enrolled = f", {self.enrolled:,} of them enrolled" if self.enrolled else ""
        detection = ", detected in photos" if self.recipe.detect else ""
        parts = f"{self.method} on {self.features}, {self.metric} distance"
        learned = f", learned from {self.background:,} other images" if self.background else ""
        return {
            "People": f"{self.people:,}",
            "Images": f"{self.images:,} at {self.size[0]}x{self.size[1]}{detection}{enrolled}",
            "Recipe": f"{self.recipe.label} ({parts}){learned}",
            "Components": f"{self.components:,}",
            "Energy": f"{self.energy:.2%}",
        }
