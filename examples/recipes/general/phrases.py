"""The words and sentence forms that `patterns.py` fills in."""

POSITIVE, NEUTRAL, NEGATIVE = "positive", "neutral", "negative"


def _items(text: str) -> list[str]:
    return [item.strip() for line in text.strip().splitlines() for item in line.split(" | ")]


EMOJI = {
    POSITIVE: _items(
        "👍 | 👍 | 👍 | 👍🏼 | 😍 | ❤️ | 😊 | 🔥 | 👌 | 💯 | 🥰 | 😀 | 😁 | 🙌 | 👏 | 🤩 | ✅ | 💖 | 😋 | 🙂 | :) | :D"
    ),
    NEGATIVE: _items(
        "👎 | 👎 | 👎 | 👎🏼 | 😡 | 🤬 | 😠 | 🤮 | 🤢 | 💩 | 😤 | 😞 | 😒 | 🙄 | 😢 | 😩 | ❌ | 😖 | ☹️ | 💔 | 🤦 | :("
    ),
}
DECORATIONS = _items(
    "✨ | 🎈 | 🎉 | 🎂 | ✈️ | 🚗 | ☀️ | 🌴 | 📱 | 💻 | 🏨 | 🍕 | ☕ | 🛒 | 📦 | 🐶 | 👩‍💻 | 👪 | 🇬🇧 | ➡️ | 📍"
)
LONE_SCORES = {
    POSITIVE: _items("10/10 | 9/10 | 5/5 | 5 stars | five stars | A+ | ★★★★★"),
    NEGATIVE: _items("0/10 | 1/10 | 2/10 | 1/5 | 1 star | zero stars | ★☆☆☆☆"),
}
GOOD = _items("""
    great | nice | lovely | perfect | good | decent | excellent | wonderful | amazing | superb | brilliant | fantastic
    outstanding | impressive | splendid | awesome
""")
BAD = _items("""
    bad | poor | awful | terrible | disappointing | dreadful | useless | rubbish | mediocre | horrible | lousy
    appalling | dire | shocking
""")
FLAWS = _items("""
    it had actually worked | it hadn't been such a mess | someone had checked it first | it were looked after
    it had been done properly | we had ever got it | it had lasted | anyone had tested it | they had made an effort
    it had matched the photos | it had been ready | it had been finished | it had been maintained | we could use it
""")
INDIRECT = {
    NEGATIVE: _items("""
        The {term} would have been {good} if {flaw}. | If {flaw}, the {term} could have been {good}.
        The {term} might have been {good} if only {flaw}. | {term} would've been {good} if {flaw}
        I wish the {term} had been {good}. | If only the {term} were {good}. | So much for the {good} {term}.
        The {term} was meant to be {good}. | The {term} used to be {good}. | We were told the {term} would be {good}.
        It would be {good} if they sorted out the {term}. | For this money the {term} ought to be {good}.
        I had been hoping for {good} {term}. | Everything was {good} until we got to the {term}.
        The {term} could be better. | The {term} is anything but {good}. | I would not call the {term} {good}.
        Please do something about the {term}. | The {term} needs work. | The {term} leaves a lot to be desired.
        There is room for improvement in the {term}. | Five stars once you fix the {term}. | Shame about the {term}.
    """),
    POSITIVE: _items("""
        The {term} couldn't have been better. | I expected the {term} to be {bad}, and was proved wrong.
        The {term} was far from {bad}. | Can't complain about the {term}. | Never had any trouble with the {term}.
        I wouldn't change a thing about the {term}. | I wish everyone had {term} this {good}.
        Nothing {bad} to say about the {term}. | It would have been {bad} if not for the {term}.
        People call the {term} {bad}, but I disagree. | The {term} used to be {bad} and is now {good}.
    """),
}
NEXT_SENTENCE = _items("""
    And the {term}? {Word}. | Then there is the {term}. It is {word}. | We tried the {term}. It was {word}.
    As for the {term}? Simply {word}. | A word on the {term}. {Word}! | Now the {term}. That was {word}.
    You asked about the {term}. I thought it was {word}. | {term}? {Word}. | How was the {term}? {Word}, honestly.
""")
HEADINGS = [
    tuple(pair.split(" / "))
    for pair in _items("""
        Pros: / Cons: | Pros: / Cons: | Liked: / Disliked: | Good: / Bad: | What I like: / What I don't like: | + / -
        Strengths: / Weaknesses: | Best bits: / Worst bits: | The good: / The bad: | Positives: / Negatives:
        Keep: / Improve: | Upsides - / Downsides - | PROS / CONS | What works: / What doesn't:
    """)
]
LISTS = {
    POSITIVE: _items("""
        [o* Loved] the {items}. | Really [o* happy] with the {items}. | [o* Top marks] for the {items}.
        [o* Good] {items}. | [o* Excellent] {items}. | The [o* highlights] were the {items}.
        [o* No complaints] about the {items}. | [o* Impressed] by the {items}. | The {items} were all [o* great].
        The {first} is [o* a delight], with its {items}. | [o* Superb] {first}, and the same goes for the {items}.
    """),
    NEGATIVE: _items("""
        [o* Problems] with the {items}. | [o* Unhappy] with the {items}. | [o* Let down] by the {items}.
        [o* Poor] {items}. | [o* Terrible] {items}. | My [o* complaints]: {items}. | They [o* need to fix] the {items}.
        Nothing but [o* trouble] with the {items}. | The {items} were all [o* a let-down].
        The {first} is [o* a shambles], what with the {items}. | [o* Awful] {first}, not to mention the {items}.
        The {first} has become [o* a nightmare], starting with the {items}. | [o* Not impressed] by the {items}.
    """),
}
WHOLE = _items("""
    {word} {thing}. | {word} {thing}! | {word} {thing} | This {thing} is {word}. | What a truly {word} {thing}.
    Overall a really {word} {thing}. | The {thing} was {word}. | I think this is a very {word} {thing}.
    All in all, I found the {thing} {word}. | One of the most {word} {thing} options that I know of.
""")
# For each pair of adjectives, the things of which more is good, and then those of which more is bad.
SCALES = {
    ("high", "low"): (
        "pay, salary, wage, morale, quality, resolution, speed, bonus, capacity, frame rate, water pressure, accuracy, "
        "cashback, standard, success rate, brightness, compensation, job security, uptime, resale value, discount, "
        "hourly rate, commission, efficiency, payout, mileage, signal strength, starting salary, safety rating",
        "price, cost, fee, staff turnover, workload, latency, noise level, stress, rent, failure rate, crime, premium, "
        "fuel consumption, markup, deposit, error rate, power draw, bill, tax, ping, risk, memory usage, fare",
    ),
    ("long", "short"): (
        "battery life, warranty, lunch break, range, shelf life, parental leave, free trial, lifespan, return window",
        "wait, queue, commute, delay, loading time, delivery time, hold time, charging time, response time, downtime",
    ),
    ("big", "small"): (
        "portion, selection, room, raise, storage, choice, pool, refund, menu, pay rise, luggage allowance",
        "bill, backlog, surcharge, lag, penalty, price rise, cancellation fee, mess",
    ),
    ("fast", "slow"): (
        "delivery, promotion, charging, career growth, checkout, service, wifi, refund, start-up",
        "battery drain, wear, burnout, fading, depreciation",
    ),
    ("frequent", "rare"): (
        "feedback, recognition, cleaning, bus service, praise, maintenance",
        "crashing, overtime, buffering, downtime, restructuring, flooding, spam",
    ),
}
SCALE_FORMS = _items("""
    {term} is {word} | {term} is {word}. | The {term} is {word}. | The {term} was {word}. | {word} {term}
    {word} {term} here. | I found the {term} {word}. | {term}: {word} | Their {term} has always been {word}.
""")
DEGREES = ["", "", "", "very ", "really ", "quite ", "pretty "]
NO_OPINION = _items("""
    None | Nothing | No comment. | No comments | Not applicable | NA | N.A. | N/A | n/a. | nil | No | Yes | See above.
    Same as before | Test | asdf | ? | ... | - | -- | . | xxx | Unknown | Not sure | Don't know | null | Nothing to add.
    Hello | Hi there, | Hi team | Good morning | Good afternoon, | Dear Sir or Madam, | Kind regards | Best wishes,
    Sent from my phone | Order number {number} | Ref {number} | {number} | {number} | {number} | {number}.5 | #{number}
    ${number} | Ticket {number} | 12/03/2021 | 2024-06-30 | Update: | Edit: | Translated automatically | Thanks, Sam
    How do I change my address? | Where is the nearest one? | Please send me a copy. | Can I move it to Friday?
    Please call me back. | I bought it last week. | This is my first time. | We got there at noon. | It is blue.
    I have not used it yet. | It was a gift for my sister. | I live nearby. | There were four of us. | See attached.
""")
