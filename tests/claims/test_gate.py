"""What a gate decides, asks for and shows."""

import html

import pytest
from gated import FINE, REGIONS, WORSE_IN_SOUTH, as_long, judge, release

import tiebreak
from tiebreak import SKIP, TiebreakError
from tiebreak.labelling.progress import reading

GRADES = ["fail", "pass"]
both_kinds = pytest.mark.parametrize("graded", [False, True], ids=["classes", "grades"])


def begin(rows, margin=0.005, models=("prod", "new"), **options):
    options = {"segments": "region", "ids": "id", "shown": ["text"], "scope": "pool", "seed": 0} | options
    return tiebreak.gate(rows, *models, margin, grades=None if "truth" in rows[0] else GRADES, **options)


def decide(rows, margin=0.005, **options):
    study = begin(rows, margin, **options)
    return study.run(judge(study, rows), batch=40)


@pytest.mark.parametrize(
    ("graded", "scope", "guessing"),
    [
        (False, "pool", False),
        (False, "pool", True),
        (True, "pool", True),
        (False, "population", True),
        (True, "population", False),
    ],
)
@pytest.mark.usefixtures("coarse_grids")
def test_it_passes_a_fine_model_and_fails_one_that_is_worse_in_one_segment(graded, scope, guessing):
    times = 4 if scope == "population" else 1
    for changes, failed_in in ((FINE, []), (WORSE_IN_SOUTH, ["south"])):
        scaled = {region: (times * broken, times * mended) for region, (broken, mended) in changes.items()}
        rows = release(scaled, 1000 * times, graded)
        guess = [row.get("truth") for row in rows]
        if graded:
            guess = {model: [row[f"truth_{model}"] for row in rows] for model in ("prod", "new")}
        result = decide(rows, scope=scope, guess=guess if guessing else None)

        assert (result.decision, result.failed_in) == ("fail" if failed_in else "pass", failed_in)
        assert (result.status, result.certified) == (("failed", False) if failed_in else ("certified", True))
        assert ("in the segment 'south'" in result.statement) == bool(failed_in)
        overall = sum(broken - mended for broken, mended in changes.values()) / 4000
        assert result.low <= overall <= result.high and overall < 0
        for segment in result.segments:
            broken, mended = changes[segment["name"]]
            assert segment["low"] <= (broken - mended) / 1000 <= segment["high"]


@both_kinds
@pytest.mark.parametrize(
    ("changes", "margin", "segment_margin", "failed_in"),
    [
        (dict.fromkeys(REGIONS, (10, 10)), 0, None, []),
        (FINE | {"west": (11, 10)}, 0, None, ["west"]),
        (FINE | {"west": (10, 10)}, -0.01, None, []),
        (FINE | {"west": (10, 10)}, -0.01, -0.01, ["west"]),
        (FINE, -0.04, None, [None]),
        (WORSE_IN_SOUTH, 0.005, 0.03, []),
    ],
)
@pytest.mark.usefixtures("coarse_grids")
def test_margins_of_zero_and_below(graded, changes, margin, segment_margin, failed_in):
    result = decide(release(changes, graded=graded), margin, segment_margin=segment_margin)
    assert (result.decision, result.failed_in) == ("fail" if failed_in else "pass", failed_in)


def test_it_asks_only_where_the_two_differ_and_a_segment_is_open():
    rows = release(FINE | {"east": (0, 200)})
    study = begin(rows)
    while asked := study.ask():
        row = rows[asked[0]]
        assert row["prod"] != row["new"]
        assert study.result().segments[REGIONS.index(row["region"])]["decision"] == "undecided"
        study.tell(asked, [row["truth"]])
    assert study.result().decision == "pass" and study.result().segments[0]["labelled"] < 20


def test_a_guess_saves_labels():
    rows = release(dict.fromkeys(REGIONS, (100, 110)))
    plain, guided = (decide(rows, segments=None, guess=guess) for guess in (None, "truth"))
    assert guided.decision == plain.decision == "pass"
    assert guided.labels_used < plain.labels_used


