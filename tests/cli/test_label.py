import os
import re
import signal
import subprocess
import sys

import httpx
import pytest
from click.testing import CliRunner
from labelled_pools import ROWS, finish, loss_study, naming_study, select_study, truth

import tiebreak
from tiebreak.cli.main import main
from tiebreak.cli.terminal import Terminal
from tiebreak.labelling.session import Session
from tiebreak.labelling.web.server import Server
from tiebreak.study.loop import offer
from tiebreak.study.store import Store

COMMAND = [sys.executable, "-c", "from tiebreak.cli.main import main; main()"]
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals and pseudo-terminals")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "s.tiebreak"


def type_in(study, keys):
    outcome = CliRunner().invoke(main, ["label", str(study.path), "--terminal", "--by", "Ann"], input=keys)
    assert outcome.exit_code == 0, outcome.output
    return outcome.output


def told(study):
    return [answer.label for answer in study.history()]


def client(link):
    """A function that posts to the page at `link` as one of its tabs would."""
    web = httpx.Client(base_url=link, trust_env=False, timeout=90)
    key = re.search(r'data-study="(\w+)"', web.get("/").text)[1]
    return web, lambda action, **body: web.post(
        f"/api/{action}", json={"study": key, "seat": "a"} | body
    ).json()


def test_the_terminal_has_the_pages_keys(path):
    study = select_study(path)
    first = study.ask()[0]
    output = type_in(study, "2u1x?h22q1")
    assert told(study) == ["spam", None, "ham", tiebreak.SKIP, "spam"]
    assert study.labels[first] == "spam"
    assert {answer.by for answer in study.history()} == {"Ann"}
    assert f"message {first}" in output
    assert not re.search("sharp|blunt", output)
    assert list(path.parent.iterdir()) == [path]


def test_the_terminal_keeps_an_answer_for_a_row_that_went_to_someone_else(path, capsys):
    study = select_study(path)
    first = study.ask()[0]

    def slow_keys():
        tiebreak.load(path).tell([first], ["ham"], by="Bo")
        yield from "2q"

    Terminal(Session(study), slow_keys(), "Ann").run()
    assert [opinion[:3] for opinion in study.second_opinions()] == [(first, "spam", "Ann")]
    assert "kept as a second opinion" in " ".join(capsys.readouterr().out.split())


def test_a_key_pressed_during_a_save_goes_to_the_row_that_was_on_show(path):
    study = select_study(path)
    first, second = study.ask(2)

    def slow_keys():
        tiebreak.load(path).tell([second], ["ham"], by="Bo")
        yield from "12q"

    Terminal(Session(study), slow_keys(), "Ann").run()
    assert study.labels == {first: "ham", second: "ham"}
    assert [opinion[:3] for opinion in study.second_opinions()] == [(second, "spam", "Ann")]


def test_the_terminal_ends_on_the_certificate(path, capsys):
    study = select_study(path)

    def right_keys():
        while True:
            yield truth("12")[int(re.findall(r"^Row (\d+)", capsys.readouterr().out, re.MULTILINE)[-1])]

    Terminal(Session(study), right_keys(), None).run()
    assert "Certified: model 'sharp'" in type_in(study, "")


def test_the_terminal_puts_off_notes_settles_and_releases(path, tmp_path):
    study = select_study(path, budget=5)
    study.ask_sheet(tmp_path / "bo.csv", 2)
    sent, _, disputed, first, second = study.ask(5)
    offer(study, [disputed] * 2, ["ham", "spam"], ["Bo", "Cy"])
    output = type_in(study, "nodd?\nl" + "12" + "h11" + "1" + "2")
    assert [answer.row for answer in study.history()] == [disputed, second, first, sent]
    assert "Disagreement, open: against 'spam' by Cy" in output and ": odd?" in output
    assert "[1] The sheet bo.csv holds 2 rows until" in output
    assert study.disagreements()[0].state == "upheld"


def test_typed_classes_in_the_terminal(path):
    study = select_study(path, classes=[f"topic {letter}" for letter in "abcdefghijqu"])
    output = type_in(study, "Q\n" + "top\t\n" + "zz\n\x7f\x7f?" + "\x1b[D" + "+quiz\n" + "\x1bq" + "a\n")
    assert told(study) == ["topic q", "topic b", tiebreak.SKIP, None, "quiz"]
    assert "No class matches 'zz'" in output


