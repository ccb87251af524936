"""Copying a model's code into its checkpoint, so that it runs with `trust_remote_code=True` and without the package.

transformers can only load such code from one flat folder. So each module is copied under its base name, and its
relative imports are rewritten to match. Every module of `core/` and `models/` therefore follows three rules:

- Its base name is unique among those folders.
- It imports our other modules by relative imports that name a module, and never a package.
- It does not use `isinstance` or `except` to recognise our classes in what passes between the configuration, the model
  and the pipeline. transformers may load a separate copy of the modules for each of those three.
"""

import inspect
import re
from pathlib import Path

# This is `absa_hf` when the package is installed, and the checkpoint's folder of modules when it runs as remote code.
_PACKAGE = __name__.rpartition(".")[0].removesuffix(".core")
_RELATIVE_IMPORT = re.compile(r"^(?P<keyword> *from )(?P<dots>\.+)(?P<module>[\w.]+)(?= import )", re.MULTILINE)
_PIPELINE_FILE = Path(__file__).with_name("pipeline_absa.py")
# transformers fetches only the files that the model's module imports. With this line it also fetches the pipeline's, so
# that a model that was loaded as remote code can write a complete checkpoint again.
_PIPELINE_IMPORT = "\n\nfrom .pipeline_absa import AbsaPipeline  # noqa: E402, F401\n"


def is_our_class(cls: type) -> bool:
    """Return whether the class is defined in this package. The file of a user's own class is never published."""
    return cls.__module__.startswith(f"{_PACKAGE}.")


def class_reference(cls: type) -> str:
    """Return how a configuration's `auto_map` names a class, such as `modeling_ram.RamModel`."""
    return f"{_source_file(cls).stem}.{cls.__name__}"


def save_model_code(model_class: type, folder: Path) -> None:
    """Write the modules of the model, its configuration and the pipeline."""
    model_file = _source_file(model_class)
    sources = _flat_sources([model_file, _PIPELINE_FILE])
    sources[model_file.name] = sources[model_file.name].removesuffix(_PIPELINE_IMPORT) + _PIPELINE_IMPORT
    _write(sources, folder)


def save_config_code(config_class: type, folder: Path) -> None:
    """Write the modules of a configuration, unless the folder has them.

    A model's code in that folder may be of another release, and would not run with some of its modules replaced.
    """
    config_file = _source_file(config_class)
    if not (folder / config_file.name).exists():
        _write(_flat_sources([config_file]), folder)


def _source_file(cls: type) -> Path:
    return Path(inspect.getfile(cls))


def _flat_sources(entry_files: list[Path]) -> dict[str, str]:
    """Return the source of these files and of all that they import, by base name, rewritten for one flat folder."""
    sources: dict[str, str] = {}
    waiting = list(entry_files)
    while waiting:
        path = waiting.pop()
        if path.name not in sources:
            source = path.read_text(encoding="utf-8")
            sources[path.name] = _RELATIVE_IMPORT.sub(_flat_import, source)
            waiting += [_imported_file(path, match) for match in _RELATIVE_IMPORT.finditer(source)]
    return sources


def _imported_file(importer: Path, match: re.Match[str]) -> Path:
    package = importer.parents[len(match["dots"]) - 1]
    return package.joinpath(*match["module"].split(".")).with_suffix(".py")


def _flat_import(match: re.Match[str]) -> str:
    base_name = match["module"].rpartition(".")[2]
    return f"{match['keyword']}.{base_name}"


def _write(sources: dict[str, str], folder: Path) -> None:
    for name, source in sources.items():
        (folder / name).write_text(source, encoding="utf-8")
