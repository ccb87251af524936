"""What the subcommands share: parsing options, loading a pipeline, and messages to the user."""

import argparse
import dataclasses
import sys
from typing import TYPE_CHECKING, Any, NoReturn, get_type_hints, override

import regex
import torch

from ..checkpoints import DEFAULT_MODEL, bundled_names
from ..checkpoints.loading import load_model
from ..core.pipeline_absa import AbsaPipeline

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

_USAGE_STATUS = 2  # argparse's exit status for a mistake in the arguments
# Control characters, lone surrogates, and the marks that change the direction of the text after them.
_UNPRINTABLE = regex.compile(r"[\p{Cc}\p{Cs}\p{Bidi_Control}]")


class Parser(argparse.ArgumentParser):
    """A parser that reports a mistake in one line. It takes no abbreviations, which a new option could break."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        kwargs["allow_abbrev"] = False
        super().__init__(*args, **kwargs)

    @override
    def error(self, message: str) -> NoReturn:
        self.exit(_USAGE_STATUS, f"{self.prog}: error: {printable(message)} (see `{self.prog} --help`)\n")


def note(message: str) -> None:
    """Print a message on standard error, so that it does not mix with the results."""
    print(message, file=sys.stderr)


def printable(text: str) -> str:
    """Return the text on one line, with a replacement character for each that a terminal would act on."""
    return _UNPRINTABLE.sub("\ufffd", " ".join(text.split()))


def add_options(parser: argparse.ArgumentParser, kind: type[DataclassInstance]) -> None:
    """Add an option for each field of a dataclass.

    `HfArgumentParser` does the same, but its switches take an optional value and would swallow a file name after them.
    """
    type_hints = get_type_hints(kind)
    for field in dataclasses.fields(kind):
        settings = dict(field.metadata)
        aliases = settings.pop("aliases", None)
        name = aliases[0] if aliases else f"--{field.name.replace('_', '-')}"
        annotation = str(type_hints[field.name])  # such as "list[str] | None" or "int | None"
        if field.type is bool:
            settings["action"] = "store_true"
        elif annotation.startswith("list"):
            settings |= {"nargs": "+", "action": "extend"}
        elif annotation.startswith("int"):
            settings["type"] = int
        parser.add_argument(name, dest=field.name, **settings)


def options_of[Arguments: DataclassInstance](options: argparse.Namespace, kind: type[Arguments]) -> Arguments:
    """Return the dataclass that holds the parsed values of the options that `add_options` added for it."""
    return kind(**{field.name: getattr(options, field.name) for field in dataclasses.fields(kind)})


def add_model_argument(parser: argparse.ArgumentParser) -> None:
    """Add `--model`."""
    names = ", ".join(bundled_names())
    parser.add_argument(
        "--model", default=DEFAULT_MODEL, help=f"a bundled model ({names}), a folder or a Hub id (default: %(default)s)"
    )


def add_pipeline_arguments(parser: argparse.ArgumentParser) -> None:
    """Add `--model`, and the options that say how to run it."""
    add_model_argument(parser)
    parser.add_argument(
        "--device", type=_parse_device, help="cpu, cuda, cuda:1 or mps (default: a GPU if there is one)"
    )
    parser.add_argument(
        "--runtime",
        choices=list(AbsaPipeline.runtimes),
        default="torch",
        help="int8 is the fastest on a CPU; fp32 keeps a GPU from half precision (default: %(default)s)",
    )
    parser.add_argument("--threshold", type=float, metavar="P", help="the least detection score, from 0 to 1")


def load_pipeline(options: argparse.Namespace, **pipeline_options: Any) -> AbsaPipeline:
    """Return the pipeline that the options of `add_pipeline_arguments` describe."""
    model = load_model(options.model)
    pipeline_options |= given_options(options, "threshold")
    return AbsaPipeline(model, task="absa", device=options.device, runtime=options.runtime, **pipeline_options)


def given_options(options: argparse.Namespace, *names: str) -> dict[str, Any]:
    """Return those of the named options that the user has set."""
    return {name: getattr(options, name) for name in names if getattr(options, name) is not None}


def _parse_device(name: str) -> torch.device:
    """Return the device of this name or GPU number, after making a tensor on it to see that it exists."""
    try:
        return torch.zeros(1, device=f"cuda:{name}" if name.isdecimal() else name).device
    except AssertionError, ImportError, RuntimeError:
        raise argparse.ArgumentTypeError(f"this machine has no device {name!r}; use cpu, or leave it out") from None
