"""Train `en-small`: a small model learns from the labelled sets, and from what `en-base` says of many more texts.

    python examples/recipes/distil.py DATA OUT --from START --bf16

`START` is a delta checkpoint over the small encoder, such as `train_english.py` writes. The teacher's answers are kept
in `OUT`, and the result is `OUT/model`, for `tune_english.py`.
"""

import json
import random
import re
from pathlib import Path

from accelerate import PartialState
from concepts import CONCEPTS
from english_mix import held_out, load_mix
from joint_recipe import fit, joint_parser, reopened
from mixing import Source, draw_batches, likely_terms, one_pass
from transformers import set_seed

from absa_hf import AbsaPipeline, JointModel, bundled
from absa_hf.core.sentences import sentence_spans
from absa_hf.data.reading import read_file
from absa_hf.data.splits import text_key
from absa_hf.training.delta import save_delta

# Unlabelled reviews: how many, and the source whose categories the teacher is asked about.
REVIEWS = {
    "yelp": (2500, "written restaurants"),
    "tripadvisor": (700, "written hotels"),
    "imdb": (350, "written films"),
}
# The teacher also labels the sources' own texts, freshly changed: this many times, or else once.
PASSES = {"laptops": 4, "restaurants": 3, "acos": 2, "cebab/train.jsonl.gz": 0.4, "oats/hotels/quads/train.txt": 0.3}


def excerpts(data: Path, folder: str, count: int, held: set[str], rng: random.Random) -> list[str]:
    """Reviews cut into runs of one to three sentences. None has a sentence of a dev or test set."""
    texts = []
    for review in rng.sample(read_file(data / folder / "train.jsonl.gz"), count):
        text = review["text"].replace("<br />", " ")
        sentences = [text[start:end] for start, end in sentence_spans(text, "en")]
        while sentences and held.isdisjoint(map(text_key, sentences)):
            size = rng.choice([1, 1, 2, 3])
            texts, sentences = [*texts, " ".join(sentences[:size])], sentences[size:]
    return texts


def lessons(data: Path, sources: dict[str, Source], dev: dict[str, list[dict]]) -> list[tuple[list[str], list[str]]]:
    """Groups of texts for the teacher, each with the names of the categories to ask about."""
    rng, held, groups = random.Random(1), {text_key(record["text"]) for record in held_out(data, dev)}, []
    for folder, (count, like) in REVIEWS.items():
        texts = excerpts(data, folder, count, held, rng)
        groups += [(texts[::2], list(sources[like].concepts.values())), (texts[1::2], [])]
    for name, source in sources.items():
        passes = PASSES.get(name, 1)
        plain = Source(source.records, passes, tokenised=source.tokenised)
        texts = [one["text"] for _ in range(max(int(passes), 1)) for one in one_pass(plain, min(passes, 1), rng)]
        groups.append(
            (rng.sample(texts, len(texts)), list(CONCEPTS["phones"].values()) if name.startswith("dmaste") else [])
        )
    return groups


def taught(teacher: AbsaPipeline, texts: list[str], concepts: list[str]) -> dict:
    """The fields of a `Source` of the teacher's answers."""
    names = {names.partition("|")[0]: names for names in concepts}
    answers = teacher(texts, categories=list(names) or None)
    records = [answer | {"complete": answer["complete"] + ["categories"] * bool(names)} for answer in answers]
    return {"records": records, "concepts": {f"^{re.escape(name)}$": own for name, own in names.items()}}


def main() -> None:
    parser = joint_parser(__doc__)
    parser.add_argument("--from", dest="start", type=Path, required=True)
    parser.add_argument("--teacher", type=Path, help="en-base by default")
    parser.add_argument("--learning-rate", type=float, default=7e-4)
    options = parser.parse_args()

    set_seed(0)
    sources, dev = load_mix(options.data)
    unsure, processes = likely_terms(sources), PartialState(cpu=True)
    parts = processes.num_processes
    paths = [options.out / f"answers-{part + 1}-of-{parts}.json" for part in range(parts)]
    if not (own := paths[processes.process_index]).exists():
        teacher = AbsaPipeline(JointModel.from_pretrained(options.teacher or bundled("en-base")), runtime="int8")
        answers = [
            taught(teacher, texts[processes.process_index : round(options.scale * len(texts)) : parts], concepts)
            for texts, concepts in lessons(options.data, sources, dev)
        ]
        options.out.mkdir(parents=True, exist_ok=True)
        own.write_text(json.dumps(answers), encoding="utf-8")
    processes.wait_for_everyone()

    model = reopened(options.start)
    answers = [fields for path in paths for fields in json.loads(path.read_text(encoding="utf-8"))]
    teaching = {str(index): Source(**fields, passes=1, changed=False) for index, fields in enumerate(answers)}
    batches = draw_batches(sources, model.tokenizer, options.scale)
    batches += draw_batches(teaching, model.tokenizer)
    if fit(model, batches, unsure, options.learning_rate, options):
        save_delta(model, options.out / "model")


if __name__ == "__main__":
    main()
