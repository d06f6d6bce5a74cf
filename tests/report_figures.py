"""Reads every figure off a report, and sets it against the truth. A digit that no rule reads is a fault."""

import html
import re
from typing import NamedTuple

import numpy as np
from known_truths import DELTA, REGIONS, ROWS

from tiebreak import SKIP

_TINY = 1e-6
_NUMBER = r"(-?\d(?:[\d,]*\d)?(?:\.\d+)?)"
_SCORE = r"(?:accuracy|pass rate|mean grade|net wins|cost|class 'spam' F-one)"
_PARTS = {
    "<n>": _NUMBER,
    "<score>": _SCORE,
    "<gap>": rf"{_NUMBER} (?:points?|per row)(?: (?:of|in) {_SCORE})?",
}
# Users' own text, the checksums, and the record of who labelled, which has tests of its own.
_NO_FIGURES = re.compile(
    r'<(style|footer|code)>.*?</\1>|<div class="example">.*?</div>|<table class="reasons">.*?</table>|SHA-256'
    r'|<section>\s*<h2>Who .*?</section>|<div class="ruler.*?</div>',
    re.DOTALL,
)
_SAYS_NOTHING = re.compile(
    r"\b100 (?:points )?(?:behind|ahead)|\b0% (?:to|and) 100%|at most 100%|least 0%|δ|ε|population|shortfall"
)
_RULES = []


class Figure(NamedTuple):
    rule: str
    text: str
    error: float
    """For an estimate, in shares of the scale. Otherwise whether it is false."""
    risk: float | None
    """The stated chance that it is false: 0 for a count, and None for an estimate."""


def reads(*patterns):
    def register(rule):
        for pattern in patterns:
            _RULES.append(
                (re.compile(re.sub("<\\w+>", lambda part: _PARTS[part[0]], pattern), re.IGNORECASE), rule)
            )
        return rule

    return register


def words(markup):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", markup)).replace("F1", "F-one").split())


def _value(text):
    return float(text.replace(",", "")) if text and re.fullmatch(_NUMBER, text) else text


def _signed(amount, side):
    return amount if side.lower() == "behind" else -amount


