"""Time every architecture through the pipeline, the command line and training, beside its peers, on an idle machine.

    python examples/benchmarks/benchmark.py DATA --setfit --pyabsa OTHER_ENVIRONMENT/bin/python

It prints Markdown tables. The sentences are those of SemEval-2014's restaurant test set that have terms.
"""

import argparse
import time
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import peers
import torch
from timing import COMMAND, heading, median_seconds, process_cost, row
from transformers import PrinterCallback, TrainingArguments

from absa_hf import AbsaPipeline, AbsaTrainer, score
from absa_hf.checkpoints import bundled_names
from absa_hf.checkpoints.loading import load_model
from absa_hf.core.gold import gold_terms
from absa_hf.data.reading import read_file
from absa_hf.training.hyperparameters import default_arguments

CATEGORIES = ["food", "service", "price", "ambience", "drinks", "location", "menu", "cleanliness", "noise", "delivery"]
TESTS = ("semeval2014/Restaurants_Test_Gold.xml", "semeval2014/Laptops_Test_Gold.xml")
TRAINING = {
    "hier-gcn-restaurants": "hier_gcn/restaurant_2016_train.tsv",
    "man-hotels": "tripadvisor/dev.jsonl.gz",
    "milnet-yelp": "yelp/dev.jsonl.gz",
}
BARE_ENCODER = "the bare encoder, on ready batches"
FASTEST_PEER = "`token-classification`, sorted, batches of 32"
BARE_START = (
    "import sys; from transformers import AutoModel, AutoTokenizer; "
    "AutoModel.from_pretrained(sys.argv[1])(**AutoTokenizer.from_pretrained(sys.argv[1])('Good.', return_tensors='pt'))"
)


def terms_only(record: dict) -> dict:
    """The record without its category labels, as the benchmark asks only about terms."""
    return {
        "text": record["text"],
        "aspects": [aspect | {"category": None} for aspect in record["aspects"] if aspect["term"]],
        "not_mentioned": [],
        "complete": [kind for kind in record["complete"] if kind != "categories"],
    }