@both_kinds
def test_cant_tell_leaves_it_conditional_and_a_budget_undecided(graded, tmp_path):
    rows = release(graded=graded)
    study = begin(rows)
    result = study.run(lambda asked: [SKIP] * len(asked), batch=50)
    assert (result.decision, result.status) == ("undecided", "conditional")
    study.report(tmp_path / "report.html")
    assert "leave <em>new</em> undecided" in (tmp_path / "report.html").read_text()
    result = decide(rows, budget=4)
    assert (result.decision, result.status) == ("undecided", "budget")


@both_kinds
def test_a_long_table_gives_the_same_result(graded):
    rows = release(WORSE_IN_SOUTH, graded=graded)
    long = [
        {"who" if name == "model" else name: value for name, value in row.items()} for row in as_long(rows)
    ]
    options = {"model_column": "who", "grades": GRADES if graded else None, "scope": "pool", "seed": 0}
    study = tiebreak.gate(long, "prod", "new", segments="region", **options)
    assert study.run(judge(study, rows), batch=40) == decide(rows)
    with pytest.raises(TiebreakError, match="segments differs from the item's first row"):
        tiebreak.gate(long, "prod", "new", segments="output", **options)


@pytest.mark.parametrize("margin", [0.005, 0, -0.01])
def test_the_gauge_is_the_same_whichever_model_is_ahead(margin):
    rows = release({"east": (10, 60)})

    def gauge(models):
        study = begin(rows, margin, models, segments=None)
        differing = [place for place, row in enumerate(rows) if row["prod"] != row["new"]][:20]
        study.tell(differing, judge(study, rows)(differing))
        return reading(study.result())

    assert gauge(("prod", "new")) == gauge(("new", "prod"))
    assert str(gauge(("prod", "new"))) == "Uncertainty 10%; 20 labels so far"


@both_kinds
def test_the_report_names_the_failure_and_shows_what_changed(graded, tmp_path):
    rows = [row | {"text": f"<b>{row['text']}"} for row in release(WORSE_IN_SOUTH, graded=graded)]
    study = begin(rows)
    study.run(judge(study, rows), batch=40)
    study.report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert "<em>new</em> fails against prod in south" in page and "<b>Message" not in page
    assert page.count('class="bar fail"') == 1 and page.count('class="margin" style') == 5

    def is_right(row, model):
        return row[f"truth_{model}"] == "pass" if graded else row[model] == row["truth"]

    broke, mended = (
        [row for row in rows if f"{html.escape(row['text'])}<" in part]
        for part in page.split("that new broke")[1].split("that new mended")
    )
    assert len(broke) == len(mended) == 5
    assert all(
        is_right(row, "prod") and not is_right(row, "new") and row["region"] == "south" for row in broke
    )
    assert all(is_right(row, "new") and not is_right(row, "prod") for row in mended)
    assert str(study.verify()).startswith("Recomputed the failure") and not study.verify()


@both_kinds
@pytest.mark.parametrize("segments", [None, "region"])
@pytest.mark.usefixtures("coarse_grids")
def test_the_plan_is_near_what_such_a_candidate_takes(graded, segments):
    def pool(difference):
        broken = max(round(50 + 500 * difference), 0)
        rows = release(dict.fromkeys(REGIONS, (broken, 100 - broken)), graded=graded)
        # Most outputs that differ earn the same grade.
        return [
            row | {"new": row["new"] + "." * (graded and int(row["id"][1:]) % 1000 >= 700)} for row in rows
        ]

    grades = GRADES if graded else None
    plan = tiebreak.plan(
        pool(0), baseline="prod", candidate="new", segments=segments, grades=grades, scope="pool"
    )
    assert (plan.differing, plan.most_labels) == ((1600, 3200) if graded else (400, 400))
    assert "heuristic" in str(plan)
    for case in plan.forecasts[:2]:
        result = decide(pool(case.difference), segments=segments)
        assert result.decision == case.decision
        assert case.labels / 3 <= result.labels_used <= 3 * case.labels
    assert [case.decision for case in plan.forecasts[2:]] == ["pass", "fail"]
