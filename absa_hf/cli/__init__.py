"""The `absa-hf` command. Each subcommand parses, calls and prints."""

import logging
import os
import sys
from collections.abc import Sequence

from huggingface_hub.errors import StrictDataclassError
from safetensors import SafetensorError

from ..version import __version__
from . import evaluate, export, predict, report, train
from .common import Parser, note, printable

COMMANDS = {"predict": predict, "train": train, "evaluate": evaluate, "report": report, "export": export}


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    parser = Parser(prog="absa-hf", description="Which things reviews talk about, and how they feel about each.")
    parser.add_argument("--version", action="version", version=f"absa-hf {__version__}")
    subparsers = parser.add_subparsers(dest="command", required=True)
    for name, command in COMMANDS.items():
        command.add_arguments(subparsers.add_parser(name, help=command.__doc__, description=command.__doc__))
    options, rest = parser.parse_known_args(argv)
    if rest and options.command != "train":
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    options.rest = rest

    # The Hub's client advises and retries aloud. What fails in the end is raised, and printed below.
    logging.getLogger("huggingface_hub").setLevel(os.environ.get("HF_HUB_VERBOSITY", "error").upper())
    try:
        COMMANDS[options.command].run(options)
        sys.stdout.flush()
    except BrokenPipeError:  # the reader, `head` say, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (ImportError, OSError, RuntimeError, TypeError, ValueError, SafetensorError, StrictDataclassError) as error:
        note(f"absa-hf: error: {printable(str(error))}")
        return 1
    except KeyboardInterrupt:
        note("absa-hf: interrupted")
        return 130
    return 0
