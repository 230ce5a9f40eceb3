"""Static file finder for the Plotly bundle."""

from collections.abc import Iterator
from importlib.metadata import distribution
from typing import Any

from django.contrib.staticfiles.finders import BaseFinder
from django.core.files.storage import FileSystemStorage, Storage

PLOTLY_FILENAME = "plotly.min.js"


class PlotlyFinder(BaseFinder):
    """Serve plotly.min.js from the plotly wheel, without the data sets in the same directory."""

    def __init__(self) -> None:
        directory = distribution("plotly").locate_file("plotly/package_data")
        self.storage = FileSystemStorage(location=str(directory))

    def find(self, path: str, find_all: bool = False) -> Any:
        matches = [self.storage.path(PLOTLY_FILENAME)] if path == PLOTLY_FILENAME else []
        return matches[0] if matches and not find_all else matches

    def list(self, ignore_patterns: Any) -> Iterator[tuple[str, Storage]]:
        yield PLOTLY_FILENAME, self.storage
