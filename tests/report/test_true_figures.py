"""Many studies of known truth, stopped anywhere: every figure in their reports is set against that truth."""

from collections import defaultdict
from types import SimpleNamespace

import numpy as np
import pytest
from error_rates import most_failures
from known_truths import CASES, stopped_study
from report_figures import Audit, words

from tiebreak.claims import pairs
from tiebreak.claims.gate import checks, result
from tiebreak.report.parts import select, unseen_rows
from tiebreak.report.study import study_page
from tiebreak.stats.losses import Losses

SEEDS = range(6)
# Of the scale. An estimate may rest on ten rows, but must be right on average.
FURTHEST, BIAS = 0.6, 0.04


class Canvas:
    """In place of a chart's axes. It keeps what is drawn."""

    def __init__(self, calls, name=""):
        self._calls, self._name, self.dpi, self.bbox = calls, name, 1, SimpleNamespace(width=100)

    def __getattr__(self, name):
        return Canvas(self._calls, name)

    def __getitem__(self, _):
        return self

    def __iter__(self):
        return iter(())

    def __call__(self, *arguments, **_):
        self._calls[self._name].append(arguments)
        return self


@pytest.fixture
def audit(monkeypatch):
    charts = {}

    def record(draw, description, *_):
        draw(Canvas(charts.setdefault(" ".join(description.split()[:2]), defaultdict(list))))
        return ""

    monkeypatch.setattr(
        "tiebreak.report.figures._drawing", lambda *given: record(*given) if "wide" in given else ""
    )
    monkeypatch.setattr("tiebreak.study.record._REPLAY_POINTS", 2)
    monkeypatch.setattr("tiebreak.report.parts.train._moments", lambda _: None)

    def audit(case, seed, edit=str):
        charts.clear()
        verified = (world := stopped_study(case, seed)).study.verify()
        page, result = edit(study_page(verified)), verified.result
        found = Audit(world, result, page)
        check_charts(found, charts)
        # The terminal and the summary show nothing that the report does not.
        cells = [cell for line in result.breakdown[1:] for cell in line]
        text, found.rule = words(page), "terminal"
        found.exact(
            all(words(each.replace(">", "&gt;")) in text for each in (result.statement, *cells)), cells
        )
        return found.figures

    return audit


def check_charts(audit, charts):
    world, result = audit.world, audit.result
    audit.scope, audit.risk, audit.rule, audit.text = world.scope, result.delta, "chart", "A chart"
    if drawn := charts.get("The bound"):
        used, bounds = map(np.array, drawn["plot"][0][:2])
        audit.exact((used[-1], bounds[-1]) == (len(world.study.labels), result.measure.bound))
        if world.job == "gate":
            audit.proved(audit.behind(), high=world.span * bounds)
        elif "at_least" in world.options:
            audit.proved(audit.score(), low=world.span * bounds)
    if world.job != "threshold":
        return
    scores = np.sort(world.data())
    labelled = scores.searchsorted(world.data()[list(world.study.labels)])
    if drawn := charts.get("Proved bands"):
        audit.risk = 2 * result.delta
        for name, (flagged, low, high), (_, guess, _) in zip(
            ("precision", "recall"), drawn["fill_between"], drawn["plot"], strict=True
        ):
            audit.rule, audit.text = "band", f"The band of {name}"
            audit.proved(truth := world.quality(name, scores[-flagged], world.scope), low, high)
            if result.flagged and name in world.options:
                audit.exact((low[flagged == result.flagged] >= world.options[name]).all())
            if (shown := np.isfinite(guess)).any():
                audit.rule, audit.text = "curve", f"The estimated {name} runs on past the labels"
                ranks = len(scores) - flagged[shown]
                audit.exact(
                    labelled.min() <= ranks.min()
                    and ranks.max() <= scores.searchsorted(scores[labelled.max()], "right")
                )
                audit.text = f"The estimated {name}"
                audit.estimated(np.median(truth[shown]), np.median(guess[shown]), 1)
    if drawn := charts.get("The estimated"):
        audit.rule, audit.text = "curve", "The estimated cost of another cut gainsays the gap"
        audit.exact(drawn["plot"][0][1].min() >= -result.gap_bound)


