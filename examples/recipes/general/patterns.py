"""Ways of writing that the public sets lack, filled in with terms of the training data. Labels follow from the pattern.

In a pattern, `[t0 words]` is the term of the first aspect and `[o0 words]` its opinion. `[o* words]` is that of all.
"""

import random
import re

from absa_hf.core.gold import gold_record

from . import phrases
from .concepts import OVERALL, USUAL_NAMES
from .phrases import NEGATIVE, NEUTRAL, POSITIVE
from .source import Source

MARK = re.compile(r"\[([to])(\d|\*) ([^]]+)]")
BROAD_NAME = re.compile("overall|general|recommend|experience|enjoy|satisf|quality|fun|entertain|effective|result")
"""A category with such a name may well cover praise of the whole thing."""

type Pattern = tuple[str, list[str]]
"""A marked text, and the sentiment of each of its aspects."""


def from_marks(marked: str, sentiments: list[str], categories: list[str | None], rng: random.Random) -> dict:
    """Return the record of a marked text."""
    aspects = [
        {"sentiment": sentiment, "category": category, "opinions": []}
        for sentiment, category in zip(sentiments, categories, strict=False)
    ]
    text, position = "", 0
    for mark in MARK.finditer(marked):
        kind, owner, words = mark.groups()
        text += marked[position : mark.start()]
        offsets = {"start": len(text), "end": len(text) + len(words)}
        for aspect in aspects if owner == "*" else [aspects[int(owner)]]:
            if kind == "t":
                aspect.update(offsets)
            else:
                aspect["opinions"].append(offsets)
        text, position = text + words, mark.end()
    text += marked[position:]
    if text[0].isascii() and rng.random() < 0.75:
        text = text[0].upper() + text[1:]
    complete = ["terms", "categories", "opinions"] if "[o" in marked else ["terms", "categories"]
    return gold_record({"text": text, "aspects": aspects, "complete": complete})


def with_emoji(terms: list[str], rng: random.Random) -> Pattern:
    """Each term is followed by an emoji."""
    sentiments = rng.choices([POSITIVE, NEGATIVE], k=rng.randint(1, 4))
    link, parts = rng.choice([" ", " ", ": ", " - ", " = "]), []
    for index, sentiment in enumerate(sentiments):
        emoji = rng.choice(phrases.EMOJI[sentiment])
        repeats = 1 if emoji.isascii() else rng.choice([1, 1, 1, 2, 3])
        parts.append(f"[t{index} {terms[index]}]{link}[o{index} {emoji * repeats}]")
    return rng.choice([", ", " | ", "\n", ". ", " ", " "]).join(parts), sentiments


def with_scores(terms: list[str], rng: random.Random) -> Pattern:
    """Each term is followed by a score."""
    top = rng.choice([5, 5, 5, 10, 10])
    form = rng.choice(
        ["{0}/{1}", "{0}/{1}", "{0}/{1}", "{0} out of {1}", "{0} / {1}", "{2}" if top == 5 else "{0}/{1}"]
    )
    link, parts, sentiments = rng.choice([" ", ": ", ": ", " - "]), [], []
    for index in range(rng.randint(1, 4)):
        value = rng.randint(0 if top == 10 else 1, top)
        sentiments.append(POSITIVE if value >= 0.7 * top else NEGATIVE if value <= 0.4 * top else NEUTRAL)
        term = terms[index].capitalize() if link == ": " else terms[index]
        parts.append(f"[t{index} {term}]{link}[o{index} {form.format(value, top, '★' * value + '☆' * (top - value))}]")
    return rng.choice([", ", " | ", "\n", ". ", "; ", " "]).join(parts), sentiments


def indirect(terms: list[str], rng: random.Random) -> Pattern:
    """A complaint in words of praise, or praise in words of complaint."""
    sentiment = NEGATIVE if rng.random() < 0.7 else POSITIVE
    words = {"good": rng.choice(phrases.GOOD), "bad": rng.choice(phrases.BAD), "flaw": rng.choice(phrases.FLAWS)}
    return rng.choice(phrases.INDIRECT[sentiment]).format(term=f"[t0 {terms[0]}]", **words), [sentiment]


def in_next_sentence(terms: list[str], rng: random.Random) -> Pattern:
    """The opinion of a term stands in the next sentence."""
    sentiment = rng.choice([POSITIVE, NEGATIVE])
    word = rng.choice(phrases.GOOD if sentiment == POSITIVE else phrases.BAD)
    fills = {"term": f"[t0 {terms[0]}]", "word": f"[o0 {word}]", "Word": f"[o0 {word.capitalize()}]"}
    return rng.choice(phrases.NEXT_SENTENCE).format(**fills), [sentiment]


def pros_and_cons(terms: list[str], rng: random.Random) -> Pattern:
    """Two lists of terms under headings."""
    pros, total = rng.randint(1, 3), rng.randint(4, 6)
    lists = [_listed(terms, range(pros), ", "), _listed(terms, range(pros, total), rng.choice([", ", " and "]))]
    parts = [f"{heading} {items}" for heading, items in zip(rng.choice(phrases.HEADINGS), lists, strict=True)]
    sentiments = [POSITIVE if index < pros else NEGATIVE for index in range(total)]
    return rng.choice(["\n", ". ", " "]).join(parts if rng.random() < 0.75 else parts[::-1]), sentiments


def one_verdict(terms: list[str], rng: random.Random) -> Pattern:
    """A list of terms under one verdict."""
    sentiment, count = rng.choice([POSITIVE, NEGATIVE]), rng.randint(3, 6)
    last_link = rng.choice([" and ", " and ", ", and ", ", ", " & "])
    form = rng.choice(phrases.LISTS[sentiment])
    items = _listed(terms, range(1 if "{first}" in form else 0, count), last_link)
    return form.format(first=f"[t0 {terms[0]}]", items=items), [sentiment] * count


