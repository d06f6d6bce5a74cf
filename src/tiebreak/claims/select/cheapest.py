"""The cheapest model that is good enough: within ε of the best, with each cheaper one over ε/2 behind.

docs/proofs/models.md has the argument.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from numbers import Real
from typing import Any

import numpy as np

from tiebreak.arrays import Floats, Indices, Notes
from tiebreak.claims.select.claim import SelectClaim
from tiebreak.claims.select.result import SelectResult
from tiebreak.errors import TiebreakError
from tiebreak.learner import Learner, Verdict
from tiebreak.phrases import decimal, listed, quoted
from tiebreak.policies.proving import Decision, Proving
from tiebreak.scales.base import Scale
from tiebreak.stats.counts import PairCounts
from tiebreak.stats.proof import Proof, Terms
from tiebreak.stats.referee import Referee
from tiebreak.study.record import Record
from tiebreak.study.settings import Progress, Settings

# Shares of δ: for the winner's gap, for ruling out at the first ε, and for ruling out at all the others.
_GAP, _FIRST, _LATER = 0.5, 0.45, 0.05
# A model that looks further behind than this share of ε is likelier to be ruled out than to pass.
_UNDECIDED = 0.75


def price_option(prices: Any, options: Mapping[str, Any]) -> dict[str, Any]:
    """What a study with these options stores of its prices."""
    if prices is None:
        return {}
    if not hasattr(prices, "items"):
        raise TiebreakError('prices must give each model a number, as in {"small": 1, "large": 12}.')
    if options["method"] != "betting":
        raise TiebreakError("With prices, the method must be betting.")
    names, given = list(map(str, options["models"])), {str(name): price for name, price in prices.items()}
    if odd := [name for name in (*given, *names) if (name in given) != (name in names)]:
        fault = f"{quoted(odd[0])} {'is no model' if odd[0] in given else 'has no price'}"
        raise TiebreakError(f"{fault}. Give a price for each of {listed([quoted(name) for name in names])}.")
    for name, price in given.items():
        if isinstance(price, bool) or not isinstance(price, Real) or not 0 <= float(price) < np.inf:
            raise TiebreakError(f"The price of {quoted(name)} must be a number from 0 up; got {price!r}.")
    return {"prices": {name: float(given[name]) for name in names}}


@dataclass(frozen=True, kw_only=True)
class CheapestResult(SelectResult):
    prices: dict[str, float]
    beaten_by: dict[str, str]
    """For each model that is cheaper than `best`, the rival that ruled it out."""


class _Search:
    """Takes the models from the cheapest up, and either proves that one is good enough or rules it out."""

    def __init__(self, within: Referee, behind: Terms, prices: Floats) -> None:
        self._within, self._prices = within, prices
        against = cache(within.assertions)
        self._beats = cache(lambda rival, model: Proof(against(rival), behind, [model]))

    def decide(self, notes: Notes) -> Decision:
        """The notes keep the rival that ruled out each model, since another may look stronger later."""
        beaten_by = notes.get("beaten_by", np.full(len(self._prices), -1)).copy()
        for model in np.flatnonzero(beaten_by >= 0).tolist():
            if not self._beats(int(beaten_by[model]), model).advance().complete:
                beaten_by[model] = -1
        while True:
            left = np.flatnonzero(beaten_by < 0)
            proof = self._most_hopeful(left[self._prices[left] == self._prices[left].min()], notes)
            ways = [proof]
            if proof.complete or len(left) == 1:
                break
            leads = proof.estimates()
            beating = self._beats(rival := int(proof.unsettled[leads.argmax()]), proof.candidate).advance()
            if not beating.complete:
                ways = (
                    [beating, proof]
                    if leads.max() > _UNDECIDED * self._within.terms.limit
                    else [proof, beating]
                )
                break
            beaten_by[proof.candidate] = rival

        skips = self._within.candidates.any_unknown
        out_of_rows = (self._within.candidates.population or self._within.terms.step) and any(
            way.lost for way in ways
        )
        ways = [way for way in ways if not (way.complete or way.lost or (skips and way.hopeless))]
        kept = {"beaten_by": beaten_by} | ({"winner": np.array(proof.candidate)} if proof.complete else {})
        return Decision(
            (proof.candidate, beaten_by),
            proof.complete,
            ways[:1],
            lambda: self._within.gap(proof),
            "conditional" if skips and not (proof.complete or out_of_rows) else None,
            kept,
        )

    def _most_hopeful(self, models: Indices, notes: Notes) -> Proof:
        """Of some that cost the same: the certified one, or else one that no other looks better than."""
        model, tried = int(notes["winner"]) if notes.get("winner", -1) in models else int(models[0]), set()
        while not (proof := self._within.proof(model)).complete and model not in tried:
            tried.add(model)
            leads = proof.estimates() * np.isin(proof.unsettled, models)
            model = int(proof.unsettled[leads.argmax()]) if leads.max() > 0 else model
        return proof


class CheapestClaim(SelectClaim):
    steered_by = (*SelectClaim.steered_by, "prices")
    certificate_fields = (*SelectClaim.certificate_fields, "prices", "beaten_by")
    seeks_the_best = False

    def steering(self) -> list[Any]:
        return [*super().steering(), self.scale.answers, list(self.options["prices"].values())]

    def copies(self, counts: PairCounts) -> Indices:
        """Models that answer alike may differ in price, so each stands for itself."""
        return np.arange(len(counts.guessed))

    def prior(self, scale: Scale, models: Indices) -> Floats:
        """A model that rules others out is likely to be the best, but the winner need not be."""
        return (super().prior(scale, models) + 1 / len(models)) / 2

    def learner(self, settings: Settings, notes: Notes) -> Learner:
        epsilon, first, models = settings.target, self.options["design_epsilon"], len(self.scale.models)
        terms = Terms(epsilon, _GAP * settings.delta, self.stakes(), first)
        within = Referee(
            self.compared(0), self.with_step(terms, self.step(part=self.winners_share)), worst_case=True
        )
        share = _FIRST if epsilon == first else _LATER / models
        behind = Terms(-epsilon / 2, share * settings.delta, self.stakes(), first / 4, strict=True)
        behind = self.with_step(behind, self.step(part=self.winners_share / models))
        search = _Search(
            within, behind, np.array([self.options["prices"][str(name)] for name in self.scale.models])
        )
        return Proving(within, search.decide, notes)

    def result(self, verdict: Verdict, progress: Progress) -> CheapestResult:
        (best, rivals), prices = verdict.choice, self.options["prices"]
        names = list(map(str, self.scale.models))
        price = prices[names[best]]
        beaten_by = {name: names[rivals[place]] for place, name in enumerate(names) if prices[name] < price}
        detail = f"At a price of {decimal(price)}, no model is cheaper."
        if beaten_by:
            behind = self.yardstick.amount(progress.settings.target / 2)
            detail = (
                f"Its price is {decimal(price)}. With the same confidence, every cheaper model "
                f"({listed([quoted(name) for name in beaten_by])}) is more than {behind} behind the best."
            )
        if progress.status != "certified":
            detail = f"It is only the cheapest model that is not yet ruled out. {detail}"
        fields = self.fields(replace(verdict, choice=best), progress, lambda: detail, beaten_by)
        if progress.status != "certified" and progress.settings.target != (
            first := self.options["design_epsilon"]
        ):
            fields["warnings"] += (
                "At another epsilon the cheaper models have to be ruled out again, to a stricter standard. "
                f"What was proved at {decimal(first)} holds again if you go back to it.",
            )
        return CheapestResult(**fields, prices=dict(prices), beaten_by=beaten_by)

    def hints(self, certificate: Mapping[str, Any], notes: Notes) -> list[Notes]:
        names, beaten_by = list(map(str, self.scale.models)), certificate["beaten_by"]
        rivals = np.array([names.index(beaten_by[name]) if name in beaten_by else -1 for name in names])
        return [{**hint, "beaten_by": rivals} for hint in super().hints(certificate, notes)]

    def check(self, record: Record) -> None:
        super().check(record)
        price_option(self.options["prices"], self.options)

    def extended(self, *_: Any) -> Any:
        raise TiebreakError(
            "A study with prices cannot take more models. Start another with all of them, and bring these "
            "labels with --reuse (in Python, known=study)."
        )