def test_names_stay_names_in_a_study_that_began_without_classes(path):
    study = naming_study(path)
    type_in(study, "ham\nlunch\nHam\n" + "2\n" + "\x1b2u1" + "refund\n")
    assert told(study) == ["ham", "lunch", "ham", "lunch", "lunch", None, "ham", "refund"]
    type_in(study, "urgent\n2fa\n" + "oops\x1bquiz\n")
    assert told(study)[8:] == ["urgent", "2fa", "quiz"]


def test_typos_use_up_no_keys_in_the_terminal_and_a_name_may_start_with_a_plus(path):
    study = naming_study(path)
    output = type_in(study, "+ve\n" + "lgoin\n\x1b[D" + "login\n" + "2\n" + "7\n")
    assert told(study) == ["+ve", "lgoin", None, "login", "login"]
    assert "No class has the key 7" in output


def test_part_of_a_name_finds_its_class_in_the_terminal(path):
    study = naming_study(path)
    study.tell([0, 1, 2], ["billing", "sea_lion", "not urgent"])
    output = type_in(study, "bil\nsea lion\n" + "urgent\n\x1b[A\n" + "\x1b[D")
    assert told(study)[3:] == ["billing", "sea_lion", "urgent", None]
    assert "'urgent' may be 'not urgent' or a new class" in output
    assert "[4] urgent" not in output.partition("Undid 'urgent' for row")[2]


def test_undo_in_the_terminal_does_not_reach_past_an_answer_that_changed_nothing(path):
    study = select_study(path)
    output = type_in(study, "12" + "h21u" + "h12u")
    assert told(study) == ["ham", "spam"]
    assert output.count("changed no label") == 2


def test_an_undo_that_failed_in_the_terminal_is_still_the_next_one(path, monkeypatch):
    study, withdraw = select_study(path), tiebreak.Study.withdraw

    def fail_once(*arguments, **options):
        monkeypatch.setattr(tiebreak.Study, "withdraw", withdraw)
        raise tiebreak.StudyFileError("The disk is full.")

    monkeypatch.setattr(tiebreak.Study, "withdraw", fail_once)
    type_in(study, "12u\x1bu")
    assert list(study.labels.values()) == ["ham"]


def test_the_terminal_corrects_a_finished_study(path):
    study = select_study(path)
    finish(study)
    row = study.history()[-1].row
    assert "The study has finished" in type_in(study, "1h1?q")
    assert study.history()[-1][:3] == (row, tiebreak.SKIP, "Ann")


def test_enter_after_each_key_does_not_close_the_history(path):
    study = select_study(path)
    type_in(study, "1\nh\n1\n2\n")
    assert list(study.labels.values()) == ["spam"]


def test_the_terminal_copes_with_its_encoding(path):
    select_study(path, shown={"text": ["спам"] * ROWS})
    arguments = ["label", str(path), "--terminal"]
    assert r"\u0441" in CliRunner(charset="cp1252").invoke(main, arguments, input="1").output
    outcome = CliRunner().invoke(main, arguments, input=b"\xff\xfe1\x00")
    assert outcome.exit_code == 2
    assert "not utf-8 text" in outcome.output


def test_typed_numbers_in_the_terminal(capsys):
    study = loss_study()
    Terminal(Session(study), iter(["x", "enter", *"-0.5", "enter"]), None).run()
    assert "Not saved" in capsys.readouterr().out
    assert told(study) == [-0.5]


def test_an_arrow_is_not_its_letter(path):
    study = select_study(path, classes=("A", "B"))
    type_in(study, "\x1b[A\x1b[1;5Bb")
    assert told(study) == ["B"]


def test_cells_cannot_give_the_terminal_orders(path):
    order = "\x1b]0;title\x07\x9b2J"
    study = select_study(
        path, ("ham" + order, "spam"), shown={order: [order] * ROWS}, ids=[f"{order}{n}" for n in range(ROWS)]
    )
    output = type_in(study, "1h1")
    assert "title" in output
    assert not set(output) & set("\x1b\x07\x9b")


