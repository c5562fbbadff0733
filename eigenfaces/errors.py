"""Expected failures. Each message names the cause and the next step."""


class EigenfacesError(Exception):
    """Base of every failure that the package expects."""


class UsageError(EigenfacesError, ValueError):
    """An option is out of range or does not apply."""


class InputError(EigenfacesError):
    """A file, folder, archive or list cannot be used."""


class DamagedImagesError(InputError):
    """Some images of a set cannot be read; `problems` has one line for each."""

    def __init__(self, message: str, problems: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.problems = problems

    def __str__(self) -> str:
        return "\n".join([super().__str__(), *self.problems])


class DataError(EigenfacesError, ValueError):
    """The faces are readable, but cannot support what was asked."""


class ModelError(EigenfacesError):
    """A model file is missing, damaged, too new or cannot be written."""


class LimitError(EigenfacesError):
    """The work would pass a stated limit."""
