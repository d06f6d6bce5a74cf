"""Saves studies for test_saved.py, each with a JSON file of what this release finds in it.

    python tests/study/saved/save.py PREFIX [NAME ...]

For each named recipe, or for all, it writes any missing PREFIX-name.tiebreak and PREFIX-name.json, and never
overwrites. Run it with a new prefix whenever new studies get another format or another test.
"""

import json
import re
import shutil
import subprocess
import sys
import sysconfig
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

import claim_recipes  # noqa: F401 (it registers its recipes)
import release_recipes  # noqa: F401
import table_recipes  # noqa: F401
from recipes import RECIPES

import tiebreak

LEADER = ("best", "twins", "cut", "flagged", "gap_bound", "status", "certified")


def claims(result):
    """The fields that must never change, and those that hold only while the same candidate leads."""
    fields = result.certificate()
    if result.status in ("certified", "failed"):
        return fields, {}
    if result.job == "train":
        if not result.audits or result.audits[-1]["status"] == "dropped":
            del fields["model_counts"]  # no audit has frozen the predictions
        return fields, {}
    if result.method not in ("betting", "random"):
        return fields, {}
    return fields, {name: fields.pop(name) for name in LEADER if name in fields}


def pins(path, truth):
    """What is in the study at `path`, which is then continued to see how it ends."""
    command = Path(sysconfig.get_path("scripts"), "tiebreak")
    printed = subprocess.run([command, "verify", path], capture_output=True, text=True, check=False).stdout
    study = tiebreak.load(path)
    result = study.result()
    fields, leader = claims(result)
    history = [
        [by, at, [[row, "?" if label is tiebreak.SKIP else label] for row, label, _, _ in lines]]
        for (by, at), lines in groupby(study.history(), key=lambda line: line[2:])
    ]
    next_target = None
    if result.certified and {"gap_bound", "error_bound"} & set(fields):
        bound = fields.get("gap_bound", fields.get("error_bound")) or result.epsilon
        next_target = float(f"{0.85 * bound:.2g}")
    study.retarget(next_target, budget=result.rows)
    end = study.run(lambda rows: [truth[row % len(truth)] for row in rows], batch=200)
    return {
        "result": fields,
        "leader": leader,
        "digests": dict(re.findall(r"(\w+) digest +(\w+)", printed)),
        "next_target": next_target,
        "ends": end.status,
        "classes": tiebreak.load(path).classes,
        "history": history,
        "truth": truth,
    }


def save(path, recipe):
    expected = path.with_suffix(".json")
    if path.exists() and expected.exists():
        return
    if expected.exists():
        sys.exit(f"{expected} describes a study that is missing. Restore the study, or delete both.")
    with TemporaryDirectory() as folder:
        made, copy = Path(folder, "made.tiebreak"), Path(folder, "copy.tiebreak")
        truth = recipe(made).tolist()
        found = pins(shutil.copy(path if path.exists() else made, copy), truth)
        if not path.exists():
            shutil.copy(made, path)
    write(expected, found)
    print(f"Wrote {path.stem}: {found['result']['labels_used']} labels.")


def write(path, found):
    lines = [f'"{name}": {json.dumps(value, separators=(",", ":"))}' for name, value in found.items()]
    with path.open("x") as file:
        file.write("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    if len(sys.argv) < 2 or not sys.argv[1].isalnum():
        sys.exit("Give a prefix of letters and digits, as in: python save.py 3")
    for name in sys.argv[2:] or RECIPES:
        save(Path(__file__).with_name(f"{sys.argv[1]}-{name}.tiebreak"), RECIPES[name])
