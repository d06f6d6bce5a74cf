"""A program that labels the made-up tickets, for --oracle."""

import json
import sys

WORDS = {"refund": ("money", "charged", "refund"), "complaint": ("broken", "late", "rude")}

for line in sys.stdin:
    row = json.loads(line)
    label = next((name for name, words in WORDS.items() if any(w in row["text"] for w in words)), "question")
    print(json.dumps({"id": row["id"], "label": label}))
