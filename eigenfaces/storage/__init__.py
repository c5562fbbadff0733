"""The model's file and its format, and the safe writing of results."""

from eigenfaces.storage.database import around_commit
from eigenfaces.storage.model_file import load, opened, save

__all__ = ["around_commit", "load", "opened", "save"]
