"""Each job, each format and the page, once. `make test-lowest` runs this too, so it may not need pandas."""

import json
import re
import threading
from http.client import HTTPConnection
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from commands import result_of, run, spam_rows, write_csv
from PIL import Image
from sklearn.linear_model import LogisticRegression

import tiebreak
from tiebreak.data.files.reading import read_table
from tiebreak.data.files.writing import write_table
from tiebreak.labelling.session import Session
from tiebreak.labelling.web.server import Server

STUDY = "pool.tiebreak"
ANSWERED = "--truth", "truth", "--study", STUDY, "--seed", 1
FORMATS = [".csv", ".tsv", ".xlsx", ".jsonl", ".parquet"]


@pytest.fixture(autouse=True)
def pool(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = spam_rows()
    write_csv("pool.csv", rows)
    return rows


def assert_verifies_and_reports():
    run("verify", STUDY)
    run("report", STUDY, "-o", "report.html")
    assert "<svg" in Path("report.html").read_text("utf-8")


def test_select():
    result = result_of("select", "pool.csv", *ANSWERED)
    assert (result["certified"], result["best"]) == (True, "good")
    assert_verifies_and_reports()


def test_threshold():
    words = "--score", "score", "--classes", "ham,spam", *ANSWERED
    result = result_of("threshold", "pool.csv", *words)
    assert result["certified"]
    assert 0.2 < result["cut"] < 0.8
    assert_verifies_and_reports()


def test_train_on_texts():
    words = {"ham": "lunch with the team", "spam": "win a free prize"}
    write_csv("pool.csv", [{"text": f"{words[c]} {n}", "truth": c} for n in range(150) for c in words])
    assert result_of("train", "pool.csv", *ANSWERED)["certified"]
    assert tiebreak.load(STUDY).result().model.predict(["a prize", "team lunch"]).tolist() == ["spam", "ham"]
    assert_verifies_and_reports()


def test_train_with_an_estimator_that_the_study_keeps():
    truth = np.arange(300) % 2
    points = np.random.default_rng(0).normal(size=(300, 2)) + 8 * truth[:, None]
    tiebreak.train(points, estimator=LogisticRegression(), seed=1, path=STUDY)
    result = tiebreak.load(STUDY).run(truth.__getitem__, batch=20)
    assert result.model.predict(np.array([[0.0, 0.0], [8.0, 8.0]])).tolist() == [0, 1]


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_table_comes_in_and_a_sheet_goes_out_and_back(pool, suffix):
    truth = {row["id"]: row["truth"] for row in pool}
    write_table(pa.Table.from_pylist(pool), Path(f"table{suffix}"))
    run(
        "select",
        f"table{suffix}",
        "--models",
        "good,fair,poor",
        "--show",
        "text",
        "--study",
        STUDY,
        "--seed",
        1,
    )
    run("ask", STUDY, "-n", 5, "-o", f"todo{suffix}")
    ids = read_table(Path(f"todo{suffix}"))["id"].to_pylist()
    write_table(pa.table({"id": ids, "label": [truth[each] for each in ids]}), Path(f"done{suffix}"))
    run("tell", STUDY, f"done{suffix}")
    assert tiebreak.load(STUDY).labels == {int(each): truth[each] for each in ids}
    assert len(ids) == 5


@pytest.mark.parametrize("suffix", FORMATS)
def test_text_that_looks_like_markup_is_written_and_read_as_it_is(suffix):
    texts = ["two\r\nlines", "\x1b[0m", "_x000D_", "<r>a & b</r>", "\uffff", "Café 😀", "007"]
    write_table(pa.table({"id": range(len(texts)), "text": texts}), Path(f"texts{suffix}"))
    assert read_table(Path(f"texts{suffix}"), ["id"])["text"].to_pylist() == texts


def test_a_table_that_is_not_in_utf_8():
    texts = [
        "Où est ma réclamation ? Je l'ai déjà envoyée.",
        "Le colis est arrivé cassé, à côté de la boîte.",
    ]
    Path("old.csv").write_bytes("\n".join(["text", *(f'"{text}"' for text in texts * 10)]).encode("utf-16"))
    assert read_table(Path("old.csv"))["text"].to_pylist() == texts * 10


def test_a_reference_managers_export():
    Path("papers.ris").write_text("TY  - JOUR\nTI  - On labels\nAB  - Few are needed.\nER  - \n")
    assert read_table(Path("papers.ris"))["title"].to_pylist() == ["On labels"]


def test_the_page_is_served_and_takes_a_label(pool):
    Image.new("RGB", (4, 4)).save("dot.png")
    write_csv("pool.csv", [row | {"image": "dot.png"} for row in pool])
    run("select", "pool.csv", "--models", "good,fair,poor", "--show", "image", "--seed", 1)
    server = Server(Session(tiebreak.load(STUDY)), port=0, images=Path.cwd())
    thread = threading.Thread(target=server.run)
    thread.start()
    connection = HTTPConnection("127.0.0.1", server.port, timeout=30)

    def fetch(path, **body):
        method, content = ("POST", json.dumps(body)) if body else ("GET", None)
        connection.request(method, path, content, {"Content-Type": "application/json"})
        response = connection.getresponse()
        assert response.status == 200
        return response.read()

    try:
        key = re.search(r'data-study="(\w+)"', fetch("/").decode())[1]
        assert b"import" in fetch("/static/page.js")
        assert fetch("/image/3/1") == Path("dot.png").read_bytes()
        fetch("/api/deal", study=key, seat="a")
        fetch("/api/answer", study=key, seat="a", row=3, label=1)
    finally:
        connection.close()
        server.stop()
        thread.join()
    assert tiebreak.load(STUDY).labels == {3: "spam"}