class Benchmark:
    """Each public method prints one part."""

    def __init__(self, options: argparse.Namespace, scratch: Path) -> None:
        self.options, self.scratch = options, scratch
        self.records = [terms_only(record) for record in read_file(options.data / TESTS[0]) if gold_terms(record)]
        self.texts = [record["text"] for record in self.records]
        self.english = [name for name in options.models if name.startswith("en-")]

    @cached_property
    def _reviews(self) -> list[str]:
        return [record["text"] for record in read_file(self.options.data / "yelp/dev.jsonl.gz")]

    def _pipeline(self, name: str, runtime: str = "torch") -> AbsaPipeline:
        absa = AbsaPipeline(load_model(name), device=self.options.device, runtime=runtime)
        absa(self.texts[:20])
        return absa

    def _runs(self) -> list[tuple[str, str]]:
        converts = [name for name in self.english if self.options.device == "cpu"]
        return sorted([(name, "torch") for name in self.options.models] + [(name, "int8") for name in converts])

    def peers(self) -> None:
        """Sentences a second from raw text, beside other ways to run the same encoder."""
        texts, few = self.texts, self.texts[::10]
        for name in self.english:
            runtimes = [runtime for model_name, runtime in self._runs() if model_name == name]
            pipelines = {runtime: self._pipeline(name, runtime) for runtime in runtimes}
            model = pipelines["torch"].model
            stock = peers.stock_pipeline(model)
            jobs = {
                BARE_ENCODER: peers.bare_encoder(model, texts),
                FASTEST_PEER: partial(stock, peers.by_length(model, texts), batch_size=peers.BATCH),
            }
            singly = {"`token-classification`, one at a time": partial(stock, few)}
            for runtime, absa in pipelines.items():
                jobs[runtime] = partial(absa, texts)
                jobs[f"{runtime}, ten categories"] = partial(absa, texts, categories=CATEGORIES)
                singly[f"{runtime}, one at a time"] = lambda absa=absa: [absa(text) for text in few]
            seconds = median_seconds(jobs | singly, self.options.repeats)
            rates = {job: len(few if job in singly else texts) / taken for job, taken in seconds.items()}
            slow = self.records[:: 6 if name == "en-base" else 1]
            if self.options.setfit:
                rates["SetFit"] = len(slow) / median_seconds({"": peers.setfit(model, slow)}, 1)[""]
            if self.options.pyabsa:
                rates["PyABSA"] = peers.pyabsa_rate(self.options.pyabsa, model, slow)
            baselines = {BARE_ENCODER: "the bare encoder", FASTEST_PEER: "`token-classification`"}
            if self.options.pyabsa:
                baselines["PyABSA"] = "PyABSA"
            heading(f"`{name}`", "Sentences/s", *(f"Relative to {title}" for title in baselines.values()))
            for job, rate in rates.items():
                row(job, rate, *(rate / rates[baseline] for baseline in baselines))

    def accuracy(self) -> None:
        """What int8 costs in term + sentiment F1."""
        heading("Term + sentiment F1", "Restaurants", "Laptops")
        sets = [[terms_only(record) for record in read_file(self.options.data / path)] for path in TESTS]
        for name, runtime in (run for run in self._runs() if run[0] in self.english):
            absa = self._pipeline(name, runtime)
            scores = [score(absa([record["text"] for record in gold]), gold)["term_sentiment_f1"] for gold in sets]
            row(f"`{name}`, {runtime}", *(f"{100 * value:.2f}" for value in scores))

    def interfaces(self) -> None:
        """Each model on one sentence, on many and on reviews; then `absa-hf predict` on about ten seconds of those."""
        titles = ["One sentence, ms", "Sentences/s", "Reviews/s", "Reviews/s by command", "Start-up, s", "Peak MB"]
        heading("Model", *titles)
        for name, runtime in self._runs():
            absa, few = self._pipeline(name, runtime), self.texts[::20]
            jobs = {
                "singly": lambda absa=absa, few=few: [absa(text) for text in few],
                "many": partial(absa, self.texts[::2]),
            }
            seconds = median_seconds(jobs, 1)
            reviews = [" ".join(text.split()) for text in self._reviews[: int(400 / seconds["many"])]]
            (path := self.scratch / "reviews.txt").write_text("\n".join(reviews), encoding="utf-8")
            options = "--model", name, "--runtime", runtime, "--device", self.options.device, "--overwrite"
            predict = partial(process_cost, COMMAND, "predict", *options, "-o", self.scratch / "out.jsonl")
            peaks = []
            jobs = {"reviews": partial(absa, reviews), "start": partial(predict, "--text", "Good food.")}
            jobs["whole"] = lambda peaks=peaks, predict=predict, path=path: peaks.append(predict(path)[1])
            seconds |= median_seconds(jobs, self.options.repeats if name in self.english else 1)
            start, peak = seconds["start"], max(peaks)
            rates = (
                len(self.texts[::2]) / seconds["many"],
                len(reviews) / seconds["reviews"],
                len(reviews) / (seconds["whole"] - start),
            )
            title = f"`{name}`, int8" if runtime == "int8" else f"`{name}`"
            row(title, 1000 * seconds["singly"] / len(few), *rates, start, peak)
        for encoder in (load_model(name).config.encoder_name for name in self.english):
            row(
                f"transformers and `{encoder}` alone",
                *[""] * 4,
                *min(process_cost(BARE_START, encoder) for _ in range(2)),
            )

    def growth(self) -> None:
        """How much longer ten times the input takes."""
        heading("Model", "Ten times as many texts", "One text ten times as long")
        for name in self.english:
            absa, count = self._pipeline(name), 8 if name == "en-base" else 40
            reviews = self._reviews[:count]
            inputs = {"texts": reviews, "text": " ".join(reviews)}
            inputs |= {"more texts": reviews * 10, "more text": " ".join(reviews * 10)}
            seconds = median_seconds({key: partial(absa, value) for key, value in inputs.items()}, 1)
            row(f"`{name}`", *(seconds[f"more {key}"] / seconds[key] for key in ("texts", "text")))

    def training(self) -> None:
        """One epoch of `AbsaTrainer` over all the weights, in fp32."""
        heading("Training", "Records/s", "Terms/s", "Relative to one padded input per term")
        for name in self.options.models:
            model = load_model(name).to(self.options.device)
            records = read_file(self.options.data / TRAINING[name]) if name in TRAINING else self.records
            records = records[: 128 if name in ("en-base", "milnet-yelp") else 416]
            values = {"num_train_epochs": 1, "per_device_train_batch_size": peers.TRAINING_BATCH, "disable_tqdm": True}
            values |= {"eval_strategy": "no", "save_strategy": "no", "load_best_model_at_end": False}
            values["use_cpu"] = self.options.device == "cpu"
            args = TrainingArguments(str(self.scratch), **default_arguments(model, len(records)) | values)
            trainer = AbsaTrainer(model, args, train_dataset=records, join_sentences=False)
            trainer.remove_callback(PrinterCallback)
            start = time.perf_counter()
            trainer.train()
            seconds = time.perf_counter() - start
            terms = sum(len(gold_terms(record)) for record in records) / seconds
            ratio = terms / peers.padded_training_rate(model, records) if terms and model.config.runs_encoder else ""
            row(f"`{name}`", len(records) / seconds, terms or "", ratio)


def main() -> None:
    parts = [name for name in vars(Benchmark) if not name.startswith("_")]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder of public sets")
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--models", nargs="+", choices=bundled_names(), default=bundled_names())
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--repeats", type=int, default=3, help="for the English models; the median is reported")
    parser.add_argument("--setfit", action="store_true", help="needs setfit, and spaCy's en_core_web_lg")
    parser.add_argument(
        "--pyabsa", type=Path, metavar="PYTHON", help="of an environment with pyabsa and en_core_web_sm"
    )
    options = parser.parse_args()
    print(f"torch {torch.__version__}, {torch.get_num_threads()} threads, {options.device}")
    with TemporaryDirectory() as scratch:
        benchmark = Benchmark(options, Path(scratch))
        for part in options.parts:
            getattr(benchmark, part)()


if __name__ == "__main__":
    main()
