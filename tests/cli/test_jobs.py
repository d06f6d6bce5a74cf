import json
import shlex
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from commands import refusal, result_of, run, write_csv

import tiebreak
from tiebreak.data.files.writing import write_table

REHEARSE = ("--truth", "truth", "--seed", 1)


def changed(rows, place, **cells):
    write_csv("pool.csv", [row | cells if number == place else row for number, row in enumerate(rows)])


def test_a_rehearsal_certifies_says_what_it_read_and_writes_no_file(pool):
    done = run("select", "pool.csv", *REHEARSE)
    error = np.mean([row["good"] != row["truth"] for row in pool])
    assert done.stdout.startswith("Certified: model 'good'")
    assert f"{1 - error:.2%}: the highest of all" in done.stdout
    assert "Read 200 rows from pool.csv; models: 'good', 'fair', 'poor'; id: 'id'" in done.stderr
    assert [path.name for path in Path().iterdir()] == ["pool.csv"]


def test_a_row_with_no_truth_is_not_counted_as_right_in_hindsight(pool):
    write_csv("pool.csv", [row | {"truth": "?"} for row in pool[:4]] + pool[4:])
    wrong = sum(row["good"] != row["truth"] for row in pool[4:])
    said = run("select", "pool.csv", *REHEARSE).stdout
    assert f"is {(196 - wrong) / 200:.2%} to {1 - wrong / 200:.2%}, depending on the 4 rows" in said


def test_a_rehearsal_is_the_python_study_and_keeps_only_the_labels_asked_for(pool):
    found = result_of("select", "pool.csv", *REHEARSE, "--study", "s", "--batch", 5, "--epsilon", "2%")
    models = {name: [row[name] for row in pool] for name in ("good", "fair", "poor")}
    study = tiebreak.select(models, 0.02, seed=1)
    assert found == study.run(lambda rows: [pool[row]["truth"] for row in rows], 5, by="rehearsal").to_dict()
    kept = tiebreak.load("s")
    assert kept.labels == study.labels
    assert list(kept.shown([0])[0]) == ["text"]


@pytest.mark.parametrize("suffix", [".tsv", ".jsonl", ".parquet", ".xlsx"])
@pytest.mark.parametrize("job", [("select",), ("threshold", "--score", "score")])
def test_every_format_gives_the_same_result(pool, job, suffix):
    write_table(pa.Table.from_pylist(pool), Path(f"pool{suffix}"))
    given = *REHEARSE, "--batch", 30
    assert result_of(*job, f"pool{suffix}", *given) == result_of(*job, "pool.csv", *given)


def test_a_european_spreadsheet_with_a_padded_title_gives_the_same_result(pool):
    text = Path("pool.csv").read_text("utf-8").replace(",", ";").replace(".", ",").replace("score", " Score")
    Path("saved.csv").write_text(f"Scores, March;;;;;;\n;;;;;;\n{text}", "cp1252")
    words = ("--score", "score", *REHEARSE)
    saved, clean = (run("threshold", file, *words, "--json").stdout for file in ("saved.csv", "pool.csv"))
    assert saved.replace("Score", "score") == clean


def test_a_threshold_rehearsal_gives_the_true_costs(pool):
    words = ("threshold", "pool.csv", "--score", "score", "--fn-cost", 3, "--epsilon", 0.05, *REHEARSE)
    done = run(*words, "--json")
    scores, spam = np.array([r["score"] for r in pool]), np.array([r["truth"] == "spam" for r in pool])

    def cost(cut):
        return np.where(spam, 3 * (scores < cut), scores >= cut).mean()

    chosen, best = cost(json.loads(done.stdout)["cut"]), min(map(cost, scores))
    assert f"costs {chosen:.4g} per row, and the best cut {best:.4g}" in done.stderr
    assert "Took 'spam' for the positive class" in done.stderr


def test_a_constant_rule_is_strict_json_and_is_warned_of(pool):
    write_csv("flat.csv", [{"score": 1, "truth": 0}] * 30)
    found = result_of("threshold", "flat.csv", "--score", "score", *REHEARSE)
    assert (found["cut"], found["certified"]) == ("inf", True)
    assert "constant rule" in found["warnings"][0]


def test_an_empty_truth_is_cant_tell(pool):
    write_csv("pool.csv", [row | {"truth": ""} if n % 2 else row for n, row in enumerate(pool)])
    assert result_of("select", "pool.csv", *REHEARSE, code=4)["cant_tell"] > 0


