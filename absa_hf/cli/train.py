"""Train a model on labelled reviews. Any option of transformers' TrainingArguments may follow."""

import argparse
from collections import Counter
from pathlib import Path
from typing import Any

from .. import ARCHITECTURES
from ..core.modeling_absa import AbsaModel
from ..core.records import Record, gold_terms, is_masked
from ..core.word_vectors import WordVectorModel
from ..data.splits import split_by_text, without_texts
from ..data.vectors import read_vectors
from .common import Parser, add_labelled_arguments, check_labels, load_model, note, printable, read_labelled, setting
from .display import print_scores

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("architecture", choices=ARCHITECTURES, type=str.lower)
    parser.add_argument("--train", nargs="+", action="extend", required=True, type=Path, metavar="FILE")
    parser.add_argument("--dev", type=Path, metavar="FILE", help="default: a tenth of the training texts")
    parser.add_argument("--output-dir", "--output_dir", required=True, type=Path, metavar="DIR")
    parser.add_argument("--overwrite", action="store_true", help="write into DIR although it holds files")
    parser.add_argument("--resume", action="store_true", help="go on with the interrupted run in DIR")
    start = parser.add_mutually_exclusive_group()
    start.add_argument("--encoder", default=DEFAULT_ENCODER, help="a Hub id or a folder (default: %(default)s)")
    start.add_argument("--from", dest="start", metavar="MODEL", help="go on from a bundled model, folder or Hub id")
    start.add_argument("--vectors", metavar="FILE", help="for ram: a GloVe or word2vec file, or `random`")
    parser.add_argument(
        "--set", nargs="+", action="extend", default=[], type=setting, metavar="NAME=VALUE", help="of the configuration"
    )
    parser.add_argument("--lora", nargs="?", const=16, type=int, metavar="RANK", help="train LoRA (rank 16) instead")
    add_labelled_arguments(parser)


def run(options: argparse.Namespace) -> None:
    from transformers import TrainingArguments, set_seed

    from ..training.fitting import checkpoints_in, choice_score, default_arguments, fit
    from ..training.lora import add_lora

    given = _training_options(options.rest)
    folder = options.output_dir
    if folder.is_file():
        raise NotADirectoryError(f"{folder} is a file. Give a folder as --output-dir.")
    unfinished = checkpoints_in(folder)
    if options.resume:
        if not unfinished:
            raise FileNotFoundError(f"{folder} holds no checkpoint to go on from. Leave out --resume.")
        given["resume_from_checkpoint"] = str(unfinished[-1])
    if "resume_from_checkpoint" not in given:
        if unfinished:  # the Trainer would mix them up with its new ones
            raise FileExistsError(
                f"{folder} holds {unfinished[-1].name} of an earlier run. Pass --resume, or remove it."
            )
        if folder.exists() and any(folder.iterdir()) and not options.overwrite:
            raise FileExistsError(f"{folder} is not empty. Choose another folder, or pass --overwrite.")

    seed = given.get("seed", TrainingArguments.seed)
    train, dev = _read_splits(options, seed)
    set_seed(seed)
    model = _build_model(options, train, dev)
    if options.lora is not None:
        add_lora(model, options.lora)

    defaults = default_arguments(model, len(train)) | {"metric_for_best_model": choice_score(model, dev)}
    args = TrainingArguments(str(folder), **_combined(defaults, given))
    _check_arguments(args, model)
    scores = fit(model, args, train, dev, keep_checkpoints=any(name.startswith("save_") for name in given))
    if args.should_save:
        note(f"Saved the model in {folder}. Its scores on the dev records:")
        print_scores(scores)


def _read_splits(options: argparse.Namespace, seed: int) -> tuple[list[Record], list[Record]]:
    records = read_labelled(options.train, options)
    if options.dev is None:
        train, dev = split_by_text(records, seed=seed)
    else:
        dev = read_labelled([options.dev], options)
        train = without_texts(records, dev)
        if len(train) < len(records):
            note(f"Left out {len(records) - len(train):,} training records whose text is in {options.dev}.")
    for name, part in [("Training", train), ("Dev", dev)]:
        counts = Counter(term["sentiment"] or "no sentiment" for record in part for term in gold_terms(record).values())
        if counts.keys() <= {"no sentiment"}:
            way_out = "Give more labelled texts, and other ones as --dev."
            raise ValueError(f"The {len(part)} {name.lower()} records have no term with a sentiment. {way_out}")
        counts["masked"] = sum(is_masked(aspect) for record in part for aspect in record["aspects"])
        listed = ", ".join(f"{count:,} {label}" for label, count in counts.most_common() if count)
        note(printable(f"{name}: {len(part):,} records; terms: {listed}."))
    return train, dev


def _build_model(options: argparse.Namespace, train: list[Record], dev: list[Record]) -> AbsaModel:
    architecture, records = ARCHITECTURES[options.architecture], train + dev
    settings = {"id2label": dict(enumerate(term_sentiments(records)))} if options.start is None else {}
    settings |= dict(options.set)
    if options.vectors is not None:
        if not issubclass(architecture, WordVectorModel):
            raise ValueError(f"{options.architecture} runs an encoder and reads no --vectors. Use --encoder.")
        vectors = None if options.vectors == "random" else read_vectors(options.vectors, train)
        return architecture.from_vectors(vectors, records=train, **settings)
    if options.start is None:
        return architecture.from_encoder(options.encoder, records=train, **settings)
    if settings:
        raise ValueError(f"{options.start} comes with its settings. Leave out --set, or start from an --encoder.")
    model = load_model(options.start)
    if not isinstance(model, architecture):
        raise ValueError(f"{options.start} is a {type(model).__name__}, not a {architecture.__name__}. Use --encoder.")
    check_labels(records, model, "Use its names, or start from an --encoder.")
    return model


def _training_options(arguments: list[str]) -> dict[str, Any]:
    """The `TrainingArguments` that the user gave."""
    from transformers import HfArgumentParser, TrainingArguments

    class TrainingParser(Parser, HfArgumentParser):
        pass

    parser = TrainingParser(TrainingArguments, prog="absa-hf train")
    unset = object()
    blank = argparse.Namespace(**dict.fromkeys(vars(parser.parse_args([])), unset))
    return {name: value for name, value in vars(parser.parse_args(arguments, blank)).items() if value is not unset}


def _check_arguments(args: Any, model: AbsaModel) -> None:
    """Refuse now what the Trainer would trip over later."""
    for name in ("gradient_accumulation_steps", "per_device_train_batch_size", "per_device_eval_batch_size"):
        if getattr(args, name) < 1:
            raise ValueError(f"--{name.replace('_', '-')} {getattr(args, name)} makes no batch. Give 1 or more.")
    known = ["loss", "accuracy", "macro_f1", *(SPAN_SCORES if model.finds_terms else ())]
    if args.metric_for_best_model and args.metric_for_best_model.removeprefix("eval_") not in known:
        raise ValueError(f"There is no dev score {args.metric_for_best_model!r}. Use any of {', '.join(known)}.")


def _combined(defaults: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """The user's arguments over the defaults. Choosing the best checkpoint needs saving and evaluation in step."""
    for one, other in [("eval", "save"), ("save", "eval")]:
        for setting in ("strategy", "steps"):
            if given.get(f"{one}_{setting}", "best") != "best":
                defaults[f"{other}_{setting}"] = given[f"{one}_{setting}"]
    if "no" in (given.get("eval_strategy"), given.get("save_strategy")):
        defaults |= {"load_best_model_at_end": False, "metric_for_best_model": None}
    if "logging_steps" in given:
        defaults["logging_strategy"] = "steps"
    return defaults | given
