"""A folder or a database on the command line."""

import shutil
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from commands import read_csv, refusal, result_of, run, write_csv
from saved_studies import sql
from warehouses import (
    JOBS,
    PASSWORD,
    fetch_little,
    folder_of,
    oracle_for,
    predictions,
)

import tiebreak
from tiebreak.engines.opening import engine_at
from tiebreak.errors import SourceError

pytestmark = pytest.mark.usefixtures("coarse_grids")

TABLE = predictions(2_000)
COMMANDS = {
    "select": ["select", "--models", "a,b,c"],
    "gate": ["gate", "--baseline", "b", "--candidate", "a", "--margin", "5%", "--segment", "region"],
    "estimate": ["estimate", "--model", "a", "--within", "6%", "--models", "b,c"],
    "threshold": ["threshold", "--score", "risk", "--epsilon", "3%"],
    "precision": ["threshold", "--score", "risk", "--precision", "80%", "--tolerance", "30%"],
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return folder_of(TABLE, Path("preds.v2"))


def fill(study, count=300):
    run("ask", study, "-n", count, "-o", "todo.csv")
    write_csv("todo.csv", [row | {"label": TABLE["truth"][int(row["id"])]} for row in read_csv("todo.csv")])
    return result_of("tell", study, "todo.csv")


@pytest.mark.parametrize("job", COMMANDS)
def test_a_rehearsal_is_the_study_that_python_makes_and_needs_no_source_afterwards(job, folder):
    study = JOBS[job](engine_at(str(folder)))
    expected = study.run(oracle_for(study, TABLE), batch=100, by="rehearsal").to_dict()
    given = "--truth", "truth", "--seed", 0, "--batch", 100, "--show", "text", "--study", "s"
    assert result_of(*COMMANDS[job], folder, *given, "--scope", "pool") == expected
    assert "The source gives the same counts" in run("verify", "s", "--source", folder).stdout
    shutil.rmtree(folder)
    assert "taken on trust" in run("verify", "s").stdout
    run("report", "s", "-o", "report.html")
    page = Path("report.html").read_text()
    assert "taken on trust" in page and "2,000 rows" in page
    assert len(run("export", "s").stdout.splitlines()) == expected["labels_used"] + 1


def test_a_report_compares_models_on_the_whole_table(folder, monkeypatch):
    fetch_little(monkeypatch, 30)
    study = JOBS["select"](engine_at(str(folder)))
    study.tell(range(len(study.ids)), oracle_for(study, TABLE)(range(len(study.ids))))
    result = study.result()
    columns = {name: TABLE[name].to_numpy() for name in ("a", "b", "c", "truth")}
    errors = {name: (columns[name] != columns["truth"]).mean() for name in "abc"}
    assert [each["score"] for each in result.standings] == [None] * 3  # only disputed rows are at hand
    for rival in result.standings[1:]:
        assert rival["differing"] == (columns[rival["model"]] != columns[result.best]).sum()
        assert rival["low"] < errors[rival["model"]] - errors[result.best] < rival["high"]


def test_sheets_go_on_without_the_source_until_the_rows_run_out(folder, monkeypatch):
    fetch_little(monkeypatch, 10)
    assert "models: 'a', 'b', 'c', 'judge'" in run("select", folder, "--seed", 0, "--show", "text").stderr
    study = "preds.v2.tiebreak"
    folder.rename("moved")
    assert fill(study)["status"] == "running"
    assert "continue --source" in refusal("ask", study)
    run("continue", study, "--source", "moved", code=4)
    assert fill(study)["labels_used"] > 40


def test_earlier_labels_are_reused_by_id(folder):
    gate = *COMMANDS["gate"], "--show", "text", "--scope", "pool", "--batch", 100
    run(*gate, folder, "--truth", "truth", "--seed", 0, "--study", "first")
    run("export", "first", "-o", "labels.csv")
    used = tiebreak.load("first").labels_used
    gate += "--delta", 0.1  # the very same gate would be resumed
    for earlier in ("first", "labels.csv"):
        assert f"Reused {used} labels" in run(*gate, folder, "--reuse", earlier, "--truth", "truth").stderr
    assert "no label is reused" in run(*gate, folder, "--reuse", "none.csv", code=4).stderr


def test_a_partitioned_folder_and_a_duckdb_file_hold_the_same_table(folder):
    pq.write_to_dataset(TABLE, "by [region]", partition_cols=["region"])
    Path("by [region]/_SUCCESS").touch()
    folder_of(TABLE, Path("by [region]/_temporary"))
    with duckdb.connect("house.duckdb") as connection:
        connection.execute(f"CREATE SCHEMA ml; CREATE TABLE ml.preds AS FROM '{folder}/*.parquet'")
    sources = [[folder], ["by [region]"], ["house.duckdb", "--table", "ml.preds"]]
    given = "--truth", "truth", "--scope", "pool", "--seed", 0, "--batch", 100
    first, *others = (result_of(*COMMANDS["gate"], *each, *given) for each in sources)
    assert others == [first, first]


def test_a_linked_partition_counts(folder):
    Path("days").mkdir()
    folder_of(TABLE[:100], Path("days/day=1"))
    Path("days/day=2").symlink_to(folder_of(TABLE[100:], Path("elsewhere")).resolve())
    assert result_of("select", "days", "--models", "a")["rows"] == len(TABLE)


def test_a_models_labels_in_an_export_are_not_known():
    sources = ["human"] * 5 + ["Model"] * (len(TABLE) - 5)
    export = TABLE.select(["id", "a", "c"]).to_pydict() | {"label": TABLE["c"], "source": sources}
    folder_of(pa.table(export | {"confidence": TABLE["risk"]}), Path("export"))
    said = run("select", "export", "--known", "label", "--models", "a,c").stderr
    assert (
        "1,995 labels whose source is 'model'" in said and len(tiebreak.load("export.tiebreak").labels) == 5
    )


@pytest.mark.parametrize("option", ["--truth", "--known"])
def test_a_predicted_na_is_a_class(option):
    truth = ["NA", "EU"] * 100
    cells = {"id": range(200), "right": truth, "wrong": ["EU"] * 190 + truth[190:], "region": truth}
    folder_of(pa.table(cells), Path("regions"))
    result = result_of("select", "regions", option, "region", "--study", "s")
    assert result["certified"] and result["best"] == "right" and "NA" in tiebreak.load("s").labels.values()


def test_a_column_that_starts_empty_is_not_shown_as_it_may_be_a_model():
    late = pa.array([None] * 2_000 + [1] * 4_000)
    folder_of(predictions(6_000).append_column("late", late), Path("late"))
    assert "empty in the first rows: 'late'" in run("select", "late").stderr
    assert "late" not in tiebreak.load("late.tiebreak").shown([0])[0]


def test_others_can_use_a_study_during_a_scan(folder, monkeypatch):
    fetch_little(monkeypatch, 10)
    engine = engine_at(str(folder))
    study, execute, seen = JOBS["select"](engine), engine.execute, []
    study.tell(range(len(study.ids)), oracle_for(study, TABLE)(range(len(study.ids))))
    with ThreadPoolExecutor(1) as other:

        def scan(query):
            seen.append(other.submit(study.result).result(timeout=60).status)
            return execute(query)

        monkeypatch.setattr(engine, "execute", scan)
        assert study.ask() and set(seen) == {"running"}


def test_models_that_always_agree_need_no_label():
    folder_of(pa.table({"id": [3, 1, 2], "a": ["x", "y", "x"], "b": ["X", "y", "x."]}), Path("same"))
    assert result_of("select", "same", "--models", "a,b")["certified"]
    run("verify", "same.tiebreak", "--source", "same")
    run("report", "same.tiebreak")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["select", "preds.v2", "--method", "a2"], "The method a2 needs the rows in memory"),
        (["select", "preds.v2", "--loss", "hinge"], "--loss needs the rows in memory"),
        (["select", "preds.v2", "preds.v2"], "the one FILE"),
        (["select", "preds.v2", "--table", "t"], "Leave out --table"),
        (["select", "preds.v2", "--known", "text"], "is not one of the classes"),
        (["select", "preds.v2", "--models", "a,z"], "no column 'z'"),
        (["threshold", "preds.v2", "--score", "text"], "Cannot read preds.v2"),
        (["select", "empty"], "holds no Parquet file"),
        (["select", "delta"], "also hold deleted rows"),
        (["select", "nameless"], "--id"),
        (["select", "postgresql://127.0.0.1/db"], "with --table"),
        (["select", f"mysql://me:{PASSWORD}@127.0.0.1/db"], "starts with mysql://"),
        (["select", f"postgresql://me:a@{PASSWORD}@127.0.0.1/db", "--table", "t"], "%40"),
        (["select", f"postgresql://me:{PASSWORD}/a@127.0.0.1/db", "--table", "t"], "%2F"),
        (["select", f"postgresql://me:{PASSWORD}%zz@127.0.0.1/db", "--table", "t"], "%25"),
        (["verify", "s", f"postgresql://me:{PASSWORD}@127.0.0.1/db"], "extra argument"),
        (["select", f"host=127.0.0.1 password={PASSWORD}", "--table", "t"], "seems to hold a password"),
        (["select", "host=127.0.0.1", "--table", "t"], "There is nothing at"),
        (["select", f"me:{PASSWORD}@no_such_file"], "There is no file at"),
        (["train", f"postgresql://me:{PASSWORD}@127.0.0.1/db"], "not a server's address"),
    ],
)
def test_what_cannot_be_read_is_refused_by_its_cause(words, cause):
    Path("empty").mkdir()
    (folder_of(TABLE, Path("delta")) / "_delta_log").mkdir()
    folder_of(TABLE.drop_columns("id"), Path("nameless"))
    message = refusal(*words)
    assert cause in message and PASSWORD not in message and not list(Path().glob("*.tiebreak"))


