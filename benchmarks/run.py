"""Run every benchmark behind the figures in the docs. Each one's tables go to a Markdown file of its name."""

import argparse
import os
import subprocess
import sys
import venv
from pathlib import Path

HERE = Path(__file__).parent
PEERS_ENVIRONMENT = HERE.parent / ".venv-peers"
DATA = object()
BENCHMARKS = {
    "certificates": ["certificates.py", DATA],
    "grades": ["grades.py", DATA],
    "side_by_side": ["side_by_side.py", DATA],
    "race": ["race.py", DATA],
    "guessed": ["guessed.py", DATA],
    "picks": ["picks.py", DATA],
    "scale": ["scale.py"],
    "databases": ["databases.py", DATA],
    "train": ["train.py", DATA, "--seeds", "11"],
    "peers": ["peers/side_by_side.py", DATA],
    "release": ["release.py", DATA],
    "new_rows": ["new_rows.py", DATA],
    "promises": ["promises.py", DATA],
    "metrics": ["metrics.py", DATA],
    "papers": ["papers.py"],
    "plans": ["plans.py", DATA],
    "labels_left": ["labels_left.py", DATA],
}


def peers_python():
    """The peers need an older scikit-learn, so they get an environment of their own."""
    venv.create(PEERS_ENVIRONMENT, with_pip=True, symlinks=True)
    python = PEERS_ENVIRONMENT / "bin" / "python"
    requirements = ["--editable", HERE.parent, "--requirement", HERE / "peers" / "requirements.txt"]
    subprocess.run([python, "-m", "pip", "install", "--quiet", *requirements], check=True)
    return python


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="the folder that holds select/, judged/, threshold/ and train/")
    parser.add_argument("-o", "--output", type=Path, default=Path("benchmark-results"))
    parser.add_argument("--only", nargs="+", choices=BENCHMARKS, default=list(BENCHMARKS))
    options = parser.parse_args()
    options.output.mkdir(exist_ok=True)
    # One thread each, so that CPU times compare.
    environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}

    for name in options.only:
        script, *words = (options.data if word is DATA else word for word in BENCHMARKS[name])
        python = peers_python() if name in ("peers", "release", "promises") else sys.executable
        tables = options.output / f"{name}.md"
        print(f"Running {name} into {tables}", flush=True)
        with tables.open("w") as file:
            subprocess.run([python, HERE / script, *words], stdout=file, env=environment, check=True)
        if name == "certificates":
            subprocess.run([python, HERE / "plot.py", tables, options.output / "labels.png"], check=True)


if __name__ == "__main__":
    main()