class Audit:
    def __init__(self, world, result, page):
        self.world, self.result, self.options, self.figures = world, result, world.options, []
        self.model = next(
            (getattr(result, name) for name in ("best", "candidate", "model") if name in vars(result)), None
        )
        self.scope, self.risk, self.text, self.rule = world.scope, DELTA, "", "page"
        self.exact(
            not _SAYS_NOTHING.search(words(page := _NO_FIGURES.sub("", page))),
            _SAYS_NOTHING.findall(words(page)),
        )
        for section in page.split("<section"):
            self._tables(section)
            for block in re.split(
                "</(?:p|li|h1|h2|dd|summary)>", re.sub("<table.*?</table>", "", section, flags=re.DOTALL)
            ):
                for sentence in re.split(r"(?<=\.) ", words(block)):
                    self._sentence(sentence)

    def exact(self, holds, text=None):
        self.figures.append(Figure(self.rule, str(text or self.text), not holds, 0))

    def proved(self, truth, low=-np.inf, high=np.inf):
        holds = np.all((low - _TINY <= truth) & (truth <= high + _TINY))
        self.figures.append(Figure(self.rule, f"{self.text} (truly {truth})", not holds, self.risk))

    def estimated(self, truth, value, span):
        self.exact("estimate" in self.text)
        self.figures.append(Figure(self.rule, f"{self.text} (truly {truth})", (value - truth) / span, None))

    def _stated_risk(self, text):
        """The first in the text. It may be larger than the study's, but no smaller."""
        found = re.search(rf"{_NUMBER}% (confidence|chance of error)", text)
        share = found and float(found[1]) / 100
        self.risk = round(DELTA if not found else 1 - share if found[2] == "confidence" else share, 9)
        self.exact(self.risk >= DELTA)

    def _sentence(self, text):
        self.text, self.rule = text, "risk"
        self._stated_risk(text)
        is_aside = re.match("For new|On these", text)
        self.scope = (
            {"For new": "population", "On these": "pool"}[is_aside[0]] if is_aside else self.world.scope
        )
        self.scope = "population" if text.startswith("On new") else self.scope
        self.ties = (
            bool(getattr(self.result, "condition", "")) and not is_aside and "went against" not in text
        )
        if where := re.search(r" on (new|these) (rows|items)(?: like|, with|, give|, in| is)", text):
            self.exact((where[1] == "these") == (self.scope == "pool"))
        for pattern, rule in _RULES:
            self.rule = rule.__name__
            for match in pattern.finditer(text):
                rule(self, *map(_value, match.groups()))
            text = pattern.sub("¶", text)
        self.rule = "unread"
        self.exact(not re.search(r"\d", text), f"No rule reads a figure in: {text}")

    # The truth, in the report's units

    def behind(self, segment=None, *, ties=False):
        if self.world.job == "gate":
            return self.world.gap("new", "old", self.scope, segment, ties=ties)
        return self.world.behind_the_best(self.model or self.result.cut, self.scope, ties=self.ties)

    def score(self, model=None):
        return self.world.span * self.world.score(model or self.model, self.scope)

    def margin(self, segment=None):
        overall = self.options["margin"]
        return self.world.span * (self.options.get("segment_margin", max(overall, 0)) if segment else overall)

    def limit(self, gap, segment, *, is_upper):
        """A proved limit on how far the model or the cut is behind."""
        self.proved(self.behind(segment), **{"high" if is_upper else "low": gap})
        if (
            self.world.job == "gate"
            and self.scope == self.world.scope
            and self.result.decision != "undecided"
        ):
            passes = self.result.decision == "pass"
            self.exact(is_upper == passes and (gap - self.margin(segment)) * (1 if passes else -1) <= _TINY)
        elif self.result.certified and self.scope == self.world.scope:
            self.exact(gap <= self.world.span * self.options["epsilon"] + _TINY)

    # Sentences and cards. The first rule that matches takes the words.

    @reads(r"A pass needs it to be (.*)", r"margin: (.*)")
    def margins(self, text):
        shown = [_signed(float(amount), side) for amount, side in re.findall(r"([\d.]+) points? (\w+)", text)]
        place = "segments" in self.options and not self.text.startswith("Overall")
        margins = list(dict.fromkeys([self.margin(), self.margin(place)]))
        self.exact(np.allclose(shown, margins if "needs" in self.text else margins[-1:]))
        self.exact(re.findall(r"(\d+) segments", text) in ([], ["3"]))

    @reads(
        r"target (?:is )?(?!\d+% [pr])(?:give or take |at most )?(?:<gap>|<n>%)",
        r"class rarer than ()<n>%",
        r"^Rarer than ()<n>%",
    )
    def target(self, gap, share):
        (target,) = map(
            self.options.get, self.options.keys() & {"epsilon", "within", "tolerance", "max_error"}
        )
        self.exact(np.isclose(gap or share, target * (self.world.span if gap else 100)))

    @reads(r"every cheaper model \((.*)\) is more than <gap> behind the best")
    def ruled_out(self, names, gap):
        self.proved(
            min(self.world.behind_the_best(name, self.scope) for name in re.findall(r"\w+", names)), low=gap
        )

    @reads(r"price (?:is|of) <n>")
    def price(self, price):
        self.exact(price == self.options["prices"][self.model])

    @reads(r"^Give or take <gap>")
    def half_width(self, gap):
        self.exact(0 <= gap / self.world.span - self.result.half_width + _TINY < 0.002)

    @reads(
        r"give or take <gap>",
        r"(?:may still be|could be) <gap> behind",
        r"behind the best by at most <gap>",
        r"(?:is ahead of \w+|beats \w+|exceed its losses) by more than <gap>",
        r"may still beat \w+ by <gap>",
    )
    def gap_to_the_best(self, gap):
        self.limit(gap, None, is_upper=True)

    @reads(
        r"(at most|at least|more than|less than) <gap> (behind|ahead)(?: of)?(?: '\w+')?"
        r"( overall)?(?: (?:and )?in (each) of 3 segments| in the segment '(\w+)')?"
    )
    def stated_limit(self, way, gap, side, overall, each, segment):
        is_upper = (way in ("at most", "less than")) == (side == "behind")
        for place in [*[segment] * bool(overall or not each), *REGIONS[: 3 * bool(each)]]:
            self.limit(_signed(gap, side), place, is_upper=is_upper)

    @reads(r"^(?:Overall, |In (\w+)(?: segment)?, )?(behind|ahead) by at (most|least) <gap>")
    def card_limit(self, segment, side, way, gap):
        for place in REGIONS if segment == "every" else [segment]:
            self.limit(_signed(gap, side), place, is_upper=(way == "most") == (side.lower() == "behind"))

    @reads(
        r"^(?:For new \w+|On these 400 \w+) it (passes|fails)(?=[ ,.])",
        r"^(?:Certified: )?'?new'? (passes|fails)",
    )
    def decision(self, outcome):
        if self.world.job == "gate":
            excess = max(
                self.behind(each) - self.margin(each)
                for each in [None, *REGIONS[: 3 * ("segments" in self.options)]]
            )
        else:
            excess = self.world.span * self.options["at_least"] - self.score()
        self.proved(excess, **{"high" if outcome == "passes" else "low": 0})

    @reads(r"it is <gap> (behind|ahead)(?: of)? '(\w+)'(?: overall)?(?:: <n>%? against <n>%?)?")
    def estimated_gap(self, gap, side, rival, own=None, its=None):
        ties = "for a tie" in self.text or self.text.endswith("an estimate")
        self.estimated(
            self.world.gap(self.model, rival, self.scope, ties=ties), _signed(gap, side), self.world.span
        )
        if own is not None:
            self.estimated_score(own, rival, its)

    @reads(r"^(?:Overall, )?(behind|ahead)(?: of)?(?: (\w+))? by <gap>")
    def card_estimate(self, side, rival, gap):
        self.estimated_gap(gap, side, rival or "old")

    @reads(r"^<score> <n>%? an estimate(?:; (\w+) <n>%?)?")
    def estimated_score(self, own, rival, its):
        self.rule = "estimated_score"
        for model, value in [(self.model, own), *[(rival, its)] * bool(rival)]:
            self.estimated(self.score(model), value, self.world.span)

    @reads(r"(?:preferred to|behind|level with) '(\w+)': it wins <n>%, ties <n>% and loses <n>%")
    def head_to_head(self, rival, wins, ties, losses):
        self.exact(abs(wins + ties + losses - 100) <= 1)
        self.estimated(self.world.gap(self.model, rival, self.scope, ties=True), losses - wins, 100)

    @reads(r"its (precision|recall) is (?:between <n>% and <n>%|at least <n>%|at most <n>%|<n>%)")
    def cut_quality(self, name, low, high, least, most, exactly):
        truth = 100 * self.world.quality(name, self.result.cut, self.scope)
        self.proved(
            truth, low or least or exactly or 0, high or most or (100 if exactly is None else exactly)
        )

    @reads(r"is between <n>%? and <n>%?", r"^<score> <n>%? to <n>%?")
    def interval(self, low, high):
        self.proved(self.score(), low, high)

    @reads(r"(?:whether .* is at least|a pass needs) <n>%")
    def floor(self, floor):
        self.exact(np.isclose(floor, 100 * self.options["at_least"]))

    @reads(r"(?:is|be|<score>) (at least|at most|below) <n>%(?! (?:of|are|\()|, whenever)")
    def one_limit(self, way, value):
        self.proved(self.score(), **{"low" if way == "at least" else "high": value})
        if self.scope == self.world.scope and self.result.decision != "undecided":
            excess = value - 100 * self.options["at_least"]
            self.exact(excess >= -_TINY if self.result.certified else way != "at least" and excess <= _TINY)

    # The judge

    def judge(self, name):
        rows, world = self.world.rows(self.scope), self.world
        said, true = (
            np.array([own[rows] for own in each.values()]) for each in (world.verdicts, world.merits)
        )
        shares = {
            "false passes": said[true == 0].mean(),
            "false fails": 1 - said[true == 1].mean(),
            "differs from people": (said != true).mean(),
            "the commonest grade would": min(true.mean(), 1 - true.mean()),
            "favours ash by": (favour := (said[0] - said[1])[true[0] == true[1]].mean()),
            "favours birch by": -favour,
        }
        return 100 * shares[name.lower()]

    @reads(
        r"(differs from people|grade would) on <n>%(?: to <n>%)?",
        r"^(false \w+) <n>%(?: to <n>%)?",
        r"('pass'|'fail') of <n>%(?: to <n>%)?",
    )
    def judge_rate(self, name, low, high):
        names = {
            "'pass'": "false passes",
            "'fail'": "false fails",
            "grade would": "the commonest grade would",
        }
        self.proved(
            self.judge(names.get(name, name)), low - 0.1 * (high is None), low + 0.1 if high is None else high
        )

    @reads(r"the first two are <n>%(?: to <n>%)? and <n>%(?: to <n>%)?")
    def judge_rates(self, *ends):
        self.judge_rate("false passes", *ends[:2])
        self.judge_rate("false fails", *ends[2:])

    @reads(r"it may by up to <n> points")
    def no_favour(self, most):
        self.proved(self.judge("favours ash by"), -most, most)

    @reads(r"^<n> outputs? of those graded")
    def disagreements(self, count):
        study = self.world.study
        outputs = [int(each["output"].split()[0]) for each in study.shown(list(study.labels))]
        said = ["pass" if (each % 10 > 0 if each >= 1000 else each % 4 == 0) else "fail" for each in outputs]
        self.exact(
            count
            == sum(
                {one, other} == {"pass", "fail"}
                for one, other in zip(said, study.labels.values(), strict=True)
            )
        )

    # Cuts

    def keeping(self):
        """How many rows each cut flags, of those cuts that truly keep the promise."""
        cuts, name = np.unique(self.world.data()), self.result.promise
        kept = cuts[self.world.quality(name, cuts, self.scope) >= self.options[name]]
        return (self.world.data()[:, None] >= kept).sum(axis=0)

    @reads(
        r"no cut (tried )?reaches <n>% \w+",
        r"Wherever this score is cut(, among the cuts tried)?, it falls short of <n>%",
    )
    def out_of_reach(self, tried, promised):
        self.proved(0 if tried else len(self.keeping()), high=0)  # the report does not say which were tried
        self.promised(promised)

    @reads(r"no cut (?:tried )?that reaches (?:the target|\d+% \w+) flags (more|fewer) than <n>")
    def best_flagged(self, way, count):
        self.exact(1 < count < ROWS)
        self.proved(self.keeping(), **{"high" if way == "more" else "low": count})

    @reads(r"Room for a better cut at most <n>%")
    def room(self, room):
        own, others = self.result.flagged, self.keeping()
        ahead = (others - own) * (1 if self.result.promise == "precision" else -1) / np.maximum(others, own)
        self.risk = 2 * DELTA  # it rests on the promise and on the limit
        self.proved(100 * ahead.max(initial=0), high=room)

    @reads(r"(?:score (?:>=|≥) <n>|every row)(?:, which flags <n> here,)? has at least <n>% (\w+)")
    def promise(self, cut, flagged, promised, name):
        self.exact(flagged in (None, (self.world.data() >= (cut or 0)).sum()))
        self.proved(100 * self.world.quality(name, cut or 0, self.scope), low=promised)

    @reads(r"at least <n>% (?:as promised|of the rows that)")
    def own_promise(self, promised):
        self.promise(self.result.cut, None, promised, self.result.promise)

    @reads(r"<n>% (?:precision|recall)")
    def promised(self, promised):
        self.exact(np.isclose(promised, 100 * self.options[self.result.promise]))

    @reads(r"score (?:>=|≥) <n>")
    def cut(self, cut):
        self.flagged((self.world.data() >= cut).sum())

    @reads(r"(?:flags|Rows flagged) <n> of 400")
    def flagged(self, count):
        self.exact(count == (self.world.data() >= self.result.cut).sum())

    @reads(r"A false alarm costs 1 and a miss <n>")
    def costs(self, cost):
        self.exact(cost == self.options["fn_cost"])

    # A trained model's labels

    @reads(
        r"(?:at most|up to) <n>%(?: \(<n> rows?\))? (?:are|of all|of the 400)",
        r"Wrong labels, at most <n>%()",
    )
    def wrong_labels(self, share, count):
        wrong = (self.result.labels != self.world.truth[self.world.table]).sum()
        self.proved(wrong, high=min(share * ROWS / 100, count or ROWS))

    @reads(r"¶ \(<n> rows?\)")
    def allowed(self, count):
        self.exact(count == int(self.options["max_error"] * ROWS))

    @reads(r"'(\w+)' <n>%", r"(?<=recall of only )()<n>%")
    def least_recall(self, name, least):
        own = self.world.truth[self.world.table] == (name or self.result.poorly_covered[0])
        self.proved(100 * (self.result.labels == self.world.truth[self.world.table])[own].mean(), low=least)

    @reads(r"'(\w+)' \(<n>(?: \+ <n>)?\)")
    def class_counts(self, name, given, by_model):
        self.exact(given == list(self.world.study.labels.values()).count(name))
        self.exact(given + (by_model or 0) == (self.result.labels == name).sum())

    @reads(r"<n> by the model", r"the other <n>")
    def unlabelled(self, count):
        self.exact(count == ROWS - len(self.world.study.labels))

    # Counts and settings

    @reads(
        r"(?:used|after|were given for|given labels for) <n>",
        r"<n> (?:as given|of 400 rows (?:is|are) labelled)",
    )
    def labels_used(self, count):
        self.exact(count == len(self.world.study.labels))

    @reads(r"<n> answers? (?:was|were) \"can't tell\"")
    def skips(self, count):
        self.exact(count == list(self.world.study.labels.values()).count(SKIP))

    @reads(r"did (worse|better) than old on <n> \w+ of those judged")
    def changed_rows(self, way, count):
        world, judged = self.world, self.world.table[self.world.judged("new", "old")]
        changes = (world.merits["new"] - world.merits["old"])[judged][~world.unsure[judged]]
        self.exact(count == (changes < 0 if way == "worse" else changes > 0).sum())

    @reads(r"favour model '(\w+)': it did better than '\w+' on <n> \w+ and worse on <n>")
    def rival_ahead(self, rival, better, worse):
        world, judged = self.world, self.world.table[self.world.judged(rival, self.model)]
        changes = (world.merits[rival] - world.merits[self.model])[judged][~world.unsure[judged]]
        self.exact((better, worse) == ((changes > 0).sum(), (changes < 0).sum()))

    @reads(r"<n> (?:distinct outputs|outputs|pairs)")
    def units(self, count):
        distinct = np.array([len(set(each)) for each in zip(*self.world.data().values(), strict=True)])
        self.exact(count == (distinct * (distinct - 1 if "side_by_side" in self.options else 1)).sum())

    @reads(r"(?:best of|between(?: the)?) <n> models")
    def models(self, count):
        self.exact(count == len(self.world.merits))

    @reads(r"<n>% (?:confidence|bands)", r"Confidence <n>%")
    def confidence(self, share):
        self.exact(share <= 100 * (1 - DELTA))

    @reads(r"<n>% (?:chance of error|risk)", r"wrong claim is at most <n>%")
    def chance(self, share):
        self.exact(share >= 100 * DELTA)

    @reads(
        r"(?:for|of|these|all|among) 400\b",
        r"Seed \d+|Here are 5|\d+% is (?:the grade )?\w+|The best grade is 10|which is 100 points above",
        # Advice, which claims nothing.
        r"About [\d,]+ \w+ might settle it|--\w+ [\d.]+%?|such as [\d.]+",
        r"A max_error of .*|^An estimate, with no guarantee.*",
    )
    def fixed_words(self):
        """Settings of the study."""

    # Tables

    def _tables(self, section):
        self._stated_risk(words(section))
        self.scope, self.ties, places = self.world.scope, False, []
        lines = [line for line in re.findall("<tr>(.*?)</tr>", section, re.DOTALL) if "<td" in line]
        for line in lines:
            found = re.findall(r'<td data-heading="([^"]*)"[^>]*>(.*?)</td>', line, re.DOTALL)
            (kind, name), *rest = ((html.unescape(heading), words(cell)) for heading, cell in found)
            self.text, self.rule, cells = f"{name} {dict(rest)}", "table", dict(rest)
            read = self._gap_line if "Gap (proved)" in cells else getattr(self, f"_{kind.lower()}_line")
            places += read(name, cells, line) or []
            self.rule = "unread"
            self.exact(not re.search(r"\d", "".join(cells.values())), f"No rule reads a figure in: {cells}")
        self.rule, self.text = "bars", f"Bars on no one scale: {places}"
        if len({value for value, _ in places}) > 1:
            values, lefts = np.array(places).T
            self.exact(np.allclose(np.polyval(np.polyfit(values, lefts, 1), values), lefts, atol=0.05))
        if self.world.job == "gate":
            self.rule, self.text, failed = (
                "order",
                "A failure comes late",
                [">fail<" in line for line in lines],
            )
            self.exact(failed == sorted(failed, reverse=True))

    def _gap_line(self, name, cells, line):
        """Returns each value with the place at which it is drawn."""
        name, _, outcome = name.partition(" ")
        is_gate, segment = self.world.job == "gate", name if name in REGIONS else None
        pair = ("new", "old") if is_gate else (name, self.model)
        if score := cells.pop(
            next((heading for heading in cells if re.match(_SCORE, heading.lower())), ""), ""
        ):
            self.rule, self.text = "estimated_score", f"An estimate: {self.text}"
            self.estimated(self.score(name), float(score.rstrip("%")), self.world.span)
        if pair[0] == pair[1]:
            return []
        self.rule, (low, high) = "range", _range(cells.pop("Gap (proved)"))
        self.proved(self.world.gap(*pair, self.scope, segment), low, high)
        counts = len(self.world.judged(*pair, segment)), len(self.world.differing(*pair, segment))
        self.exact(cells.pop("Judged") == "{} of {}".format(*counts))
        start, end = map(float, re.search(r'"bar [^>]*left: ([\d.]+)%; right: ([\d.]+)%', line).groups())
        places = [(low, start), (high, 100 - end), (0, _left("zero", line))]
        if text := cells.pop("Gap (estimate)", ""):
            self.rule, (value, _) = "estimated_gap", _range(text)
            self.exact(low <= value <= high)
            self.estimated(self.world.gap(*pair, self.scope, segment, ties=True), value, self.world.span)
            places.append((value, _left("dot", line)))
        self.rule = "verdict"
        if is_gate:
            margin, _ = _range(cells.pop("Margin"))
            self.exact(
                np.isclose(margin, self.margin(segment))
                and cells.pop("Size") == str(len(self.world.rows("pool", segment)))
            )
            self.exact({"pass": high <= margin, "fail": low >= margin}.get(outcome, low <= margin <= high))
            self.exact(outcome == "pass" or not self.result.certified)
            self.exact(
                ('"bar pass"' in line) == (outcome == "pass")
                and ('"bar fail"' in line) == (outcome == "fail")
            )
            places.append((margin, _left("margin", line)))
        elif self.result.certified:
            self.exact(low >= -self.world.span * self.options["epsilon"] - _TINY)
        return [each for each in places if np.isfinite(each[0])]

    def _model_line(self, name, cells, _):
        self.exact(float(cells.pop("Price")) == self.options["prices"][name])

    def _against_line(self, rival, cells, _):
        self.text, self.rule = f"An estimate: {self.text}", "head_to_head"
        self.head_to_head(rival, *(float(cells.pop(name).rstrip("%")) for name in ("Wins", "Ties", "Loses")))

    def _what_line(self, name, cells, _):
        if ends := list(map(float, re.findall(_NUMBER, cells.pop("Between")))):
            self.judge_rate(name, *[*ends, None][:2])

    def _audit_line(self, number, cells, _):
        audit = self.result.audits[int(number) - 1]
        names = {
            "Labels before it": "labels_before",
            "Sample planned": "sample",
            "Rows read": "read",
            "Wrong": "wrong",
        }
        self.exact(all(int(cells.pop(heading)) == audit[name] for heading, name in names.items()))
        self.exact(
            audit["labels_before"] <= len(self.world.study.labels)
            and float(cells.pop("Risk spent")[:-1]) <= 100 * DELTA
        )

    def _class_line(self, name, cells, _):
        name = name.split()[0]
        self.class_counts(name, int(cells.pop("Given")), int(cells.pop("By the model", 0)))
        if share := cells.pop("Share of rows", ""):
            self.exact(abs(float(share[:-1]) - 100 * (self.result.labels == name).mean()) <= 0.05 + _TINY)
        if least := cells.pop("Least recall", ""):
            self.least_recall(name, float(least[:-1]))


def _left(kind, line):
    return float(re.search(rf'"{kind}" style="left: ([\d.]+)%', line)[1])


def _range(text):
    """The least and the most that is behind, from such as "2 ahead to 5 behind" or "at least 3 ahead"."""
    sides = re.findall("ahead|behind", text)
    ends = [
        _signed(float(amount), side or sides[-1]) if amount else 0.0
        for amount, side in re.findall(r"([\d.]+)(?: (ahead|behind))?|level|not \w+", text)
    ]
    if text.startswith(("at ", "not ")):
        is_upper = text.startswith(("at most", "not ")) == (sides[0] == "behind")
        ends.append(-np.inf if is_upper else np.inf)
    return min(ends, default=-np.inf), max(ends, default=np.inf)
