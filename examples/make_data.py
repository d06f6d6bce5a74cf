"""Write the made-up tables that the manual's examples read, into the current folder."""

import csv
import random
from pathlib import Path

draw = random.Random(0)
TOPICS = {
    "refund": ["money back", "charged twice", "a refund"],
    "complaint": ["arrived broken", "very late", "rude driver"],
    "question": ["opening hours", "which size", "how to order"],
}


def write(name, rows):
    rows = list(rows)
    with Path(name).open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def sums(count, prefix):
    for number in range(count):
        left, right = draw.randrange(11, 1000), draw.randrange(11, 100)
        yield {"id": f"{prefix}{number}", "question": f"What is {left} x {right}?", "reference": left * right}


def output(item, model, accuracy):
    """With a judge's verdict, which is sometimes wrong, and the true grade."""
    right = draw.random() < accuracy
    text = f"I make it {item['reference'] + (0 if right else draw.randrange(1, 9))}."
    judge, truth = (["fail", "pass"][each] for each in (right ^ (draw.random() < 0.05), right))
    return item | {"model": model, "output": text, "judge": judge, "truth": truth}


def ticket(number, **errors):
    """With each classifier's prediction."""
    topic = draw.choice(list(TOPICS))
    predictions = {
        name: draw.choice(list(TOPICS)) if draw.random() < error else topic for name, error in errors.items()
    }
    text = f"Order {draw.randrange(10**6)}, about this: {draw.choice(TOPICS[topic])}"
    return {
        "id": number,
        "text": text,
        "region": draw.choice(["north", "south"]),
        **predictions,
        "truth": topic,
    }


def payment(number):
    fraud = draw.random() < 0.2
    risk = draw.betavariate(*((6, 2) if fraud else (2, 6)))
    return {
        "id": number,
        "text": f"Payment {draw.randrange(10**6)}",
        "risk": round(risk, 3),
        "truth": int(fraud),
    }


write("questions.csv", sums(500, "q"))
write("fresh.csv", sums(500, "f"))
write(
    "outputs.csv",
    (output(item, *each) for item in sums(500, "o") for each in {"small": 0.6, "large": 0.85}.items()),
)
answers = [ticket(number, small=0.3, medium=0.15, large=0.08) for number in range(2000)]
write("answers.csv", answers)
write(
    "next.csv",
    ({"id": row["id"], "tuned": row["truth"]} for row in answers),
)
write("tickets.csv", (ticket(number) for number in range(1000)))
write("scores.csv", map(payment, range(10_000)))
print("Wrote questions.csv, fresh.csv, outputs.csv, answers.csv, next.csv, tickets.csv and scores.csv.")