def _listed(terms: list[str], indices: range, last_link: str) -> str:
    *others, last = (f"[t{index} {terms[index]}]" for index in indices)
    return f"{', '.join(others)}{last_link}{last}" if others else last


WORDLESS_PATTERNS = [with_emoji, with_scores]
ENGLISH_PATTERNS = [*WORDLESS_PATTERNS, indirect, indirect, in_next_sentence, pros_and_cons, one_verdict, one_verdict]


def filled_in(source: Source, count: int, rng: random.Random) -> Source:
    """Return patterns that are filled in with the judged terms of a source, and keep their categories."""
    category_of = {
        aspect["term"].lower(): aspect.get("category")
        for record in source.records
        for aspect in record["aspects"]
        if aspect.get("category")
        and aspect["sentiment"] != NEUTRAL
        and re.fullmatch(r"\w[\w -]{0,20}\w", aspect["term"] or "")
    }
    kinds, records = ENGLISH_PATTERNS if source.language == "en" else WORDLESS_PATTERNS, []
    for _ in range(count if len(category_of) >= 10 else 0):
        terms = rng.sample(sorted(category_of), 6)
        records.append(from_marks(*rng.choice(kinds)(terms, rng), [category_of[term] for term in terms], rng))
    settings = {"concepts": source.concepts, "thing": source.thing, "language": source.language}
    return Source(records, 0.8, implicit_words=True, augmented=False, **settings)


def about_the_whole(source: Source, count: int, rng: random.Random) -> Source:
    """Return verdicts on the thing as a whole, which are about none of its parts or qualities."""
    concepts = {key: names for key, names in source.concepts.items() if not BROAD_NAME.search(names)}
    concepts |= {f"^{name}$": name for name in rng.sample(USUAL_NAMES, 4) if not BROAD_NAME.search(name)}
    concepts = {key: names for key, names in concepts.items() if source.thing not in names.split("|")}
    records = []
    for sentiment in rng.choices([POSITIVE, NEGATIVE], k=count):
        word = rng.choice(phrases.GOOD if sentiment == POSITIVE else phrases.BAD)
        marked = rng.choice(phrases.WHOLE).format(thing=f"[t0 {source.thing}]", word=f"[o0 {word}]")
        records.append(from_marks(marked, [sentiment], ["whole"], rng))
    return Source(records, 0.5, "not", concepts=concepts | {"^whole$": OVERALL}, thing=source.thing, augmented=False)


def relative_adjectives(rng: random.Random) -> Source:
    """Return adjectives whose sentiment depends on the noun, such as those of "low pay" and "low fees"."""
    records = []
    for (more, less), (wanted, unwanted) in phrases.SCALES.items():
        for things, sentiments in [(wanted, (POSITIVE, NEGATIVE)), (unwanted, (NEGATIVE, POSITIVE))]:
            for thing in things.split(", "):
                for adjective, sentiment in zip((more, less), sentiments, strict=True):
                    for form in rng.sample(phrases.SCALE_FORMS, 3):
                        word = f"{rng.choice(phrases.DEGREES)}[o0 {adjective}]"
                        records.append(
                            from_marks(form.format(term=f"[t0 {thing}]", word=word), [sentiment], [None], rng)
                        )
    return Source(records, 1, implicit_words=True, augmented=False)


def emoji_verdicts(sources: list[Source], rng: random.Random) -> Source:
    """Return more terms with emoji. An encoder reads those as bytes, and needs many examples to tell them apart."""
    found = {aspect["term"] or "" for source in sources for record in source.records for aspect in record["aspects"]}
    terms = sorted(term for term in found if re.fullmatch(r"[A-Za-z]{3,12}", term))
    records = [from_marks(*with_emoji(rng.sample(terms, 4), rng), [None] * 4, rng) for _ in range(1500)]
    return Source(records, 1, implicit_words=True, augmented=False)


def without_a_term(rng: random.Random) -> Source:
    """Return answers that hold no opinion, and emoji and scores that stand alone."""
    records = []
    for form in phrases.NO_OPINION * 8:
        text = form.format(number=rng.randint(0, rng.choice([10, 30, 999, 999_999])))
        text = rng.choice([text, text, text.lower(), text.upper(), text.rstrip(".")]) or text
        records.append(gold_record({"text": text, "complete": ["terms", "opinions"]}))
    for sentiment in (POSITIVE, NEGATIVE):
        verdicts = [*phrases.EMOJI[sentiment], *phrases.LONE_SCORES[sentiment]]
        records += [from_marks(f"[o0 {verdict}]", [sentiment], [None], rng) for verdict in verdicts * 3]
    return Source(records, 1, "all", "all", implicit_words=True, augmented=False)


def pattern_sources(sources: dict[str, Source]) -> dict[str, Source]:
    """Return all the patterns, for the written domains and for the languages of M-ABSA."""
    rng = random.Random(0)
    patterns = {"pattern adjectives": relative_adjectives(rng), "pattern no term": without_a_term(rng)}
    for name, source in sources.items():
        if name.startswith(("written", "m-absa hotel")):
            patterns[f"patterns of {name}"] = filled_in(source, 80, rng)
        if name.startswith("written") and source.language == "en":
            patterns[f"whole of {name}"] = about_the_whole(source, 12, rng)
    english = [source for name, source in sources.items() if name.startswith("written") and source.language == "en"]
    patterns["pattern emoji"] = emoji_verdicts(english, rng)
    return patterns
