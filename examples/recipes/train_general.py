"""Make the general models, which read feedback of any domain, from their bare encoders.

    python examples/recipes/train_general.py WORK prepare --data DATA
    python examples/recipes/train_general.py WORK teacher --bf16
    python examples/recipes/train_general.py WORK category-teacher --bf16
    python examples/recipes/train_general.py WORK label
    python examples/recipes/train_general.py WORK en-base --bf16
    python examples/recipes/train_general.py WORK en-base --tune

Each step reads what the earlier ones wrote into the folder WORK, and goes on where it was interrupted. A model ends up
in WORK/NAME/model. The teachers need a GPU in practice. Without them, a model learns from the gold records alone.
"""

import argparse
import json
import math
import random
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import torch
from general.batches import Batcher, likely_terms
from general.caching import cache_encoder
from general.category_teacher import CategoryTeacher, pair_loss
from general.drawing import Run, labelled_runs
from general.files import load_json, save_json
from general.fitting import Budget, fit, joint_loss
from general.mix import load_sources, prepare
from general.multilingual_sets import LANGUAGES
from general.source import Source
from general.teaching import Teachers, passage_groups
from general.tuning import tune
from recipe import save_settings
from transformers import set_seed

from absa_hf import AbsaPipeline, JointModel, add_lora
from absa_hf.training.delta import resume_delta, save_delta


class Plan(NamedTuple):
    """How one model is trained. Without a LoRA `rank`, the whole encoder is."""

    encoder: str
    rank: int | None
    learning_rate: float
    steps: int


PLANS = {
    "teacher": Plan("FacebookAI/roberta-large-mnli", None, 3e-5, 3000),
    "category-teacher": Plan("FacebookAI/roberta-large-mnli", None, 1.5e-5, 3000),
    "en-base": Plan("FacebookAI/roberta-base", 32, 5e-4, 8000),
    "en-small": Plan("sentence-transformers/all-MiniLM-L6-v2", 64, 8e-4, 12000),
    "multi-small": Plan("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", 64, 7e-4, 8000),
    "multi-base": Plan("FacebookAI/xlm-roberta-base", 24, 5e-4, 8000),
}
# How often a run is drawn from each kind of data. A taught run has 16 records, and the others up to 10.
ENGLISH_SHARES = {"english": 0.55, "taught": 0.45}
MULTILINGUAL_SHARES = {"multilingual": 0.55, "english": 0.23, "taught": 0.22}
GROUPS_IN_A_FILE = 10


def train_joint(
    name: str, encoder: str, budget: Budget, work: Path, start: Path | None, boosts: dict[str, float]
) -> int:
    """Train the one-pass teacher, or a model that is to be bundled."""
    plan, is_multilingual = PLANS[name], name.startswith("multi")
    shares = dict(MULTILINGUAL_SHARES if is_multilingual else ENGLISH_SHARES)
    taught_files = sorted(work.glob("taught/*.json.gz")) if plan.rank else []
    if not taught_files:
        del shares["taught"]
    sources = boosted_sources(work, [group for group in shares if group != "taught"], boosts)

    skills = {"finds_categories": True, "finds_implicit_opinions": True, "category_context": "sentence"}
    thresholds = {f"{kind}_threshold": 0.5 for kind in ("term", "opinion", "category")}
    model = JointModel.from_encoder(encoder, languages=LANGUAGES if is_multilingual else ["en"], **skills, **thresholds)
    if start:
        weights = JointModel.from_pretrained(start).state_dict()
        model.load_state_dict({key: weights[key] for key in weights if not key.startswith("encoder.")}, strict=False)
        resume_delta(model, start)
    elif plan.rank:
        add_lora(model, plan.rank)
    batcher = Batcher(model.processor, budget.batch_tokens, likely_terms(sources["english"]))

    def runs(rng: random.Random) -> Iterator[Run]:
        streams = {group: labelled_runs(group_sources, rng) for group, group_sources in sources.items()}
        streams["taught"] = taught_runs(taught_files, rng)
        while True:
            yield next(streams[rng.choices(list(shares), list(shares.values()))[0]])

    steps = fit(model, lambda rng: batcher.batches(runs(rng), rng), joint_loss, plan.learning_rate, budget, work / name)
    if plan.rank:
        save_delta(model, work / name / "model")
    else:
        model.save_pretrained(work / name / "model")
    return steps


def boosted_sources(work: Path, groups: list[str], boosts: dict[str, float]) -> dict[str, list[Source]]:
    """Return each group's sources. Those whose name begins with a key of `boosts` are drawn so many times as often."""
    sources = {group: load_sources(work, group) for group in groups}
    for prefix, factor in boosts.items():
        matching = [source for named in sources.values() for name, source in named.items() if name.startswith(prefix)]
        if not matching:
            raise ValueError(f"No source's name begins with {prefix!r}. The names are in general/english_sets.py.")
        for source in matching:
            source.passes *= factor
    return {group: list(named.values()) for group, named in sources.items()}


def parse_boost(assignment: str) -> tuple[str, float]:
    """Split `name=factor`."""
    name, factor = assignment.split("=")
    return name, float(factor)


