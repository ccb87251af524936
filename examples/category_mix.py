"""The public sets of categories, under plain names and their paraphrases.

The sets' codes, such as `rooms cleanliness`, join a thing and a quality, where users name either. So each concept is a
pattern over a set's codes: a text discusses it if one of its codes matches, and otherwise does not.
"""

import random
import re
from pathlib import Path

from english_mix import AMAZON, HELD_OUT

from absa_hf.core.words import fold
from absa_hf.data.joining import PASSAGE_CHARACTERS, joined_passages
from absa_hf.data.reading import read_file
from absa_hf.data.splits import without_texts

PRICE = "price|prices|cost|value for money|pricing|value|affordability|price: how much it costs"
FOOD = "food|dishes|meals|cuisine|the food|cooking|food: what there is to eat and how good it is"
SERVICE = "service|staff|customer service|employees|the service|hospitality|service: how the staff treat people"
AMBIENCE = "ambience|atmosphere|ambiance|decor|vibe|interior|atmosphere: the look and feel of the place"
LOCATION = "location|neighbourhood|area|surroundings|location: where it is and what is nearby"
DELIVERY = "delivery|shipping|shipment|delivery time|logistics|delivery: how and when the order arrived"
OVERALL = "overall impression|general opinion|overall|overall satisfaction|overall experience"
SCREEN, BATTERY = "screen|display|screen quality|monitor", "battery|battery life|battery: how long a charge lasts"
SPEED = "performance|speed|responsiveness|performance: how fast and well it runs"
EASE = "ease of use|usability|user friendliness|simplicity"
SUPPORT = "customer support|support|customer service|customer care|after-sales service"
SOFTWARE, DESIGN = "software|apps|operating system|programs", "design|appearance|looks|style"

# For each domain, from a pattern to its names. The first name is the one that is scored.
CONCEPTS = {
    "restaurants": {
        "food(?!.prices)": FOOD,
        "service|staff": SERVICE,
        "ambi": AMBIENCE,
        "price": PRICE,
        "drinks": "drinks|beverages|wine and cocktails|drinks: wine, beer, coffee and the like",
        "style_options": "portions and choice|menu variety|portion size and selection",
        "location": LOCATION,
        "restaurant.general": OVERALL,
    },
    "restaurants-14": {"food": FOOD, "service|staff": SERVICE, "price": PRICE},
    "cebab": {"food": FOOD, "service": SERVICE, "ambiance": AMBIENCE, "noise": "noise|noise level|loudness|quietness"},
    "laptops": {
        "price": PRICE,
        "battery": BATTERY,
        "display": SCREEN,
        "keyboard": "keyboard|keys|typing",
        "support|warranty": SUPPORT,
        "software|^os": SOFTWARE,
        "(laptop|cpu).operation": SPEED,
        "usability": EASE,
        "portability": "portability|weight|size and weight",
        "laptop.design": f"{DESIGN}|features",
        "laptop.quality": "build quality|quality|durability|reliability",
        "multimedia": "sound and camera|speakers and webcam|multimedia",
        "ports|connectivity": "connectivity|ports and wifi|connections",
        "memory|hard_disc": "storage and memory|memory|storage",
        "fans": "cooling|fan|heat",
        "power_supply": "charger|power supply",
        "shipping": DELIVERY,
        "company": "brand|manufacturer|company",
        "laptop.general": OVERALL,
    },
    "hotels": {
        "service": SERVICE,
        "location": LOCATION,
        "prices": PRICE,
        "^rooms": "rooms|room|bedroom|accommodation",
        "cleanliness": "cleanliness|hygiene|cleaning|tidiness|cleanliness: how clean or dirty it is",
        "comfort": "comfort|sleep quality|cosiness",
        "food_drinks": "food and drink|breakfast|dining|food",
        "facilities": "facilities|hotel amenities|facilities: pool, gym, parking and the like",
        "room_amenities": "room amenities|room equipment|in-room facilities",
        "hotel general": OVERALL,
    },
    "groceries": {
        "food quality": "taste|flavour|quality|freshness and taste",
        "prices": PRICE,
        "style_options": "size and variety|portion size|pack size",
        "availability": "availability|stock|where to buy",
        "shipment": f"{DELIVERY}|packaging and delivery",
        "recommendation": "recommendation|whether they recommend it",
    },
    "phones": {
        "^logistics": DELIVERY,
        "^price": PRICE,
        "^camera|^shooting": "camera|photos|picture quality",
        "^seller service|^after-sales": f"seller|{SUPPORT}",
        "^battery": f"{BATTERY}|charging",
        "^product packaging": "packaging|box|packing",
        "^screen": SCREEN,
        "^ease of use#easy": EASE,
        "^signal": "signal|reception|network coverage",
        "^product accessories": "accessories|extras in the box",
        "^performance": SPEED,
        "^audio": "sound|audio|speakers|sound quality",
        "^appearance": DESIGN,
        "^system": SOFTWARE,
        "^security": "security|unlocking",
        "^overall": OVERALL,
    },
    "courses": {
        "^faculty": "instructor",
        "^material": "course material",
        "^assignments": "assignments",
        "^presentation": "lectures",
        "^grades": "grading",
        "workload": "workload",
        "^course general": "overall impression",
    },
}
# Each set's concepts, its training and dev files, and the share that is drawn in a round. Courses are left out.
SETS = {
    "SemEval-2016 restaurants": (
        "restaurants",
        "semeval2016/ABSA16_Restaurants_Train_SB1_v2.xml",
        "asqp/rest16/dev.txt",
        1,
    ),
    "SemEval-2014 restaurants": ("restaurants-14", "semeval2014/Restaurants_Train_v2.xml", None, 0.5),
    "MAMS": ("restaurants-14", "mams/MAMS-ACSA/train.xml", None, 0.3),
    "CEBaB": ("cebab", "cebab/train.jsonl.gz", "cebab/dev.jsonl.gz", 0.3),
    "SemEval-2016 laptops": ("laptops", "semeval2016/ABSA16_Laptops_Train_SB1_v2.xml", None, 0.7),
    "ACOS laptops": ("laptops", "acos/laptop_quad_train.tsv", "acos/laptop_quad_dev.tsv", 0.7),
    "OATS hotels": ("hotels", "oats/hotels/quads/train.txt", "oats/hotels/quads/dev.txt", 0.5),
    "OATS groceries": ("groceries", "oats/amazon_ff/quads/train.txt", None, 0.25),
    "M-ABSA phones": ("phones", "m_absa_phone/train.txt", "m_absa_phone/dev.txt", 1),
    "OATS courses": ("courses", None, "oats/coursera/quads/dev.txt", 0),
}
MORE_HELD_OUT = [f"{folder}/{split}*" for folder in ("cebab", "m_absa_phone") for split in ("dev", "test")]


