"""Where the bundled templates and data are."""

from pathlib import Path


def bundled(folder: str) -> Path:
    """`templates` or `data`: inside the package in a wheel, at the top level in a checkout."""
    package = Path(__file__).parent
    return package / folder if (package / folder).is_dir() else package.parents[1] / folder
