"""The public sets of categories, under plain names and their paraphrases.

The sets' codes, such as `rooms cleanliness`, join a thing and a quality, where users name either. So each concept is a
pattern over a set's codes: a text discusses it if one of its codes matches, and otherwise does not.
"""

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
THINGS = dict.fromkeys(["restaurants", "restaurants-14", "cebab"], "restaurant")
THINGS |= {"laptops": "laptop", "hotels": "hotel", "groceries": "product", "phones": "phone"}
