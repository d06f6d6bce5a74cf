"""An address in the wrong place never gives its password away. Every address is the test server's."""

import warnings
from pathlib import Path

import click
import pytest
from click.testing import CliRunner
from commands import refusal, run
from warehouses import JOBS, folder_of, predictions

import tiebreak
from tiebreak.cli.main import main
from tiebreak.engines.opening import engine_at
from tiebreak.phrases import quoted

TABLE = predictions(200)
FORMS = [
    "postgresql://owner:XyZ@{host}:{port}/postgres",
    "postgresql://owner:XyZ, 'XyZ\"/XyZ@XyZ?XyZ;XyZ%XyZ@{host}:{port}/postgres",
    "postgresql://owner@tenant:" + "XyZ" * 30 + "@{host}:{port}/postgres",
    "jdbc:postgresql://{host}:{port}/postgres?user=owner&password=XyZ",
    "mysql+py_mysql://:XyZ@{host}:{port}/postgres",
    "https://owner:XyZ@{host}:{port}",
    "owner:XyZ@{host}:{port}",
    r"host={host} port={port} password = 'XyZ \' XyZ'",
    "Server={host};Port={port};PWD={{XyZ XyZ}}",
]
# What each command needs to get as far as using its other options.
WORDS = {
    "select": ["preds"],
    "gate": ["preds", "--baseline", "a", "--candidate", "b"],
    "threshold": ["preds", "--score", "risk"],
    **{name: ["preds/part-0.parquet"] for name in ("estimate", "train", "plan")},
    **{name: ["s", "preds/part-0.parquet"] for name in ("tell", "predict")},
    **{name: [] for name in ("demo", "reproduce")},
}


@pytest.fixture(autouse=True)
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return JOBS["select"](engine_at(str(folder_of(TABLE, Path("preds")))), path="s")


@pytest.fixture(params=FORMS, ids=range(len(FORMS)))
def address(request, postgres):
    return request.param.format(host="127.0.0.1", port=postgres.port)


def misplacements(address):
    yield [address]
    for name in main.list_commands(None):
        words = WORDS.get(name, ["s"])
        yield from ([name, address], [name, address, "--table", "t"], [name, *words, address])
        yield from ([name, *words, f"--unknown={address}"], [name, *words, f"-o{address}"])
        for option in main.get_command(None, name).params:
            if isinstance(option, click.Option):
                yield [name, *words, option.opts[0], address]
                yield [name, *words, f"{option.opts[-1]}={address}"]


def test_no_command_prints_it_or_names_a_file_by_it(address):
    before = {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
    for words in misplacements(address):
        result = CliRunner().invoke(main, words, catch_exceptions=False)
        assert result.exit_code == 2 and "XyZ" not in result.output, (words, result.output)
    assert before == {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_no_python_error_or_warning_holds_it(address, study):
    engine = engine_at("preds")
    calls = [
        lambda: tiebreak.select(address),
        lambda: tiebreak.select(engine, address),
        lambda: tiebreak.select(engine, ids="id", models=[address]),
        lambda: tiebreak.load(address),
        lambda: tiebreak.load(Path(address)),
        lambda: study.verify(address),
        lambda: study.tell_sheet(address),
        lambda: JOBS["select"](engine, known=Path(address)),
        *(
            lambda name=name: JOBS["select"](TABLE, **{name: address})
            for name in ("ids", "shown", "known", "guess", "favourite", "scope", "seed", "classes")
        ),
    ]
    for call in calls:
        with (
            warnings.catch_warnings(action="error"),
            pytest.raises((tiebreak.TiebreakError, UserWarning)) as caught,
        ):
            call()
        assert "XyZ" not in str(caught.value)


def test_a_password_without_its_host_is_not_taken_for_a_port():
    message = refusal("select", "postgresql://127.0.0.1:XyZ/postgres", "--table", "t")
    assert "not of the form postgresql://user@host:port/database. Put" in message and "XyZ" not in message


@pytest.mark.parametrize("program", ["echo {url} >&2; false", "PGPASSWORD='s3cret word' false"])
def test_an_oracle_may_be_given_one_which_is_not_printed(program, postgres):
    message = refusal("continue", "s", "--oracle", program.format(url=postgres.url))
    assert "exit status 1" in message and "--oracle COMMAND" in message and "s3cret" not in message


def test_names_that_only_resemble_an_address_stay_as_they_are():
    names = ["vertex:claude@2024", "cloudflare-ai:chat:@cf/meta/llama", "http://localhost:8000/v1/@latest"]
    folder_of(TABLE.rename_columns(dict(zip("abc", names, strict=True))), Path("password=reset"))
    said = run("select", "password=reset", "--models", ",".join(names), "--study", "named").stderr
    assert all(quoted(name) == repr(name) and name in said for name in names)
