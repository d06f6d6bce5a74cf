"""A baseline and a candidate with exact differences in four regions."""

import numpy as np

REGIONS = ["east", "north", "south", "west"]
FINE = dict.fromkeys(REGIONS, (15, 45))
WORSE_IN_SOUTH = FINE | {"south": (35, 15)}


def release(changes=FINE, size=1000, graded=False):
    """Records. `changes` gives the rows that the candidate breaks and mends in each region."""
    rows = []
    for region, (broken, mended) in changes.items():
        for place in range(size):
            number, truth = len(rows), ["ham", "spam"][place % 2]
            right = {
                "prod": not broken <= place < broken + mended,
                "new": place >= broken,
                "other": place % 7 > 0,
            }
            row = {"id": f"r{number}", "text": f"Message {number}", "region": region}
            if graded:
                row |= {name: f"{'right' if ok else 'wrong'} reply {number}" for name, ok in right.items()}
                row |= {f"truth_{name}": "pass" if ok else "fail" for name, ok in right.items()}
            else:
                wrong = "ham" if truth == "spam" else "spam"
                row |= {name: truth if ok else wrong for name, ok in right.items()} | {"truth": truth}
            rows.append(row)
    return [rows[place] for place in np.random.default_rng(0).permutation(len(rows))]


def as_long(rows):
    """With the columns id, text, region, model, output and truth."""
    return [
        {name: row[name] for name in ("id", "text", "region")}
        | {"model": model, "output": row[model], "truth": row.get("truth") or row[f"truth_{model}"]}
        for row in rows
        for model in ("prod", "new", "other")
    ]


def judge(study, rows):
    if "truth" in rows[0]:
        return lambda asked: [rows[row]["truth"] for row in asked]
    return lambda asked: ["pass" if "right" in each["output"] else "fail" for each in study.shown(asked)]
