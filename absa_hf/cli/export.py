"""Write a model's encoder as a standard ONNX file, to serve it elsewhere."""

import argparse
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from ..checkpoints.loading import load_model
from ..runtimes.onnx_graph import check_encoder, input_names, save_encoder
from .common import add_model_argument, note


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's options to its parser."""
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="DIR", help="a new or empty folder")
    add_model_argument(parser)


def run(options: argparse.Namespace) -> None:
    """Write the graph, the tokenizer and the encoder's configuration into the output folder."""
    folder = options.output
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise FileExistsError(f"{folder} exists and is no empty folder. Give another, or delete it.")
    model = load_model(options.model).float()
    check_encoder(model)
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder) as scratch:  # so that a failed export leaves the folder empty
        save_encoder(model, Path(scratch, "model.onnx"))
        model.tokenizer.save_pretrained(scratch)
        config_class = type(model.encoder.config)
        config_class.from_dict(model.config.to_dict()["encoder_config"]).save_pretrained(scratch)
        for path in Path(scratch).iterdir():
            shutil.move(path, folder)
    note(f"Wrote {folder / 'model.onnx'}, which takes {', '.join(input_names(model))}, and its tokenizer.")