def test_known_labels_are_kept_and_not_counted(pool):
    write_csv("pool.csv", [row | {"seen": row["truth"].upper() * (n < 3)} for n, row in enumerate(pool)])
    assert result_of("select", "pool.csv", "--known", "seen")["labels_used"] == 0
    assert tiebreak.load("pool.tiebreak").labels == {n: pool[n]["truth"] for n in range(3)}


def test_a_spent_budget_exits_4_and_the_printed_command_goes_on(pool):
    done = run("select", "pool.csv", *REHEARSE, "--budget", 3, "--study", "it's $mine", code=4)
    assert done.stdout.startswith("Not certified")
    run(*shlex.split(done.stdout.splitlines()[-1])[1:], code=4)
    found = result_of("continue", "it's $mine", "--epsilon", 0.02, code=4)
    assert (found["status"], found["labels_used"], found["epsilon"]) == ("running", 3, 0.02)
    assert found == result_of("status", "it's $mine")
    assert "with --epsilon" in refusal("continue", "it's $mine", "--max-error", 0.1)


def test_a_new_study_leaves_out_the_truth_and_is_never_overwritten(pool):
    done = run("select", "pool.csv")
    assert "'truth' looks like the true labels" in done.stderr
    assert "not used: 'score', 'truth'" in done.stderr
    assert "tiebreak ask pool.tiebreak -n 50 -o todo.csv" in done.stdout
    before = Path("pool.tiebreak").read_bytes()
    assert "never overwritten" in refusal("select", "pool.csv")
    assert Path("pool.tiebreak").read_bytes() == before


@pytest.mark.parametrize(
    ("cells", "words", "message"),
    [
        ({"id": "0002"}, (), "line 7: the id '0002' is a duplicate of line 4"),
        ({"id": " "}, (), "line 7: the id is empty"),
        ({"score": "NaN"}, (), "line 7: the 'score' of id '0005' is missing or NaN"),
        ({"truth": "spma"}, ("--truth", "truth"), "line 7: the truth 'spma' is not one of"),
        ({"good": "spma"}, ("--known", "good"), "line 7: the known label 'spma'"),
        ({}, ("--epsilon", 0), "epsilon must be"),
        ({}, ("--delta", 1), "delta must be"),
        ({}, ("--epsilon", "small"), "not a number"),
        ({}, ("--method", "magic"), "method must be"),
        ({}, ("--id", "key"), "no column 'key' for --id"),
        ({}, ("--truth", "score"), "both --truth and --score"),
        ({}, ("--truth", "truth", "--show", "truth"), "Nobody may see"),
        ({}, ("--truth", "truth", "--oracle", "true"), "Give one of them"),
        ({}, ("--oracle-timeout", "nan"), "--oracle-timeout must be"),
        ({}, ("--study", "nowhere/s"), "Cannot create"),
    ],
)
def test_bad_input_exits_2_and_leaves_no_study(pool, cells, words, message):
    changed(pool, 5, **cells)
    job = ("threshold", "pool.csv", "--score", "score", "--classes", "ham,spam")
    assert message in refusal(*job, *words, *([] if "--study" in words else ["--study", "s"]))
    assert not Path("s").exists()


def test_a_nan_score_in_parquet_is_named(pool):
    pq.write_table(pa.table({"score": [0.5, float("nan")]}), "a.parquet")
    assert "row 2: the 'score' is missing or NaN" in refusal("threshold", "a.parquet", "--score", "score")


def test_missing_and_foreign_files_are_named(pool):
    assert "no file at other.csv" in refusal("select", "other.csv")
    assert "pool.csv is not Parquet" in refusal("select", ".")
    assert "not a Tiebreak study" in refusal("status", "pool.csv")


def test_users_text_is_neither_markup_nor_a_control_code(pool):
    name = "[bold]\x1b]0;title\x07"
    write_csv(f"{name}.csv", [{name: row["good"], "b": row["poor"], "truth": row["truth"]} for row in pool])
    output = run("select", f"{name}.csv", *REHEARSE).output
    assert output.count(r"[bold]\x1b]0;title\x07") >= 3
    assert not {"\x1b", "\x07"} & set(output)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"score": [b"\xff", b"\xfe"]}, "not a finite number"),
        ({"id": [b"\xff", b"\xfe"]}, "neither text nor numbers"),
        ({"id": pa.array([2**63] * 2, pa.uint64())}, "row 2: the id '9223372036854775808' is a duplicate"),
    ],
)
def test_parquet_columns_of_unusual_types_are_refused_plainly(pool, cells, message):
    pq.write_table(pa.table({"score": [0.1, 0.2]} | cells), "a.parquet")
    assert message in refusal("threshold", "a.parquet", "--score", "score")


