"""A whole job in one file, from outside the package: at most some share of the rows is spam.

Its proof is a count. Every row without a label is taken for spam, so it needs no luck at all.
"""

from dataclasses import dataclass

import numpy as np

from tiebreak import registry
from tiebreak.api.study import start
from tiebreak.inputs.roles import Roles
from tiebreak.learner import Verdict
from tiebreak.study.claim import Claim
from tiebreak.study.result import Result, cost, opening
from tiebreak.study.settings import Draft
from tiebreak.study.summary import Measure

HAM = 0


registry.CLAIMS.append(registry.Entry("census", "toy_job:CensusClaim"))


def census(texts, most=0.5, *, known=None, ids=None, delta=0.05, seed=None, path=None, budget=None):
    roles = Roles(texts, "texts", ids=ids, shown={"text": texts}, known=known)
    draft = Draft("census", len(texts), most, ["ham", "spam"], options={}, data={})
    return start(draft, roles.common(delta=delta, seed=seed, path=path, budget=budget))


@dataclass(frozen=True, kw_only=True)
class CensusResult(Result):
    spam_bound: float
    most: float

    @property
    def measure(self):
        return Measure("spam", self.spam_bound, self.most, is_share=True, gauge="Spam at most")

    @property
    def headline(self):
        return "There is little spam"


class Counting:
    def __init__(self, rows, most):
        self.labelled, self.ham, self.most, self.notes = np.zeros(rows, dtype=bool), 0, most, {}

    @property
    def certified(self):
        return self.verdict().certified

    def ask(self, count, exclude=()):
        return np.setdiff1d(np.flatnonzero(~self.labelled), list(exclude))[: 0 if self.certified else count]

    def tell(self, rows, labels):
        self.labelled[rows] = True
        self.ham += int(np.sum(labels == HAM))

    def verdict(self):
        bound = 1 - self.ham / len(self.labelled)
        return Verdict(None, bound, bound <= self.most)


class CensusClaim(Claim):
    target_field, bound_field = "most", "spam_bound"
    takes_new_classes = False
    hidden = "The other rows"

    def learner(self, settings, notes):
        return Counting(settings.rows, settings.target)

    def result(self, verdict, progress):
        claim = f"{opening(progress.status)}: at most {verdict.bound:.1%} of the rows are spam."
        return CensusResult(
            **progress.common_fields(),
            statement=f"{claim} {cost(progress.labels_used, progress.settings.rows)}",
            warnings=(),
            spam_bound=verdict.bound,
            most=progress.settings.target,
        )