def faults(reports):
    """`reports` has the figures of each. A proved figure may miss in as many as its stated risk allows."""
    found, misses, errors = [], defaultdict(list), defaultdict(list)
    for figures in reports:
        own = defaultdict(list)
        for rule, text, error, risk in figures:
            if risk is None:
                errors[rule].append(error)
                found += [f"Far off: {text}"] if abs(error) > FURTHEST else []
            elif risk:
                own[rule, risk] += [text] if error else []
            else:
                found += [f"False ({rule}): {text}"] if error else []
        for key, texts in own.items():
            misses[key].append(texts)
    for (rule, risk), each in misses.items():
        if len(missed := [texts[0] for texts in each if texts]) > most_failures(len(each), risk):
            found.append(f"Too often false ({rule}): {missed}")
    for rule, each in errors.items():
        if len(each) > 3 and abs(np.mean(each)) > BIAS + 3 * np.std(each) / np.sqrt(len(each)):
            found.append(f"Biased ({rule}): {np.mean(each)}")
    return found


@pytest.mark.parametrize("job", ["select", "gate", "estimate", "threshold", "train"])
def test_every_figure_is_true(audit, job):
    by_case = [[audit(case, seed) for seed in SEEDS] for case in CASES if CASES[case][2] == job]
    reports = [figures for case in by_case for figures in case]
    assert sum(bool(figure.risk) for figures in reports for figure in figures) > len(reports)
    found = dict.fromkeys(fault for each in (*by_case, reports) for fault in faults(each))
    assert not found, "\n".join(found)


def cant_tell_is_a_tie(monkeypatch):
    def limits(self, *arguments, real=Losses.limits, **named):
        found = real(self, *arguments, **named)
        return found._replace(high=found.high * ~found.unknown)

    def create(self, told, model, real=pairs.PairReading.__init__):
        real(self, told, model)
        self._limits = limits(told.losses, self._items)

    monkeypatch.setattr(pairs.PairReading, "__init__", create)


def one_bound_for_every_margin(monkeypatch):
    monkeypatch.setattr(result, "shifted", lambda bound, *_: bound)


def a_fail_shows_its_interval(monkeypatch):
    monkeypatch.setattr(checks.Check, "floor", lambda self: self.interval()[0] - 0.1)


def a_score_from_any_labels(monkeypatch):
    def own_loss(self):
        return self._limits.low[self._model][self._limits.answered[self._model]].mean()

    monkeypatch.setattr(pairs.PairReading, "own_loss", own_loss)


def a_scale_for_each_bar(monkeypatch):
    real = select.gap_bars
    monkeypatch.setattr(
        select, "gap_bars", lambda lines, stick: ([real([each], stick)[0][0] for each in lines], 50)
    )


def curves_run_on(monkeypatch):
    monkeypatch.setattr(
        unseen_rows.UnseenRows, "is_amid_labels", lambda _, ranks: np.ones(len(ranks), dtype=bool)
    )
    monkeypatch.setattr(unseen_rows.UnseenRows, "below", lambda _, ranks: np.zeros(len(ranks)))
    monkeypatch.setattr("tiebreak.report.parts.threshold.cost_curve", lambda *_: None)


@pytest.mark.parametrize(
    ("case", "break_it", "fault"),
    [
        ("select, can't tell", cant_tell_is_a_tie, "Too often false (range)"),
        ("gate with wide segments", one_bound_for_every_margin, "Too often false (card_limit)"),
        ("gate on a range", a_fail_shows_its_interval, "False (verdict)"),
        ("select", a_score_from_any_labels, "Biased (estimated_score)"),
        ("select", a_scale_for_each_bar, "False (bars)"),
        ("cut", curves_run_on, "False (curve)"),
    ],
)
def test_a_broken_figure_is_caught(audit, monkeypatch, case, break_it, fault):
    break_it(monkeypatch)
    reports = []
    for seed in SEEDS:
        reports.append(audit(case, seed))
        if any(each.startswith(fault) for each in faults(reports)):
            return
    pytest.fail(f"Only these were found: {faults(reports)}")


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("</h1>", "</h1><p>It wins 61% of the time.</p>", "False (unread)"),
        ("Used ", "Used 1", "False (labels_used)"),
    ],
)
def test_a_new_figure_or_a_wrong_count_is_caught(audit, old, new, fault):
    assert faults([audit("select", 0, lambda page: page.replace(old, new))])[0].startswith(fault)