def test_select_by_a_loss_reads_numbers_as_people_write_them(tmp_path):
    lines = [f"{n % 5},5;{n % 5},4;{4 - n % 5},0" for n in range(300)]
    (file := tmp_path / "ratings.csv").write_text("\n".join(["truth;near;far", *lines]))
    words = "select", file, "--truth", "truth", "--loss", "squared", "--loss-range", 0, 5, "--json"
    assert "--models" in run(*words, code=2).stderr
    result = json.loads(run(*words, "--models", "far,near").stdout)
    assert (result["best"], result["loss"], result["certified"]) == ("near", "squared", True)


def test_models_that_are_named_like_the_truth_are_pointed_out_and_can_be_named(pool):
    write_csv("a.csv", [{"text": row["text"], "truth": row["good"], "label": row["poor"]} for row in pool])
    message = refusal("select", "a.csv")
    assert "'truth' looks like the true labels" in message
    assert "'label' looks like the true labels" in message
    assert (
        "models: 'truth', 'label'; shown: 'text'" in run("select", "a.csv", "--models", "truth,label").stderr
    )


def test_one_named_model_is_taken_and_a_likely_id_is_pointed_out(pool):
    write_csv(
        "a.csv", [{"Ticket ID": row["id"], "text": row["text"], "gpt": row["good"]} for row in pool[:4]]
    )
    done = run("select", "a.csv", "--models", "gpt")
    assert "models: 'gpt'" in done.stderr
    assert "to use 'Ticket ID', name it in --id" in done.stderr
    assert "only one model" in done.stdout


def test_stray_answers_get_the_option_that_leaves_them_out(pool):
    names = {"ham": "fine, it's ham", "spam": "spam"}
    rows = [{name: names[row[name]] for name in ("good", "fair", "poor")} for row in pool]
    write_csv("a.csv", [row | {"poor": f"Sorry, not {n}"} if n < 40 else row for n, row in enumerate(rows)])
    lines = run("select", "a.csv").stderr.splitlines()
    assert "Created the study a.tiebreak, with 42 classes." in lines
    advice = shlex.split(next(line for line in lines if line.startswith("  --classes")))
    assert "stray" not in run("select", "a.csv", *advice, "--study", "s").stderr
    assert tiebreak.load("s").classes == list(names.values())


def test_rare_positives_get_the_command_for_a_smaller_epsilon(pool):
    write_csv("rare.csv", [{"score": n, "truth": int(n >= 995)} for n in range(1000)])
    done = run("threshold", "rare.csv", "--score", "score", *REHEARSE, "--study", "s")
    advice = next(line for line in done.stdout.splitlines() if line.startswith("  tiebreak continue"))
    assert result_of(*shlex.split(advice)[1:], code=4)["epsilon"] < 0.005


def test_a_slip_in_the_classes_is_pointed_out(pool):
    assert (
        "often answer 'spam', which is not among the classes"
        in run("select", "pool.csv", "--classes", "ham,spma").stderr
    )
    changed(pool, 5, good="No idea")
    assert "lacks" not in run("select", "pool.csv", "--classes", "HAM,spam", "--study", "s").stderr


@pytest.mark.parametrize(("words", "shown"), [((), ["text"]), (("--show", "poor"), ["poor"])])
def test_a_model_that_is_left_out_is_not_shown_unless_asked_for(pool, words, shown):
    run("select", "pool.csv", "--models", "good,fair", *words)
    assert list(tiebreak.load("pool.tiebreak").shown([0])[0]) == shown


def test_a_rehearsal_takes_the_class_that_scores_higher_for_positive(pool):
    write_csv("risk.csv", [row | {"truth": {"ham": "ok", "spam": "fraud"}[row["truth"]]} for row in pool])
    assert (
        "Took 'fraud' for the positive" in run("threshold", "risk.csv", "--score", "score", *REHEARSE).stderr
    )
