"""Compare ways to label MILNET's segments, on reviews that are not its test set. The defaults were chosen so.

    python examples/recipes/choose_milnet_gate.py DATA MODEL...

The labels are those of SemEval-2016's restaurant training reviews: a sentence has the polarity that all its opinions
share, and is neutral if it has none. Sentences with both polarities are left out.
"""

import argparse
from collections import Counter
from itertools import groupby
from pathlib import Path

from absa_hf import AbsaPipeline
from absa_hf.checkpoints.loading import load_model
from absa_hf.data.reading import read_file
from absa_hf.evaluation.measures import task_scores
from absa_hf.models.milnet.polarity import gated_scores, polarity_label


def sentence_label(record: dict) -> str | None:
    polarities = {aspect["sentiment"] for aspect in record["aspects"]} - {"neutral"}
    return None if len(polarities) > 1 or not record["complete"] else next(iter(polarities), "neutral")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder of public sets")
    parser.add_argument("models", nargs="+")
    options = parser.parse_args()
    sentences = read_file(options.data / "semeval2016/ABSA16_Restaurants_Train_SB1_v2.xml")
    reviews = [list(review) for _, review in groupby(sentences, key=lambda record: record["review_id"])]
    texts = [[sentence["text"] for sentence in review] for review in reviews]

    for name in options.models:
        answers = AbsaPipeline(load_model(name))(
            [{"text": " ".join(segments), "segments": segments} for segments in texts]
        )
        for gate in ("none", "attention", "relative"):
            for size, sizes in [("up to 5 sentences", range(6)), ("longer", range(6, 1000))]:
                pairs = [
                    (label, score)
                    for review, answer in zip(reviews, answers, strict=True)
                    for label, score in zip(
                        map(sentence_label, review), gated_scores(answer["segments"], gate), strict=True
                    )
                    if label and len(review) in sizes
                ]
                f1s = []
                for t in (0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4):
                    counts = Counter(("", label, polarity_label(score, (-t, t))) for label, score in pairs)
                    f1s.append(f"±{t}: {task_scores('segment', counts)['macro_f1']:.1%}")
                print(f"{name}, gate {gate}, {size}:", *f1s, sep="  ")


if __name__ == "__main__":
    main()
