import re
from pathlib import Path

import pytest
from labelled_pools import ROWS, finish, select_study, threshold_study
from starlette.testclient import TestClient

import tiebreak
from tiebreak.labelling.session import Session
from tiebreak.labelling.web.app import make_app
from tiebreak.labelling.web.guard import Access
from tiebreak.labelling.web.server import Server


class Tab:
    """A client that calls the application directly, without a socket."""

    def __init__(self, study, access=None, images=None):
        access = access or Access("127.0.0.1")
        app = make_app(Session(study), access, images=images, by="Ann", next_steps=lambda result: [])
        self.client = TestClient(app, base_url="http://127.0.0.1:8437")
        self.page = self.client.get("/", params={"token": access.token or ""})
        self.key = re.search(r'data-study="(\w+)"', self.page.text)[1]

    def post(self, action, headers=None, **fields):
        body = {"study": self.key, "seat": "a"} | fields
        return self.client.post(f"/api/{action}", json=body, headers=headers)


def test_a_tab_outlasts_a_restart_but_not_a_study_made_anew(tmp_path):
    path = tmp_path / "s.tiebreak"
    key = Tab(select_study(path)).key
    assert Tab(tiebreak.load(path)).post("answer", study=key, row=3, label=1).status_code == 200
    path.unlink()
    anew = select_study(path, shown={"text": ["another message"] * ROWS})
    assert Tab(anew).post("answer", study=key, row=3, label=1).status_code == 410


def test_an_acknowledged_answer_is_in_the_file(tmp_path):
    tab = Tab(select_study(tmp_path / "s.tiebreak"))
    assert tab.post("answer", row=3, label=1).status_code == 200
    assert tab.post("answer", row=4, label=None, by="Bo").status_code == 200
    history = tiebreak.load(tmp_path / "s.tiebreak").history()
    assert [line[:3] for line in history] == [(3, "spam", "Ann"), (4, tiebreak.SKIP, "Bo")]


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.example"},
        {"Host": "localhost.other.example:8437"},
        {"Host": "other.example:8437", "Origin": "http://other.example:8437"},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:9999"},
        {"Origin": "null"},
    ],
)
@pytest.mark.parametrize("host", ["127.0.0.1", "0.0.0.0"])
def test_a_foreign_host_or_origin_is_refused(host, headers):
    study = select_study()
    tab = Tab(study, Access(host))
    assert tab.post("answer", headers, row=3, label=1).status_code == 403
    for path in ("/", "/static/page.js", "/image/0/0"):
        assert tab.client.get(path, headers=headers).status_code == 403
    assert study.labels == {}


@pytest.mark.parametrize("host", ["localhost:8437", "[::1]:8437", "127.0.0.1:9000", "localhost"])
def test_its_own_names_work_on_a_forwarded_port_too(host):
    assert Tab(select_study()).post("deal", {"Host": host, "Origin": f"http://{host}"}).status_code == 200


@pytest.mark.parametrize("host", ["127.0.0.1", "::1", "LocalHost"])
def test_loopback_needs_no_token(host):
    assert "token" not in Access(host).link(8437)


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "192.0.2.1", "desk.example"])
def test_any_other_address_needs_the_token(host):
    access = Access(host)
    assert access.link(8437).endswith(f":8437/?token={access.token}")
    tab = Tab(select_study(), access)
    assert "token" not in str(tab.page.url)
    assert tab.post("deal").status_code == 200
    tab.client.cookies.clear()
    assert tab.post("deal").status_code == 403
    for path in ("/", "/?token=", "/?token=wröng", "/static/page.js", "/image/0/0"):
        assert tab.client.get(path).status_code == 403


def test_the_page_may_load_nothing_but_its_own_files():
    policy = Tab(select_study()).page.headers["Content-Security-Policy"]
    assert policy.startswith("default-src 'none'")
    assert {source for rule in policy.split("; ") for source in rule.split()[1:]} == {"'self'", "'none'"}


@pytest.mark.parametrize(
    ("fields", "status"),
    [
        ({"row": "3"}, 400),
        ({"row": ROWS}, 422),
        ({"label": 2}, 400),
        ({"label": "eggs"}, 422),
        ({"label": "x" * 200_000}, 413),
        ({"seat": "../a"}, 400),
        ({"seen": [0, -1, 0]}, 400),
        ({"study": "an earlier one"}, 410),
        ({"text": "an earlier study's class"}, 410),
    ],
)
def test_a_bad_answer_changes_nothing(fields, status):
    study = select_study()
    assert Tab(study).post("answer", **{"row": 3, "label": 1} | fields).status_code == status
    assert study.history() == []


