import subprocess
import sys

import click
import pytest
from commands import run

import tiebreak
from tiebreak.cli.main import main


@pytest.mark.parametrize("name", main.list_commands(None))
def test_every_command_has_help(name):
    command = main.get_command(None, name)
    assert command.help
    assert "Usage:" in run(name, "--help").stdout
    assert all(option.help or option.hidden for option in command.params if isinstance(option, click.Option))


def test_the_commands_are_grouped_by_task():
    groups = run("--help").stdout.split("\n\n")
    assert next(each for each in groups if each.startswith("Label:")).split()[1] == "label"
    assert all(sum(f"\n  {name} " in each for each in groups) == 1 for name in main.list_commands(None))


@pytest.mark.parametrize("job", ["select", "threshold"])
def test_the_usual_options_come_first_and_the_papers_last(job):
    sections = run(job, "--help").stdout.partition("Usual options:")[2].split("\n\n")
    assert "--classes" in sections[0]
    assert len(sections[0].splitlines()) < 15
    assert sections[-1].startswith("The papers' methods:\n  --")
    shown = [each.opts[-1] for each in main.get_command(None, job).params if isinstance(each, click.Option)]
    assert all("".join(sections).count(f"\n  {option} ") == 1 for option in shown)


def test_version():
    assert run("--version").stdout == f"tiebreak {tiebreak.__version__}\n"


@pytest.mark.parametrize(
    ("words", "unwanted"),
    [
        (["--help"], {"sklearn", "scipy", "matplotlib", "pyarrow"}),
        (["select", "pool.csv", "--truth", "truth"], {"sklearn", "scipy", "matplotlib"}),
    ],
)
def test_heavy_libraries_stay_unloaded(pool, words, unwanted):
    program = (
        "import sys; from tiebreak.cli.main import main; main(standalone_mode=False); print(*sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", program, *words], capture_output=True, text=True, check=True)
    loaded = set(done.stdout.splitlines()[-1].split())
    assert "click" in loaded
    assert not unwanted & loaded


def test_the_demo_certifies_with_fewer_labels_than_random_order():
    output = run("demo").stdout
    labels = {line[:22].strip(): line[22:].split() for line in output.splitlines()}
    assert "Certified" in output
    assert "<- chosen" in output
    assert int(labels["Tiebreak"][0]) < int(labels["random order"][0].replace(",", ""))


def test_the_demo_of_grades_says_that_it_is_made_up_and_the_judge_saves_some():
    output = run("demo", "--grades").stdout
    lines = {line[:22].strip(): line[22:].replace(",", "").split() for line in output.splitlines()}
    assert "rules wrote the outputs" in output
    assert "Certified: model 'prompt C'" in output
    assert int(lines["with the judge"][0]) < int(lines["without it"][0]) < int(lines["every output"][0]) / 4
