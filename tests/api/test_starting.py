"""A claim about models gets every kind of table, and a command, without code of its own for them."""

import json
from pathlib import Path

import click
import pyarrow as pa
import pytest
from click.testing import CliRunner
from commands import spam_rows, write_csv
from warehouses import folder_of

import tiebreak
from tiebreak import TiebreakWarning, registry
from tiebreak.api.starting import draft_on_models, start_on_models
from tiebreak.claims.gap import gap_options
from tiebreak.cli.files.options import MODEL_OPTIONS, MODELS, read_models
from tiebreak.cli.flow import run_job
from tiebreak.cli.options import job_options_for_files
from tiebreak.engines.opening import engine_at

NAMES = ["good", "fair", "poor"]
TABLE = pa.Table.from_pylist(spam_rows())
LONG = [{"id": row["id"], "model": name, "output": row[name]} for name in NAMES for row in spam_rows()]
OPTIONS = gap_options(0.05, "pool", "betting", None)


def pick(predictions, **arguments):
    return start_on_models("pick", 0.05, OPTIONS, predictions, own_options=counted_models, **arguments)


def counted_models(options):
    return {"count": len(options["models"])}


@click.command(params=[MODELS, *MODEL_OPTIONS])
@job_options_for_files
def pick_command(options, **given):
    run_job(read_models(options, **given), pick)


@pytest.fixture(autouse=True)
def registered(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    entry = registry.Entry("pick", "tiebreak.claims.select.claim:SelectClaim")
    monkeypatch.setattr(registry, "CLAIMS", [*registry.CLAIMS, entry])


def in_engine():
    pytest.importorskip("duckdb")
    return engine_at(str(folder_of(TABLE, Path("folder"))))


@pytest.mark.parametrize(
    ("table", "arguments"),
    [
        (lambda: TABLE, {"models": NAMES}),
        (lambda: TABLE, {"models": NAMES, "grades": ["fail", "pass"]}),
        (lambda: LONG, {"model_column": "model"}),
        (in_engine, {"models": NAMES}),
    ],
    ids=["classes", "grades", "long", "engine"],
)
def test_one_call_starts_it_on_any_table(table, arguments):
    draft, _ = draft_on_models(
        "pick", 0.05, OPTIONS, table(), own_options=counted_models, ids="id", **arguments
    )
    assert (draft.options["models"], draft.options["count"]) == (NAMES, 3)
    study = pick(table(), ids="id", **arguments)
    assert study.job == "pick" and study.ask()


@pytest.mark.parametrize("file", ["pool.csv", "folder"])
def test_the_shared_options_make_its_command(file):
    in_engine() if file == "folder" else write_csv(file, spam_rows())
    result = CliRunner().invoke(pick_command, [file, "--truth", "truth", "--seed", "0", "--json"])
    assert json.loads(result.stdout)["best"] == "good"


def test_a_misspelt_argument_is_refused():
    with pytest.raises(TypeError, match="modles"):
        pick(TABLE, modles=NAMES)


def test_warnings_point_at_the_users_line():
    with pytest.warns(TiebreakWarning) as caught:
        tiebreak.select(TABLE.select([*NAMES, "truth"]), known=Path("earlier.csv"))
    assert [each.filename for each in caught] == [__file__] * 2
