"""Train `en-base`: LoRA over a base encoder, on terms, opinions and categories at once.

    python examples/recipes/train_english.py DATA OUT --bf16

The same command carries on after an interruption, and torchrun spreads it over processes. It writes a delta checkpoint
to `OUT/model`, for `tune_english.py`, and reads no test labels.
"""

from pathlib import Path

from english_mix import load_mix
from joint_recipe import fit, joint_parser, reopened
from mixing import draw_batches, likely_terms
from safetensors.torch import load_file, save_file
from transformers import set_seed

from absa_hf import JointModel, add_lora
from absa_hf.core.delta import DELTA_NAME
from absa_hf.training.delta import save_delta


def blend(folder: Path, start: Path, kept: float) -> None:
    """Average a delta with the one that it went on from, which keeps more of what that one knew."""
    new, old = load_file(folder / DELTA_NAME), load_file(start / DELTA_NAME)
    save_file({key: one.float().lerp(old[key].float(), kept).half() for key, one in new.items()}, folder / DELTA_NAME)


def main() -> None:
    parser = joint_parser(__doc__)
    parser.add_argument("--encoder", default="FacebookAI/roberta-base")
    parser.add_argument("--rank", type=int, default=24)
    parser.add_argument("--learning-rate", type=float, default=5e-4)
    parser.add_argument("--from", dest="start", type=Path, help="a delta checkpoint to go on from")
    parser.add_argument("--keep", type=float, default=0.3, help="its share of the weights in the end")
    options = parser.parse_args()

    set_seed(0)
    sources, _ = load_mix(options.data)
    if options.start:
        model = reopened(options.start)
    else:
        add_lora(model := JointModel.from_encoder(options.encoder, finds_categories=True), options.rank)
    batches = draw_batches(sources, model.tokenizer, options.scale)
    print(len(batches), "batches")
    if fit(model, batches, likely_terms(sources), options.learning_rate, options):
        save_delta(model, options.out / "model")
        if options.start:
            blend(options.out / "model", options.start, options.keep)


if __name__ == "__main__":
    main()
