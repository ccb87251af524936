"""Time PyABSA 2.4 on raw text. `benchmark.py` runs this in PyABSA's own environment.

    python examples/benchmarks/time_pyabsa.py ENCODER SENTENCES.json

The file holds `[text, [[start, end], ...]]` for each sentence, and the encoder must be in the cache already. The heads
are untrained, so the tagger's output is replaced by those terms: PyABSA does the work of a perfect extractor. The last
line printed is sentences a second.
"""

import argparse
import json
import os
import sys
import time
from pathlib import Path

TAGS, SENTIMENTS = ["B-ASP", "I-ASP", "O"], ["Negative", "Neutral", "Positive"]
BATCH = 32  # PyABSA's default


def stay_offline(event: str, _: tuple) -> None:
    """PyABSA looks for updates and notices as it is imported."""
    if event in ("socket.connect", "socket.getaddrinfo"):
        raise OSError("This benchmark needs no network.")


def main(encoder: str, path: str) -> None:
    os.environ["HF_HUB_OFFLINE"] = "1"
    sys.addaudithook(stay_offline)
    import torch
    from pyabsa import AspectTermExtraction as Task
    from pyabsa.tasks.AspectTermExtraction.dataset_utils.__lcf__.atepc_utils import simple_split_text as words
    from transformers import AutoModel, AutoTokenizer

    sentences = json.loads(Path(path).read_text(encoding="utf-8"))
    tokenizer, body = AutoTokenizer.from_pretrained(encoder), AutoModel.from_pretrained(encoder)
    tags = sorted([*TAGS, tokenizer.bos_token or "[CLS]", tokenizer.eos_token or "[SEP]"])
    config, kind = Task.ATEPCConfigManager.get_atepc_config_english(), Task.ATEPCModelList.FAST_LCF_ATEPC
    settings = {"model": kind, "model_name": "fast_lcf_atepc", "pretrained_bert": encoder, "device": "cpu"}
    settings |= dict.fromkeys(["hidden_dim", "embed_dim"], body.config.hidden_size)
    settings |= {"label_list": tags, "num_labels": len(tags) + 1, "sep_indices": tokenizer.sep_token_id}
    settings |= {"output_dim": len(SENTIMENTS), "index_to_label": dict(enumerate(SENTIMENTS)), "max_seq_len": 80}
    settings |= {"label_to_index": {name: index for index, name in enumerate(SENTIMENTS)}, "dataset_name": "timing"}
    for name, value in (settings | {"spacy_model": "en_core_web_sm"}).items():
        setattr(config, name, value)
    extractor = Task.AspectExtractor((kind(body, config), config, tokenizer))

    def rate(sample: list) -> float:
        gold = torch.full((len(sample), config.max_seq_len), tags.index("O") + 1)
        for row, (text, spans) in enumerate(sample):
            for start, end in spans:
                first, stop = (len(words(text[:place])) + 1 for place in (start, end))
                gold[row, first:stop] = tags.index("I-ASP") + 1
                gold[row, first : first + 1] = tags.index("B-ASP") + 1
        waiting = list(torch.eye(config.num_labels)[gold].split(BATCH))
        with extractor.model.classifier.register_forward_hook(lambda *_: waiting.pop(0) if waiting else None):
            start = time.perf_counter()
            answers = extractor.predict([text for text, _ in sample], save_result=False, print_result=False)
            seconds = time.perf_counter() - start
        judged = sum(len(answer["aspect"]) for answer in answers)
        print("\nJudged", judged, "of", sum(len(spans) for _, spans in sample), "terms")
        return len(sample) / seconds

    rate(sentences[:2])
    print(rate(sentences))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("encoder")
    parser.add_argument("sentences")
    options = parser.parse_args()
    main(options.encoder, options.sentences)
