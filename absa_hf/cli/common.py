"""What the subcommands share."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any, NoReturn

import regex
import torch
from transformers import AutoConfig, AutoModel

from ..checkpoints import DEFAULT_MODEL, bundled, bundled_names
from ..core.configuration_absa import AbsaConfig
from ..core.modeling_absa import AbsaModel
from ..core.pipeline_absa import AbsaPipeline
from ..core.records import Record


class Parser(argparse.ArgumentParser):
    """Reports a mistake in one line, and takes no abbreviations, which a later option could make ambiguous."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        kwargs["allow_abbrev"] = False
        super().__init__(*args, **kwargs)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {printable(message)} (see `{self.prog} --help`)\n")


def note(message: str) -> None:
    """Tell the user something, apart from the results."""
    print(message, file=sys.stderr)


def printable(text: str) -> str:
    """The text on one line, with nothing that a terminal would act on."""
    return regex.sub(r"[\p{Cc}\p{Cs}\p{Bidi_Control}]", "\ufffd", " ".join(text.split()))


def setting(assignment: str) -> tuple[str, Any]:
    """`name=value`, with the value read as a number or a truth value where it is one."""
    name, equals, value = assignment.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{assignment!r} has no value; write it like hops=2")
    try:
        return name.replace("-", "_"), json.loads(value.lower() if value in ("True", "False") else value)
    except ValueError:
        return name.replace("-", "_"), value


def add_model_arguments(parser: argparse.ArgumentParser) -> None:
    """`--model` and `--device`."""
    names = ", ".join(bundled_names())
    parser.add_argument(
        "--model", default=DEFAULT_MODEL, help=f"a bundled model ({names}), a folder or a Hub id (default: %(default)s)"
    )
    parser.add_argument("--device", type=_device, help="cpu, cuda, cuda:1 or mps (default: a GPU if there is one)")


def add_encoding_argument(parser: argparse.ArgumentParser) -> None:
    """`--encoding`."""
    parser.add_argument("--encoding", type=_encoding, help="of the input, such as cp1252 or utf-16 (default: UTF-8)")


def add_labelled_arguments(parser: argparse.ArgumentParser) -> None:
    """The options of `read_labelled`."""
    add_encoding_argument(parser)
    parser.add_argument(
        "--partial", action="store_true", help="JSON Lines that have no `complete` label only some terms of each text"
    )


def read_labelled(paths: list[Path], options: argparse.Namespace) -> list[Record]:
    """The records of some files."""
    from ..data.reading import read_file

    return [record for path in paths for record in read_file(path, options.encoding, not options.partial)]


def check_labels(records: list[Record], model: AbsaModel, way_out: str) -> None:
    """Refuse sentiments that the model does not have, and so could neither learn nor get right."""
    if unknown := [label for label in term_sentiments(records) if label not in model.config.labels]:
        raise ValueError(
            f"The records have the sentiments {unknown}, and the model only {model.config.labels}. {way_out}"
        )


def load_model(name: str) -> AbsaModel:
    """A bundled model by its name, or else the one in a folder or on the Hub."""
    if name in bundled_names():
        if Path(name, "config.json").exists():
            raise ValueError(f"{name!r} is both a bundled model and a folder here. Write ./{name} for the folder.")
        name = bundled(name)
    try:
        config = AutoConfig.from_pretrained(name, trust_remote_code=False)
    except (OSError, ValueError) as error:
        raise OSError(
            f"Cannot load the model {name!r}. Give a bundled one ({', '.join(bundled_names())}), a checkpoint's folder "
            f"or a Hub id. The cause: {str(error).splitlines()[0]}"
        ) from error
    if not isinstance(config, AbsaConfig):
        raise ValueError(f"{name} is a {config.model_type} model, not an ABSA one. Train over it with `absa-hf train`.")
    return AutoModel.from_pretrained(name, config=config)


def load_pipeline(options: argparse.Namespace, **more: Any) -> AbsaPipeline:
    """The pipeline of `--model` on `--device`."""
    return AbsaPipeline(load_model(options.model), task="absa", device=options.device, **more)


def _device(name: str) -> torch.device:
    try:
        return torch.zeros(1, device=f"cuda:{name}" if name.isdecimal() else name).device
    except (AssertionError, ImportError, RuntimeError):
        raise argparse.ArgumentTypeError(f"this machine has no device {name!r}; use cpu, or leave it out") from None


def _encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise argparse.ArgumentTypeError(f"there is no encoding {name!r}; try utf-8, cp1252 or utf-16") from None
    return name
