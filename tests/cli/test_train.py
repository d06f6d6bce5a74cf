import pytest
from commands import read_csv, refusal, result_of, run, write_csv

REHEARSE = ("--truth", "truth", "--max-error", "10%", "--batch", 25, "--seed", 1)


@pytest.fixture
def reviews(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    words = {"good": ["fine", "great", "lovely"], "bad": ["poor", "awful", "dull"]}
    rows = [
        {
            "id": f"{n:03}",
            "text": f"=a {words[truth][n % 3]} stay in room {n}",
            "source": "web",
            "truth": truth,
        }
        for n, truth in enumerate(["good", "bad"] * 200)
    ]
    write_csv("reviews.csv", rows)
    return rows


def test_a_rehearsal_says_what_it_read_and_how_good_it_was(reviews):
    done = run("train", "reviews.csv", *REHEARSE)
    assert "text: 'text'; id: 'id'; truth: 'truth'" in done.stderr
    assert "Certified: all 400 rows are labelled" in done.stdout
    assert "0.00% of the labels are wrong" in done.stdout


def test_export_verify_and_predict(reviews):
    result = result_of("train", "reviews.csv", "--study", "s.tiebreak", *REHEARSE)
    assert "misleads" in run("export", "s.tiebreak", "-o", "out.csv").stdout
    rows = read_csv("out.csv")
    assert list(rows[0]) == ["id", "text", "source (original)", "label", "source", "confidence"]
    assert [(row["id"], row["label"]) for row in rows] == [(row["id"], row["truth"]) for row in reviews]
    assert sum(row["source"] == "human" for row in rows) == result["labels_used"]
    assert all((row["confidence"] == "") == (row["source"] == "human") for row in rows)
    assert rows[0]["text"].startswith("'=")
    assert "Verified" in run("verify", "s.tiebreak").stdout

    write_csv("new.csv", [{"Text": "an awful night"}, {"Text": "a lovely view"}])
    assert "not certified" in run("predict", "s.tiebreak", "new.csv", "-o", "new-out.csv").stdout
    assert [row["label"] for row in read_csv("new-out.csv")] == ["bad", "good"]
    assert "--force" in refusal("predict", "s.tiebreak", "new.csv", "-o", "new.csv")
    write_csv("other.csv", [{"body": "an awful night"}])
    assert "no column 'text'" in refusal("predict", "s.tiebreak", "other.csv")


def test_labelling_by_sheets_from_no_classes(reviews):
    assert "'truth' looks like the true labels" in run("train", "reviews.csv", "--seed", 1).stderr
    assert "no labels yet" in refusal("predict", "reviews.tiebreak", "reviews.csv")
    truth = {row["id"]: row["truth"] for row in reviews}
    for _ in range(4):
        if result_of("status", "reviews.tiebreak")["certified"]:
            break
        run("ask", "reviews.tiebreak", "-n", 60, "-o", "todo.csv")
        write_csv("todo.csv", [row | {"label": truth[row["id"]]} for row in read_csv("todo.csv")])
        run("tell", "reviews.tiebreak", "todo.csv")
    assert result_of("status", "reviews.tiebreak")["certified"]


def test_the_truth_cannot_be_a_feature(reviews):
    assert "cannot serve as both" in refusal("train", "reviews.csv", "--truth", "truth", "--text", "truth")


def test_a_models_guesses_never_come_back_as_answers(reviews):
    run("train", "reviews.csv", "--study", "old.tiebreak", "--budget", 25, *REHEARSE, code=4)
    run("export", "old.tiebreak", "-o", "out.csv")
    run("train", "reviews.csv", "--study", "new.tiebreak", "--classes", "good,bad")
    for study in ("old.tiebreak", "new.tiebreak"):
        assert "Left out 375 labels" in run("tell", study, "out.csv").stdout
        result = result_of("status", study)
        assert (result["labels_used"], result["certified"]) == (25, False)
    restarted = result_of("train", "out.csv", "--known", "label", "--features", "text")
    assert (sum(restarted["human_counts"].values()), restarted["certified"]) == (25, False)

    rows = read_csv("out.csv")
    next(row for row in rows if row["source"] == "model")["source"] = "human"
    write_csv("out.csv", rows)
    assert "Saved 1 new label " in run("tell", "new.tiebreak", "out.csv").stdout


def test_the_users_own_source_column_holds_no_answer_back(reviews):
    write_csv("reviews.csv", [row | {"source": "model"} for row in reviews])
    run("train", "reviews.csv", "--classes", "good,bad")
    run("ask", "reviews.tiebreak", "-n", 5, "-o", "todo.csv")
    write_csv("todo.csv", [row | {"label": "good"} for row in read_csv("todo.csv")])
    assert "Saved 5 new labels" in run("tell", "reviews.tiebreak", "todo.csv").stdout


def test_a_guess_is_hidden_from_labellers_and_not_needed_to_predict(reviews):
    write_csv("reviews.csv", [row | {"llm": row["truth"] if n % 7 else ""} for n, row in enumerate(reviews)])
    assert "may not see" in refusal("train", "reviews.csv", "--guess", "llm", "--show", "text,llm")
    assert "as both" in refusal("train", "reviews.csv", "--guess", "llm", "--features", "text,llm")
    assert "guess: 'llm'" in run("train", "reviews.csv", "--guess", "LLM").stderr
    run("ask", "reviews.tiebreak", "-n", 5, "-o", "todo.csv")
    assert "llm" not in read_csv("todo.csv")[0]

    assert result_of("train", "reviews.csv", "--guess", "llm", "--study", "s.tiebreak", *REHEARSE)[
        "certified"
    ]
    assert "Verified" in run("verify", "s.tiebreak").stdout
    write_csv("new.csv", [{"text": "an awful night"}, {"text": "a lovely view"}])
    run("predict", "s.tiebreak", "new.csv", "-o", "new-out.csv")
    assert [row["label"] for row in read_csv("new-out.csv")] == ["bad", "good"]


def test_a_column_of_known_labels_for_every_row_points_to_the_guess(reviews):
    done = run("train", "reviews.csv", "--known", "truth")
    assert "as --guess" in " ".join((done.stdout + done.stderr).split())


def test_a_guess_and_its_confidence_need_no_other_column(reviews):
    rows = [
        {"llm": row["truth"] if n % 8 else "bad", "sure": "90%" if n % 8 else "40%", "truth": row["truth"]}
        for n, row in enumerate(reviews)
    ]
    write_csv("judged.csv", rows)
    hints = ("train", "judged.csv", "--guess", "llm", "--confidence", "sure")
    done = run(*hints, "--study", "s.tiebreak", *REHEARSE)
    assert "guess: 'llm'; confidence: 'sure'" in done.stderr
    assert "Verified" in run("verify", "s.tiebreak").stdout
    run("export", "s.tiebreak", "-o", "out.csv")
    assert list(read_csv("out.csv")[0]) == ["id", "label", "source", "confidence"]
    assert "no model for new rows" in refusal("predict", "s.tiebreak", "judged.csv")
    assert "may not see the --confidence" in refusal(*hints, "--show", "sure")
    assert "Give --guess too" in refusal("train", "judged.csv", "--confidence", "sure")
    write_csv("judged.csv", [*rows[:3], rows[3] | {"sure": "high"}])
    assert "line 5: the confidence 'high' is not a number" in refusal(*hints)
