"""The English recipe over a multilingual encoder, with SemEval-2016's restaurants in four more languages.

    python examples/recipes/train_multilingual.py DATA OUT --bf16

It writes a delta checkpoint to `OUT/model`, chooses its thresholds on a tenth of the training sentences, and then
scores the test sets. Categories are asked for under their English names.
"""

from dataclasses import replace

from concepts import CONCEPTS
from english_mix import load_mix, read_named, terms_only
from joint_recipe import choose_threshold, fit, joint_parser
from mixing import Source, draw_batches, likely_terms, renamed
from recipe import save_settings, show
from transformers import set_seed

from absa_hf import AbsaPipeline, JointModel, add_lora, split_by_text
from absa_hf.data.reading import read_file
from absa_hf.data.splits import without_texts
from absa_hf.evaluation.scoring import compare_pipeline
from absa_hf.training.delta import save_delta

LANGUAGES = {
    "Spanish": ("restaurants_spanish_train.xml", "SP"),
    "Dutch": ("restaurants_dutch_train.xml", "DU"),
    "Russian": ("se16_ru_rest_train.xml", "RU"),
    "Turkish": ("reviews_TU_train.xml", "TU"),
}
PASSES, ENGLISH_SHARE = 4, 0.12
SHOWN = ("accuracy", "term_f1", "term_sentiment_f1", "category_sentiment_f1")


def main() -> None:
    parser = joint_parser(__doc__)
    parser.add_argument("--encoder", default="sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2")
    parser.add_argument("--learning-rate", type=float, default=1e-3)
    options = parser.parse_args()

    set_seed(0)
    folder, concepts = options.data / "semeval2016_multilingual", CONCEPTS["restaurants"]
    english, _ = load_mix(options.data)
    sources, dev = {name: replace(source, passes=ENGLISH_SHARE * source.passes) for name, source in english.items()}, {}
    for language, (train, code) in LANGUAGES.items():
        records = without_texts(read_file(folder / train), read_file(folder / f"{code}_REST_SB1_TEST.xml.gold"))
        records, held = split_by_text(records, 0.1)
        sources[language] = Source(records, PASSES, "judged", concepts)
        dev[language] = [renamed(record, concepts) for record in held]

    model = JointModel.from_encoder(options.encoder, finds_categories=True)
    add_lora(model, 32)
    batches = draw_batches(sources, model.tokenizer, options.scale)
    if not fit(model, batches, likely_terms(english), options.learning_rate, options):
        return
    save_delta(model, options.out / "model")

    absa = AbsaPipeline(JointModel.from_pretrained(options.out / "model"))
    choose_threshold(absa, dev, "term_threshold", "term_sentiment_f1")
    choose_threshold(absa, dev, "category_threshold", "category_sentiment_f1")
    save_settings(absa.model, options.out / "model")
    for language, (_, code) in LANGUAGES.items():
        name = f"{code}_REST_SB1_TEST.xml.gold"
        for records in (terms_only(read_file(folder / name)), read_named(folder, name, "restaurants")):
            comparison = compare_pipeline(absa, records)
            scores, intervals = comparison.scores(), comparison.intervals()
            show("test", language, {key: [scores[key], *intervals[key]] for key in SHOWN if key in scores})


if __name__ == "__main__":
    main()
