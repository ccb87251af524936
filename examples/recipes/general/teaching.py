"""Having the two teachers label unlabelled passages, for the students to learn from beside the gold records."""

import random
from collections.abc import Iterator
from itertools import batched

import torch

from absa_hf import AbsaPipeline
from absa_hf.core.batching import token_budget
from absa_hf.core.passages import token_ids
from absa_hf.core.records import verdict
from absa_hf.models.joint.category_texts import category_text

from .category_teacher import CategoryTeacher
from .concepts import USUAL_NAMES
from .drawing import Run
from .source import Source

RUN_PASSAGES = 16
GROUP_PASSAGES = 12 * RUN_PASSAGES
CANDIDATE_NAMES = 250
CHECKED_NAMES = 4
"""The category teacher reads each passage with so many of its run's names: those that are likeliest."""
CATEGORY_TEACHER_WEIGHT = 0.75
TEMPERATURE = 1.3
"""The teachers are overconfident, so their logits are divided by this."""
SENTENCE_THRESHOLD = 0.7
"""Far more of the gold sentences hold an opinion than of the unlabelled ones, so the teacher has to be surer."""
CONVENTION = Source([], 1, "all", "all", implicit_words=True).convention


def passage_groups(domains: dict[str, list[str]]) -> list[list[str]]:
    """Return groups of passages of one domain and of like length, in a fixed random order."""
    rng, groups = random.Random(0), []
    for passages in domains.values():
        for sample in batched(rng.sample(passages, len(passages)), 4 * GROUP_PASSAGES, strict=False):
            groups += map(list, batched(sorted(sample, key=len), GROUP_PASSAGES, strict=False))
    return rng.sample(groups, len(groups))


class Teachers:
    """A large one-pass model, which finds terms and opinions and proposes categories, and the category teacher.

    Args:
        names: The categories of the training data, among which it looks for each passage's likely ones.
    """

    def __init__(self, absa: AbsaPipeline, category_teacher: CategoryTeacher, names: list[str]) -> None:
        self.absa, self.category_teacher = absa, category_teacher
        self.names = sorted({category_text(name) for name in names})
        self.recent_terms: list[str] = []
        absa.model.config.temperatures = {"term_sentiment": TEMPERATURE}
        absa.model.config.implicit_threshold = SENTENCE_THRESHOLD

    def label(self, passages: list[str], rng: random.Random) -> Iterator[Run]:
        """Yield the runs of a group of passages."""
        model = self.absa.model
        lengths = map(len, token_ids(model.tokenizer, passages))
        texts = [
            text for text, length in zip(passages, lengths, strict=True) if 0 < length <= model.config.passage_tokens
        ]
        if not texts:
            return
        candidates = self._candidates(rng)
        logits = self._proposals(texts, candidates)  # (passages, candidates, 4)
        # Each passage brings one likely name to its run. The noise makes that a draw, and not always the likeliest.
        noise = -torch.empty(logits.shape[:2]).exponential_().log()
        brought = (logits[..., 0].clamp(max=2) + noise).argmax(dim=1).tolist()
        runs = list(batched(range(len(texts)), RUN_PASSAGES, strict=False))
        columns_of = {row: sorted({brought[other] for other in run}) for run in runs for row in run}

        checked = [
            (row, column)
            for row, columns in columns_of.items()
            for column in torch.tensor(columns)[
                logits[row, columns, 0].argsort(descending=True)[:CHECKED_NAMES]
            ].tolist()
        ]
        pairs = [(texts[row], candidates[column]) for row, column in checked]
        rows, columns = torch.tensor(checked).T
        second_opinion = self.category_teacher.logits(pairs, token_budget(model.device))
        logits[rows, columns] = logits[rows, columns].lerp(second_opinion, CATEGORY_TEACHER_WEIGHT)
        logits /= TEMPERATURE
        scores = (
            torch.cat([logits[..., :1].sigmoid(), logits[..., 1:].softmax(dim=-1)], dim=-1).double().round(decimals=3)
        )

        names_of = {row: [candidates[column] for column in columns] for row, columns in columns_of.items()}
        answers = self.absa([{"text": text, "categories": names_of[row]} for row, text in enumerate(texts)])
        self.recent_terms = [aspect["term"] for answer in answers for aspect in answer["aspects"] if aspect["term"]]
        for run in runs:
            yield [
                _as_training_record(
                    answers[row], dict(zip(names_of[row], scores[row, columns_of[row]].tolist(), strict=True))
                )
                for row in run
            ]

    def _candidates(self, rng: random.Random) -> list[str]:
        """Return names of the training data, usual names, terms that were just found, and compounds of the last two."""
        terms = sorted(
            {term.lower() for term in self.recent_terms if len(term) < 25 and term.replace(" ", "").isalpha()}
        )
        terms = rng.sample(terms, min(len(terms), 40))
        compounds = [f"{term.split()[-1]} {rng.choice(USUAL_NAMES)}" for term in terms[:15]]
        known = rng.sample(self.names, min(len(self.names), CANDIDATE_NAMES))
        return sorted({category_text(name) for name in (*known, *rng.sample(USUAL_NAMES, 25), *terms, *compounds)})

    def _proposals(self, texts: list[str], names: list[str]) -> torch.Tensor:
        """Return the one-pass teacher's logits for each passage and name, laid out like the category teacher's."""
        model = self.absa.model
        with torch.no_grad(), torch.autocast(model.device.type, torch.bfloat16, enabled=model.device.type != "cpu"):
            inputs = model.encode(texts) | {"category_vectors": model.cached_category_vectors(names)}
            outputs = model(**{name: tensor.to(model.device) for name, tensor in inputs.items()})
        return torch.cat([outputs.category_detection_logits[..., None], outputs.category_logits], dim=-1).float().cpu()


def _as_training_record(answer: dict, category_scores: dict[str, list[float]]) -> dict:
    """Return the one-pass teacher's answer, in which only the categories that both teachers find keep their links."""
    aspects = []
    for aspect in answer["aspects"]:
        is_confirmed = aspect["category"] is not None and category_scores[aspect["category"]][0] > 0.5
        is_bare_category = aspect["category"] is not None and aspect["term"] is None and not aspect["opinions"]
        if is_bare_category and not is_confirmed and aspect["sentiment"] == "neutral":
            continue
        scores = verdict(list(aspect["scores"]), [round(score, 3) for score in aspect["scores"].values()])
        kept = {key: aspect[key] for key in ("term", "start", "end", "opinions", "context")}
        aspects.append(kept | scores | {"category": aspect["category"] if is_confirmed else None})
    linked = {aspect["category"] for aspect in aspects}
    return answer | {
        "aspects": aspects,
        "not_mentioned": [name for name in category_scores if name not in linked],
        "category_scores": category_scores,
        "convention": CONVENTION,
    }