def test_only_json_is_taken():
    tab = Tab(select_study())
    assert tab.post("deal", {"Content-Type": "text/plain"}).status_code == 415
    broken = tab.client.post("/api/deal", content="{", headers={"Content-Type": "application/json"})
    assert broken.status_code == 400


def test_the_leader_is_sent_only_at_the_end():
    study = select_study()
    tab = Tab(study)
    tab.post("answer", row=3, label=1)
    sent = tab.page.text + "".join(tab.post(action).text for action in ("deal", "progress", "history"))
    assert "message 3" in sent
    assert not re.search("sharp|blunt", sent)
    finish(study)
    assert tab.post("deal").json()["result"]["headline"] == "Choose sharp"


def test_scores_and_the_cut_are_not_sent():
    tab = Tab(threshold_study())
    view = tab.post("deal").json()
    assert view["result"] is None
    assert [card["fields"] for card in view["hand"]] == [[], [], []]
    assert not re.search("score|cut", tab.post("progress").text)


def test_images_come_only_from_the_folder(tmp_path):
    folder, outside = tmp_path / "images", tmp_path / "outside.png"
    (folder / "cats").mkdir(parents=True)
    (folder / "cats" / "1.PNG").write_text("a cat")
    (folder / "notes.txt").write_text("private")
    outside.write_text("private")
    (folder / "link.png").symlink_to(outside)
    allowed = ["cats/1.PNG", "cats\\1.PNG", str(folder / "cats" / "1.PNG")]
    others = ["../outside.png", str(outside), "link.png", "notes.txt", "gone.png", "\0.png", "x" * 5000]
    study = select_study(shown={"file": (allowed + others) * (ROWS // 10)})

    tab = Tab(study, images=folder)
    served = [tab.client.get(f"/image/{row}/1").text for row in range(10)]
    assert served == ["a cat"] * 3 + ["Not Found"] * 7
    assert {tab.client.get(path).status_code for path in (f"/image/{ROWS}/1", "/image/0/2")} == {404}
    cat, stray, notes = tab.post("deal", keep=[0, 3, 6]).json()["hand"]
    assert "cats" not in str(cat)
    assert "outside" not in str(stray) and "not in the folder" in stray["fields"][0]["fault"]
    assert [(field["name"], field["text"]) for field in notes["fields"]] == [("file", "notes.txt")]
    assert Tab(study).client.get("/image/0/1").status_code == 404


def test_an_id_can_name_the_image(tmp_path):
    (tmp_path / "cat0.png").write_text("a cat")
    tab = Tab(select_study(ids=[f"cat{row}.png" for row in range(ROWS)]), images=tmp_path)
    card = tab.post("deal", keep=[0]).json()["hand"][0]
    assert tab.client.get(card["fields"][0]["image"]).text == "a cat"
    assert "cat0" not in str(card)
    tab.post("answer", row=0, label=0)
    assert tab.post("history", search="cat0").json()["total"] == 0
    tab.post("answer", seat="b", row=0, label=1, correct=True, by="Bo")
    refusal = tab.post("undo", kind="label", line=0, row=0)
    assert refusal.status_code == 409 and "cat0" not in refusal.text


@pytest.mark.parametrize(
    ("cell", "folder", "warning"),
    [
        ("cats/1.png", "photos", ""),
        ("cats/1.png", "photos/cats", r"50 of the 50 pictures .* photos/cats/cats/1.png. Its file is not in"),
        ("cats/1.tiff", "photos", r"\.tiff files are not shown"),
        ("cats/1.png", None, "add --images"),
        ("a cat", "photos", "may show nothing"),
        ("a cat", None, ""),
    ],
)
def test_the_start_warns_of_pictures_that_will_not_show(tmp_path, monkeypatch, cell, folder, warning):
    monkeypatch.chdir(tmp_path)
    Path("photos/cats").mkdir(parents=True)
    Path("photos/cats/1.png").touch()
    tab = Tab(select_study(shown={"photo": [cell] * ROWS}), images=folder and Path(folder))
    assert re.search(warning or "^$", tab.client.app.state.warning)


def test_a_message_that_ends_in_a_files_name_stays_text(tmp_path):
    tab = Tab(select_study(shown={"text": ["see error.png"] + ["hello"] * (ROWS - 1)}), images=tmp_path)
    assert tab.post("deal", keep=[0]).json()["hand"][0]["fields"][0]["text"] == "see error.png"


def test_a_port_in_use_is_named():
    session = Session(select_study())
    first = Server(session, port=0)
    assert first.link == f"http://127.0.0.1:{first.port}/"
    with pytest.raises(tiebreak.TiebreakError, match=f"{first.port}.*another --port"):
        Server(session, port=first.port)