def renamed(record: dict, domain: str, seed: float | None = None) -> dict:
    """The record under each concept's first name or, with a `seed`, any of its names."""
    rng = seed and random.Random(seed)
    aspects, absent = [], []
    for pattern, names in CONCEPTS[domain].items():
        name = rng.choice(names.split("|")) if rng else names.partition("|")[0]
        own = [aspect for aspect in record["aspects"] if re.search(pattern, fold(aspect.get("category") or ""))]
        aspects += [aspect | {"category": name, "opinions": []} for aspect in own]
        denied = "categories" in record["complete"] or any(re.search(pattern, one) for one in record["not_mentioned"])
        absent += [name] * (denied and not own)
    return {"text": record["text"], "aspects": aspects, "not_mentioned": absent, "complete": []}


def read_named(data: Path, path: str, domain: str) -> list[dict]:
    """A file's records under the names that are scored."""
    return [renamed(record, domain) for record in read_file(data / path)]


def by_length(records: list[dict], size: int) -> list[list[dict]]:
    """Full runs of `size` records of like length."""
    ordered = sorted(records, key=lambda record: len(record["text"]))
    return [ordered[start : start + size] for start in range(0, len(ordered) - size + 1, size)]


def draw_categories(data: Path, rounds: float, size: int, dev: list[dict], seed: int = 0) -> list[list[dict]]:
    """Runs of `size` training records that share their names, so that a batch has few names to encode.

    None has a text of `dev`, or of any dev or test set. Half of the short records are joined into passages.
    """
    rng, drawn = random.Random(seed), []
    held_out = [one for pattern in HELD_OUT + MORE_HELD_OUT for path in data.glob(pattern) for one in read_file(path)]
    held_out += dev

    def sample(path: str, share: float) -> list[dict]:
        records = without_texts(read_file(data / path), held_out)
        count = round(rounds * share * len(records))
        return [one for _ in range(count // len(records) + 1) for one in rng.sample(records, len(records))][:count]

    for domain, path, _, share in SETS.values():
        to_join, records = [], []
        for record in sample(path, share) if path else ():
            short = len(record["text"]) < PASSAGE_CHARACTERS // 2 and "categories" in record["complete"]
            (to_join if short and rng.random() < 0.5 else records).append(record)
        records += joined_passages(to_join)
        for run in by_length(records, size):
            naming = rng.random()
            drawn.append([renamed(record, domain, naming) for record in run])

    # Any word may be a name. So a term is a category of its own, and other reviews' terms are not discussed.
    reviews = [one for domain in AMAZON for one in sample(f"dmaste/{domain}/train.txt", 0.25)]
    terms = sorted({one["term"].lower() for record in reviews for one in record["aspects"] if one["term"]})
    terms = [term for term in terms if re.fullmatch(r"[a-z]{3,}( [a-z]+)?", term)]
    for run in by_length(reviews, size):
        own = [
            [one | {"category": one["term"].lower(), "opinions": []} for one in record["aspects"] if one["term"]]
            for record in run
        ]
        drawn.append(
            [
                {"text": record["text"], "aspects": aspects, "not_mentioned": [], "complete": []}
                for record, aspects in zip(run, own, strict=True)
            ]
        )
        others = sorted({aspect["category"] for aspects in own for aspect in aspects})
        deny(drawn[-1], rng.sample(others, min(len(others), 6)))
    for run in drawn:
        deny(run, rng.sample(terms, 1))
    return drawn


def deny(records: list[dict], words: list[str]) -> None:
    """Mark as not mentioned each of the words that has no part in a record's text or categories."""
    for record in records:
        said = " ".join([record["text"], *(aspect["category"] for aspect in record["aspects"])]).lower()
        record["not_mentioned"] += [one for one in words if not any(part[:4] in said for part in one.split())]
