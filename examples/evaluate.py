"""A program that runs a made-up model on a question and grades it, for --run."""

import json
import random
import sys

for line in sys.stdin:
    run = json.loads(line)  # id, model, and the item's columns
    right = (
        random.Random(run["model"] + run["question"]).random() < {"small": 0.6, "large": 0.85}[run["model"]]
    )
    print(json.dumps({"id": run["id"], "label": int(right)}), flush=True)