def taught_runs(files: list[Path], rng: random.Random) -> Iterator[Run]:
    """Yield the runs that the teachers labelled, without end, shuffled a few files at a time."""
    while True:
        order = rng.sample(files, len(files))
        for start in range(0, len(order), 3):
            runs = [run for path in order[start : start + 3] for run in load_json(path)]
            yield from rng.sample(runs, len(runs))


def train_category_teacher(encoder: str, budget: Budget, work: Path) -> int:
    """Train the cross-encoder on the English sources that have categories."""
    teacher, folder = CategoryTeacher(encoder), work / "category-teacher"
    sources = [source for source in load_sources(work, "english").values() if source.concepts]

    def batches(rng: random.Random) -> Iterator[dict]:
        return teacher.batches(labelled_runs(sources, rng), budget.batch_tokens, rng)

    steps = fit(teacher.model, batches, pair_loss, PLANS["category-teacher"].learning_rate, budget, folder)
    teacher.model.save_pretrained(folder / "model")
    teacher.tokenizer.save_pretrained(folder / "model")
    return steps


def label(work: Path, shard: int, shards: int, minutes: float) -> None:
    """Have the teachers label one share of the unlabelled passages, for at most so many minutes."""
    absa = AbsaPipeline(JointModel.from_pretrained(work / "teacher/model"), check_language=False)
    category_teacher = CategoryTeacher(str(work / "category-teacher/model"))
    category_teacher.model.to(absa.device, torch.float32 if absa.device.type == "cpu" else torch.bfloat16)
    concepts = [names for source in load_sources(work, "english").values() for names in source.concepts.values()]
    teachers = Teachers(absa, category_teacher, [name for names in concepts for name in names.split("|")])

    groups, deadline = passage_groups(load_json(work / "unlabelled.json.gz")), time.monotonic() + 60 * minutes
    (work / "taught").mkdir(exist_ok=True)
    for start in range(shard * GROUPS_IN_A_FILE, len(groups), shards * GROUPS_IN_A_FILE):
        path, rng = work / f"taught/{start:05}.json.gz", random.Random(start)
        if not path.exists() and time.monotonic() < deadline:
            save_json(
                [run for group in groups[start : start + GROUPS_IN_A_FILE] for run in teachers.label(group, rng)], path
            )


def tune_model(name: str, work: Path) -> None:
    """Calibrate a trained model and choose its thresholds. Only its `config.json` changes."""
    dev = load_json(work / "english-dev.json.gz")
    if name.startswith("multi"):  # It is used for the other languages, so only the written English sets join theirs.
        written = {kind: {"written": sets["written"]} for kind, sets in dev.items() if "written" in sets}
        dev = {
            kind: sets | written.get(kind, {}) for kind, sets in load_json(work / "multilingual-dev.json.gz").items()
        }
    model = JointModel.from_pretrained(work / name / "model")
    cache_encoder(model)
    tune(AbsaPipeline(model, check_language=False), dev)
    save_settings(model, work / name / "model")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", type=Path)
    parser.add_argument("step", choices=["prepare", "label", *PLANS])
    parser.add_argument("--data", type=Path, help="the folder of public sets, for `prepare`")
    parser.add_argument("--tune", action="store_true", help="train nothing, and tune the trained model on dev data")
    parser.add_argument("--encoder", help="in place of the model's usual one")
    parser.add_argument("--from", dest="start", type=Path, help="a delta over that encoder, to go on from")
    parser.add_argument(
        "--boost", nargs="+", type=parse_boost, default=[], metavar="SOURCE=FACTOR", help="draw these more often"
    )
    parser.add_argument("--steps", type=int, help="in place of the model's usual number")
    parser.add_argument("--minutes", type=float, default=math.inf, help="end by then, also with fewer steps")
    parser.add_argument("--batch-tokens", type=int, default=8000, help="on a CPU, give about 1500")
    parser.add_argument("--workers", type=int, default=0, help="the processes that make batches; a GPU needs about 4")
    parser.add_argument("--shard", type=int, nargs=2, default=(0, 1), metavar=("INDEX", "COUNT"), help="for `label`")
    parser.add_argument("--bf16", action="store_true", help="faster on a GPU, or on a CPU that has bf16 instructions")
    options = parser.parse_args()

    set_seed(0)
    if options.step == "prepare":
        prepare(options.data or parser.error("`prepare` needs --data, the folder of public sets."), options.work)
    elif options.step == "label":
        label(options.work, *options.shard, options.minutes)
    elif options.tune:
        tune_model(options.step, options.work)
    else:
        plan = PLANS[options.step]
        encoder = options.encoder or plan.encoder
        budget = Budget(
            options.steps or plan.steps, options.minutes, options.batch_tokens, options.workers, options.bf16
        )
        if options.step == "category-teacher":
            steps = train_category_teacher(encoder, budget, options.work)
        else:
            steps = train_joint(options.step, encoder, budget, options.work, options.start, dict(options.boost))
        print(json.dumps({"model": options.step, "steps": steps}))


if __name__ == "__main__":
    main()