@pytest.mark.parametrize(
    ("package", "words"),
    [("duckdb", ["preds.v2"]), ("psycopg", ["postgresql://127.0.0.1/db", "--table", "t"])],
)
def test_a_missing_driver_is_named(package, words, monkeypatch):
    monkeypatch.setitem(sys.modules, package, None)
    assert f"needs the package {package}" in refusal("select", *words)


def test_a_long_scan_shows_progress(folder, monkeypatch, capsys):
    engine, lines = engine_at(str(folder)), []

    def scan_until_a_line_is_shown(query):
        while not lines:
            lines.extend(capsys.readouterr().err.splitlines())
            time.sleep(0.01)
        return ["n"], [(1,)]

    monkeypatch.setattr("tiebreak.engines.engine._SECONDS_BETWEEN_LINES", 0.01)
    monkeypatch.setattr(engine, "execute", scan_until_a_line_is_shown)
    engine.rows(engine.select("1"), "Counting the rows")
    assert lines[0].startswith("Counting the rows: ")


def test_a_forged_row_or_count_does_not_verify(folder):
    from tiebreak.study.store import Store

    for name, change, source in [
        ("places", lambda places: places[::-1], ()),
        ("count of differing", lambda counts: counts // 2, ()),
        ("predictions", lambda codes: 1 - codes, ("--source", folder)),
        ("depths", lambda depths: depths * 0 + 2**60, ("--source", folder)),
    ]:
        with pytest.MonkeyPatch.context() as patch:
            fetch_little(patch)
            store = Store(JOBS["select"](engine_at(str(folder)), path=name).path)
        with store.transaction(write=True):
            store.put("data", name, change(store.data[name]))
        assert "NOT verified" in run("verify", name, *source, code=1).stdout


@pytest.mark.parametrize("job", ["select", "estimate"])
def test_the_claim_may_be_about_a_population(job, folder):
    given = "--scope", "population", "--truth", "truth", "--seed", 0, "--batch", 100, "--study", "s"
    result = result_of(*COMMANDS[job], folder, *given)
    assert result["certified"] and result["scope"] == "population"
    run("verify", "s", "--source", folder)
    run("report", "s")


def test_the_password_is_neither_kept_nor_shown(postgres, monkeypatch):
    fetch_little(monkeypatch, 10)
    name = postgres.create(TABLE, 'odd"; drop table x')
    said = run("select", postgres.url, "--table", name, "--study", "s", "--seed", 0, "--show", "text").output
    fill("s")
    said += (message := refusal("ask", "s"))
    assert "password" in message and "continue --source" in message
    said += refusal("continue", "s", "--source", postgres.url.replace(PASSWORD, f"{PASSWORD}-wrong"))
    monkeypatch.setenv("PGPASSWORD", PASSWORD)
    assert any(fill("s")["certified"] for _ in range(3))
    said += run("verify", "s", "--source", postgres.url).output + run("report", "s").output
    kept = str(sql(Path("s"), "SELECT * FROM facts")) + Path("s.html").read_text()
    assert "127.0.0.1" in kept and PASSWORD not in said + kept


def test_it_only_reads(postgres):
    with postgres.connect() as connection:
        connection.execute("CREATE SEQUENCE ticks; CREATE VIEW ticking AS SELECT nextval('ticks') AS id")
    assert "read-only transaction" in refusal("select", postgres.url, "--table", "ticking")


def test_a_connection_that_drops_during_a_scan_leaves_the_study_usable(postgres, monkeypatch):
    fetch_little(monkeypatch, 10)
    study = JOBS["select"](engine_at(postgres.url, postgres.create(TABLE, "dropping")))
    study.tell(range(len(study.ids)), oracle_for(study, TABLE)(range(len(study.ids))))
    with (
        ThreadPoolExecutor(1) as pool,
        postgres.connect() as admin,
        postgres.connect() as locker,
        locker.transaction(),
    ):
        locker.execute("LOCK dropping")
        asking = pool.submit(study.ask)
        ending = "SELECT pg_terminate_backend(pid) FROM pg_locks WHERE NOT granted"
        while not asking.done() and not admin.execute(ending).fetchall():
            time.sleep(0.01)
        with pytest.raises(SourceError, match="Cannot read dropping in the database postgres"):
            asking.result()
    assert study.run(oracle_for(study, TABLE), batch=50).certified
