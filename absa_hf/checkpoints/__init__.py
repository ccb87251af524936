"""The checkpoints that come with the package."""

from pathlib import Path

FOLDER = Path(__file__).parent
DEFAULT_MODEL = "en-base"
DEFAULT_EXTRACTOR = "en-small"
"""The model that finds terms for those that only judge them. It is about as small as they are."""


def bundled_names() -> list[str]:
    """Return the names that `bundled` accepts."""
    return sorted(config.parent.name for config in FOLDER.glob("*/config.json"))


def bundled(name: str = DEFAULT_MODEL) -> str:
    """Return the folder of a bundled checkpoint, for `pipeline(model=...)` or `from_pretrained`."""
    if name not in bundled_names():
        raise ValueError(f"There is no bundled model {name!r}. Choose from {', '.join(bundled_names())}.")
    return str(FOLDER / name)
