"""What the subcommands share."""

import argparse
import dataclasses
import sys
from typing import Any, NoReturn, get_type_hints

import regex
import torch

from ..checkpoints import DEFAULT_MODEL, bundled_names
from ..checkpoints.loading import load_model
from ..core.pipeline_absa import AbsaPipeline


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


def add_options(parser: argparse.ArgumentParser, kind: Any) -> None:
    """An option for each field of a dataclass. `HfArgumentParser`'s switches would swallow a file name after them."""
    for field in dataclasses.fields(kind):
        settings, shape = dict(field.metadata), str(get_type_hints(kind)[field.name])
        name = settings.pop("aliases", [f"--{field.name.replace('_', '-')}"])[0]
        if field.type is bool:
            settings["action"] = "store_true"
        settings |= {"nargs": "+", "action": "extend"} if shape.startswith("list") else {}
        settings |= {"type": int} if shape.startswith("int") else {}
        parser.add_argument(name, dest=field.name, **settings)


def options_of(options: argparse.Namespace, kind: Any) -> Any:
    """The dataclass whose options `add_options` added."""
    return kind(**{field.name: getattr(options, field.name) for field in dataclasses.fields(kind)})


def add_model_argument(parser: argparse.ArgumentParser) -> None:
    """`--model`."""
    names = ", ".join(bundled_names())
    parser.add_argument(
        "--model", default=DEFAULT_MODEL, help=f"a bundled model ({names}), a folder or a Hub id (default: %(default)s)"
    )


def add_pipeline_arguments(parser: argparse.ArgumentParser) -> None:
    """`--model`, and how to run it."""
    add_model_argument(parser)
    parser.add_argument("--device", type=_device, help="cpu, cuda, cuda:1 or mps (default: a GPU if there is one)")
    parser.add_argument(
        "--runtime",
        choices=list(AbsaPipeline.runtimes),
        default="torch",
        help="int8 is the fastest on a CPU; fp32 keeps a GPU from half precision (default: %(default)s)",
    )
    parser.add_argument("--threshold", type=float, metavar="P", help="the least detection score, from 0 to 1")


def load_pipeline(options: argparse.Namespace, **more: Any) -> AbsaPipeline:
    """The pipeline that `add_pipeline_arguments` describe."""
    model, more = load_model(options.model), more | given(options, "threshold")
    return AbsaPipeline(model, task="absa", device=options.device, runtime=options.runtime, **more)


def given(options: argparse.Namespace, *names: str) -> dict[str, Any]:
    """Those of the options that the user has set."""
    return {name: value for name in names if (value := getattr(options, name)) is not None}


def _device(name: str) -> torch.device:
    try:
        return torch.zeros(1, device=f"cuda:{name}" if name.isdecimal() else name).device
    except AssertionError, ImportError, RuntimeError:
        raise argparse.ArgumentTypeError(f"this machine has no device {name!r}; use cpu, or leave it out") from None
