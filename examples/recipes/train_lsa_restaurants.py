"""Train `lsa-restaurants`: LSA_T on MiniLM, going on from the encoder of `en-small`.

    python examples/recipes/train_lsa_restaurants.py DATA OUT --from START --bf16

SemEval-2014 alone has too few sentences of mixed sentiment to teach so small an encoder to tell terms apart, so MAMS
joins it, and so do sentences of Yelp reviews that `en-small` has labelled. The dev sentences are those that `en-small`
was not trained on. It writes the delta checkpoint to `OUT/lsa-restaurants` and reads no test labels.
"""

import argparse
import json
import random
from pathlib import Path

from english_mix import load_mix
from recipe import last_checkpoint
from transformers import AutoModel, TrainingArguments, pipeline, set_seed

from absa_hf import AbsaTrainer, LsaModel, bundled, evaluate_model
from absa_hf.core.gold import gold_terms
from absa_hf.core.sentences import sentence_spans
from absa_hf.data.reading import read_file
from absa_hf.data.splits import without_texts
from absa_hf.training.arguments import DEFAULT_ENCODER
from absa_hf.training.delta import resume_delta, save_delta
from absa_hf.training.hyperparameters import default_arguments

TEST = "semeval2014/Restaurants_Test_Gold.xml"
MAMS_SENTENCES, YELP_REVIEWS = 900, 3000


def model_labelled(data: Path, teacher: Path) -> list[dict]:
    """Sentences of Yelp reviews in which `en-small` finds several terms, with its labels."""
    reviews = random.sample(read_file(data / "yelp/train.jsonl.gz"), YELP_REVIEWS)
    texts = [review["text"][slice(*span)] for review in reviews for span in sentence_spans(review["text"], "en")]
    answers = pipeline("absa", model=str(teacher))([text for text in texts if 30 < len(text) < 160])
    return [answer for answer in answers if len(answer["aspects"]) > 1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder of public sets")
    parser.add_argument("out", type=Path)
    parser.add_argument("--from", dest="start", type=Path, default=bundled("en-small"))
    parser.add_argument("--rounds", type=int, default=2, help="passes over SemEval-2014, each with a part of MAMS")
    parser.add_argument("--bf16", action="store_true")
    options = parser.parse_args()

    set_seed(0)
    sources, dev = load_mix(options.data)
    records = [record for record in sources["restaurants"].records if gold_terms(record)] * options.rounds
    records += random.choices(sources["mams"].records, k=MAMS_SENTENCES * options.rounds)
    records += without_texts(
        model_labelled(options.data, options.start), dev["restaurants"] + read_file(options.data / TEST)
    )
    model = LsaModel.from_encoder(DEFAULT_ENCODER, weighting="cdm", alpha=0, dropout=0.1)
    resume_delta(model, options.start)

    arguments = default_arguments(model, len(records)) | {"num_train_epochs": 1, "eval_steps": 0.2, "save_steps": 0.2}
    arguments |= {"learning_rate": 3e-4, "per_device_train_batch_size": 16, "bf16": options.bf16, "disable_tqdm": True}
    args = TrainingArguments(str(options.out), metric_for_best_model="accuracy", **arguments)
    rates = {name: 3e-4 for name, _ in model.named_children() if name != "encoder"}
    rates |= model.training_policy.learning_rates
    trainer = AbsaTrainer(model, args, train_dataset=records, eval_dataset=dev["restaurants"], learning_rates=rates)
    trainer.train(resume_from_checkpoint=last_checkpoint(options.out))
    save_delta(model, options.out / "lsa-restaurants")
    for name, folder in [("lsa-restaurants", options.out / "lsa-restaurants"), ("en-small", options.start)]:
        print("dev", name, json.dumps(evaluate_model(AutoModel.from_pretrained(folder), dev["restaurants"])))


if __name__ == "__main__":
    main()
