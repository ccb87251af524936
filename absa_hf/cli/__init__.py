"""The `absa-hf` command. Each subcommand parses, calls and prints."""

import argparse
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
"""Each module has `add_arguments` and `run`, and its docstring is the command's help."""

# Bad input, files and settings raise these. They are printed as one line, and any other error keeps its traceback.
_USER_ERRORS = (ImportError, OSError, RuntimeError, TypeError, ValueError, SafetensorError, StrictDataclassError)
# A shell reports a process that a signal has ended as 128 plus the signal's number.
_INTERRUPTED_STATUS = 130  # SIGINT
_BROKEN_PIPE_STATUS = 141  # SIGPIPE


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    options = _parse_arguments(argv)
    # The Hub's client logs advice and every retry. What fails in the end is raised, and printed below.
    logging.getLogger("huggingface_hub").setLevel(os.environ.get("HF_HUB_VERBOSITY", "error").upper())
    try:
        COMMANDS[options.command].run(options)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader, such as `head`, has closed the pipe. Python flushes again at exit, which must not fail too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _BROKEN_PIPE_STATUS
    except _USER_ERRORS as error:
        note(f"absa-hf: error: {printable(str(error))}")
        return 1
    except KeyboardInterrupt:
        note("absa-hf: interrupted")
        return _INTERRUPTED_STATUS
    return 0


def _parse_arguments(argv: Sequence[str] | None) -> argparse.Namespace:
    """Parse the command line. Only `train` may have unknown arguments, which it gets as `rest` for transformers."""
    parser = Parser(prog="absa-hf", description="Which things reviews talk about, and how they feel about each.")
    parser.add_argument("--version", action="version", version=f"absa-hf {__version__}")
    subparsers = parser.add_subparsers(dest="command", required=True)
    for name, command in COMMANDS.items():
        command.add_arguments(subparsers.add_parser(name, help=command.__doc__, description=command.__doc__))
    options, rest = parser.parse_known_args(argv)
    if rest and options.command != "train":
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    options.rest = rest
    return options