def test_a_failed_save_in_the_terminal_can_be_retried(path, monkeypatch):
    study, append = select_study(path), Store.append

    def fail_once(*arguments):
        monkeypatch.setattr(Store, "append", append)
        raise tiebreak.StudyFileError("The disk is full.")

    monkeypatch.setattr(Store, "append", fail_once)
    output = type_in(study, "21\n")
    assert output.index("Not saved. The disk is full.") < output.index("Saved row")
    assert told(study) == ["spam"]


@posix_only
def test_a_real_terminal_takes_keys_without_enter_and_is_restored(path):
    import termios

    study, (ours, theirs) = select_study(path), os.openpty()
    settings = termios.tcgetattr(theirs)
    with subprocess.Popen(
        [*COMMAND, "label", path, "--terminal"], stdin=theirs, stdout=subprocess.PIPE
    ) as run:
        next(line for line in run.stdout if b"quit" in line)
        os.write(ours, b"12q")
        assert run.wait(60) == 0
    assert told(study) == ["ham", "spam"]
    assert termios.tcgetattr(theirs) == settings


@posix_only
def test_the_command_serves_on_loopback_until_interrupted(path):
    study = select_study(path)
    arguments = ["label", path, "--no-browser", "--port", "0", "--by", "Ann"]
    with subprocess.Popen([*COMMAND, *arguments], stdout=subprocess.PIPE, text=True) as run:
        try:
            link = next(line.strip() for line in run.stdout if "http" in line)
            assert link.startswith("http://127.0.0.1:")
            _, post = client(link)
            post("answer", row=post("deal")["hand"][0]["row"], label=1)
        finally:
            run.send_signal(signal.SIGINT)
        goodbye = run.communicate(timeout=60)[0]
    assert run.returncode == 0
    assert "1 label so far" in goodbye
    assert not re.search("sharp|blunt", goodbye)
    assert study.history()[0][1:3] == ("spam", "Ann")
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize(
    ("options", "message"),
    [(["--terminal", "--port", "0"], "--port is for the page"), (["--images", "nowhere"], "does not exist")],
)
def test_options_that_cannot_work_are_refused(path, options, message):
    select_study(path)
    outcome = CliRunner().invoke(main, ["label", str(path), *options])
    assert outcome.exit_code == 2
    assert message in outcome.output


def test_the_demo_shows_digits_and_is_short(monkeypatch):
    from concurrent.futures import ThreadPoolExecutor

    from tiebreak.cli.demos.digits import demo_pool

    digits, run = demo_pool().truth, Server.run

    def read_digits(server):
        with ThreadPoolExecutor() as background:
            background.submit(run, server)
            try:
                web, post = client(server.link)
                while hand := post("deal")["hand"]:
                    assert web.get(hand[0]["fields"][0]["image"]).content.startswith(b"\x89PNG")
                    post("answer", row=hand[0]["row"], label=int(digits[hand[0]["row"]]))
            finally:
                server.stop()

    monkeypatch.setattr(Server, "run", read_digits)
    output = (
        CliRunner()
        .invoke(main, ["demo", "--label", "--no-browser", "--port", "0"], catch_exceptions=False)
        .output
    )
    assert "Certified: model 'support vectors'" in output
    assert "cannot be shown" not in output
    assert int(re.search(r"Used (\d+) labels", output)[1]) <= 80


def test_the_demo_of_grades_is_short(monkeypatch):
    from concurrent.futures import ThreadPoolExecutor

    from tiebreak.cli.demos.outputs import true_grade

    run = Server.run

    def grade(server):
        with ThreadPoolExecutor() as background:
            background.submit(run, server)
            try:
                _, post = client(server.link)
                while hand := post("deal")["hand"]:
                    assert "prompt" not in str(hand)
                    shown = {field["name"]: field["text"] for field in hand[0]["fields"]}
                    post(
                        "answer", row=hand[0]["row"], label=true_grade(shown | {"output": hand[0]["own"][0]})
                    )
            finally:
                server.stop()

    monkeypatch.setattr(Server, "run", grade)
    words = ["demo", "--grades", "--label", "--no-browser", "--port", "0"]
    output = CliRunner().invoke(main, words, catch_exceptions=False).output
    assert "Certified: model 'prompt B'" in output
    assert int(re.search(r"Used (\d+) grades", output)[1]) <= 70
