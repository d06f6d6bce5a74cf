"""The three engines, each able to hold a test's table, and tables to give them."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tiebreak
from tiebreak.engines.opening import engine_at

PASSWORD = "s3cret-w0rd"
_NUMBERS = count()
_POSTGRES_TYPES = {"int8": "smallint", "int64": "bigint", "float": "real", "double": "float8", "bool": "bool"}
_POSTGRES_TYPES |= {
    "decimal128(3, 2)": "numeric",
    "timestamp[us, tz=UTC]": "timestamptz",
    "list<item: string>": "text[]",
}


def missing(what):
    """CI sets ALL_ENGINES, so that it cannot pass by skipping one."""
    (pytest.fail if os.environ.get("ALL_ENGINES") else pytest.skip)(f"{what} is not installed")


def folder_of(table, folder):
    """Two Parquet files, in place of any that were there."""
    folder.mkdir(exist_ok=True)
    for part, rows in enumerate((table[: len(table) // 2], table[len(table) // 2 :])):
        pq.write_table(rows, folder / f"part-{part}.parquet")
    return folder


class Folders:
    def __init__(self, root):
        self.root = root

    def hold(self, table):
        return engine_at(str(folder_of(table, self.root / f"table{next(_NUMBERS)}")))


class SparkSession(Folders):
    def __init__(self, root, session):
        self.root, self.session = root, session

    def hold(self, table):
        # In another order, which must not matter.
        backwards = table.take(np.arange(len(table))[::-1])
        return self.session.read.parquet(str(folder_of(backwards, self.root / f"table{next(_NUMBERS)}")))


class PostgresServer:
    def __init__(self, port):
        self.port = port
        self.url = f"postgresql://owner:{PASSWORD}@127.0.0.1:{port}/postgres"

    def connect(self):
        import psycopg

        return psycopg.connect(self.url, autocommit=True)

    def create(self, table, name):
        from psycopg.sql import SQL, Identifier

        kinds = (_POSTGRES_TYPES.get(str(field.type), "text") for field in table.schema)
        columns = [
            Identifier(each) + SQL(f" {kind}") for each, kind in zip(table.column_names, kinds, strict=True)
        ]
        with self.connect() as connection:
            connection.execute(SQL("CREATE TABLE {} ({})").format(Identifier(name), SQL(", ").join(columns)))
            with connection.cursor().copy(SQL("COPY {} FROM STDIN").format(Identifier(name))) as copy:
                for row in zip(*table.to_pydict().values(), strict=True):
                    copy.write_row(row)
        return name

    def hold(self, table):
        return engine_at(self.url, self.create(table, f"table{next(_NUMBERS)}"))


@contextmanager
def postgres_server():
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    if not (initdb := debian[-1] if debian else shutil.which("initdb")):
        missing("PostgreSQL")
    user = "nobody" if os.geteuid() == 0 else None  # it will not run as root
    with tempfile.TemporaryDirectory() as folder, socket.socket() as probe:
        Path(folder, "password").write_text(PASSWORD)
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [Path(initdb).resolve().with_name(program), "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        run(
            "initdb",
            "-U",
            "owner",
            "--pwfile=password",
            "-A",
            "md5",  # quicker than SCRAM, and each query connects anew
            "-E",
            "UTF8",
            "--no-locale",
            "-N",
        )
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()
        run("pg_ctl", "start", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k '' -F")
        try:
            yield PostgresServer(port)
        finally:
            run("pg_ctl", "stop", "-m", "immediate")


@contextmanager
def spark_session(root):
    try:
        from pyspark.sql import SparkSession as Session
    except ImportError:
        missing("Spark (the extra called spark)")
    if not shutil.which("java"):
        missing("Java, which Spark needs,")
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    settings = {
        "spark.ui.enabled": False,
        "spark.ui.showConsoleProgress": False,
        "spark.sql.warehouse.dir": str(root / "warehouse"),
        # These make small queries quick.
        "spark.sql.shuffle.partitions": 2,
        "spark.sql.adaptive.enabled": False,
        "spark.sql.codegen.wholeStage": False,
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
    }
    session = Session.builder.master("local[1]").config(map=settings).getOrCreate()
    try:
        yield SparkSession(root, session)
    finally:
        session.stop()


def predictions(rows=4_000, seed=0):
    """Three models, a guess and a score, with the truth. The ids are consecutive."""
    random = np.random.default_rng(seed)
    truth = (random.random(rows) < 0.3).astype(np.int64)
    wrong = {"a": 0.08, "b": 0.1, "c": 0.3, "judge": 0.1}
    return pa.table(
        {
            "id": np.arange(rows),
            **{name: truth ^ (random.random(rows) < rate) for name, rate in wrong.items()},
            "risk": (2.5 * truth + random.normal(size=rows)).astype(np.float32),
            "region": random.choice(["north", "south", "west"], rows, p=[0.7, 0.25, 0.05]),
            "text": [f"Row {row}" for row in range(rows)],
            "truth": truth,
        }
    )


_COMMON = {"ids": "id", "shown": ["text"], "seed": 0, "scope": "pool"}
JOBS = {
    "select": lambda data, **more: tiebreak.select(data, 0.01, models=["a", "b", "c"], **_COMMON | more),
    "gate": lambda data, **more: tiebreak.gate(data, "b", "a", 0.05, segments="region", **_COMMON | more),
    "estimate": lambda data, **more: tiebreak.estimate(data, "a", 0.06, models=["b", "c"], **_COMMON | more),
    "threshold": lambda data, **more: tiebreak.threshold(data, 0.03, score="risk", **_COMMON | more),
    "precision": lambda data, **more: tiebreak.threshold(
        data, score="risk", precision=0.8, tolerance=0.3, **_COMMON | more
    ),
    "recall": lambda data, **more: tiebreak.threshold(
        data, score="risk", recall=0.8, tolerance=0.3, **_COMMON | more
    ),
}


def oracle_for(study, table):
    truth = dict(zip(map(str, table["id"].to_pylist()), table["truth"].to_pylist(), strict=True))
    return lambda rows: [truth[name] for name in study.ids[rows]]


def asked(study):
    return study.ids[[answer.row for answer in study.history()]]


def fetch_little(monkeypatch, rows=40):
    """So that a small table is to the study what a huge one would be."""
    monkeypatch.setattr("tiebreak.engines.answers._ROWS_PER_PAIR", (1, rows))
    monkeypatch.setattr("tiebreak.engines.answers._ROWS_IN_ALL", rows)
    monkeypatch.setattr("tiebreak.engines.answers._ROWS", 4 * rows)
    monkeypatch.setattr("tiebreak.engines.scores._ROWS_OF_A_POPULATION", 4 * rows)
    monkeypatch.setattr("tiebreak.engines.scores._ROWS_PER_BAND", rows)


def count_coarsely(monkeypatch):
    monkeypatch.setattr("tiebreak.engines.scores._KNOTS", 1024)
    monkeypatch.setattr("tiebreak.engines.scores._STEPS_FROM_AN_END", 64)
    monkeypatch.setattr("tiebreak.engines.scores._BAND_REACHES", 50 * 4 ** np.arange(6))


GRADES = ["fail", "partly", "pass"]


def outputs(items=1_500, seed=0):
    """Three models' texts, with each one's true grade and a judge's. Some are equal, and some empty."""
    random, ids = np.random.default_rng(seed), np.arange(items)
    table = {"id": ids, "question": [f"What is the answer to number {item}?" for item in ids]}
    table["region"] = random.choice(["north", "south"], items, p=[0.7, 0.3])
    for model, chances in {"a": [0.1, 0.1, 0.8], "b": [0.25, 0.15, 0.6], "c": [0.5, 0.2, 0.3]}.items():
        grades, wordings = random.choice(3, items, p=chances), random.integers(2, size=items)
        texts = np.array(
            [f"Reply {3 * w + g} to {i}." for w, g, i in zip(wordings, grades, ids, strict=True)]
        )
        table[model] = pa.array(texts, mask=random.random(items) < 0.02)
        table[f"truth_{model}"] = np.array(GRADES)[grades]
        table[f"judge_{model}"] = np.array(GRADES)[np.where((ids + wordings) % 7, grades, 2 - grades)]
    return pa.table(table)


def true_grades(study):
    return lambda rows: [GRADES[int(each["output"].split()[1]) % 3] for each in study.shown(rows)]


_GRADED = {"grades": GRADES, "ids": "id", "shown": ["question"], "seed": 0, "scope": "pool"}
_ABC = {"models": ["a", "b", "c"]}
GRADED_JOBS = {
    "select": lambda data, **more: tiebreak.select(data, 0.05, **_GRADED | _ABC | more),
    "prices": lambda data, **more: tiebreak.select(
        data, 0.1, prices={"a": 3, "b": 2, "c": 1}, **_GRADED | _ABC | more
    ),
    "gate": lambda data, **more: tiebreak.gate(data, "b", "a", 0.05, segments="region", **_GRADED | more),
    "estimate": lambda data, **more: tiebreak.estimate(data, "a", 0.06, **_GRADED | more),
}
