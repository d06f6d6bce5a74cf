"""Labels to a certificate for `select` and `threshold`, and how many certificates were wrong."""

import argparse
from functools import partial
from statistics import geometric_mean

import numpy as np
from joblib import Parallel, delayed
from labelled_pools import EPSILONS, choice_of, names, print_header, print_row, read

from tiebreak.policies.next_rows import earliest_rows, poorest_pairs_first
from tiebreak.policies.proving import Proving, backing
from tiebreak.stats.referee import Referee

SEEDS = {"select": 31, "threshold": 11}
# These, like random order, run in batches of 20, which is little beside their thousands of labels.
PAPERS = {
    "A², published": {"method": "a2", "bound": "published"},
    "DHM, published": {"method": "dhm", "bound": "published"},
}


def certify(folder, name, seed, batch=1, **arguments):
    pool = read(folder, name)
    result = pool.study(seed, **arguments).run(pool.oracle, batch)
    assert result.certified
    return result.labels_used, pool.true_gap(choice_of(result)) > pool.epsilon


def confirm_the_best(folder, name, seed):
    """A floor for the test, not a method: it is handed the best candidate, with all of δ to itself."""
    pool = read(folder, name)
    state = pool.study(seed)._state
    terms, candidates = (first := state.learner().referees[0]).terms, first.candidates
    choices = pool.candidates() if pool.job == "select" else candidates._cuts
    assertions = candidates.assertions(best := int(pool.mistakes(choices).argmin()), worst_case=False)
    assertions.shares = np.sign(assertions.shares)
    referee = Referee(candidates, terms._replace(delta=0.05))
    referee.assertions = lambda _: assertions
    next_rows = poorest_pairs_first if pool.job == "select" else earliest_rows
    learner = Proving(referee, partial(backing, referee, lambda: iter([best])), {}, next_rows)
    rows, used = np.empty(0, dtype=np.int64), 0
    while True:
        learner.tell(rows, state.space.codes(pool.truth[rows].tolist()))
        used += len(rows)
        if not len(rows := learner.ask(1)):
            return used, False


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="the folder that holds select/ and threshold/")
    parser.add_argument("--seeds", type=int, help="by default 31 for select and 11 for threshold")
    parser.add_argument(
        "--rival-seeds", type=int, default=5, help="for the floor, random order and the papers"
    )
    parser.add_argument("--no-papers", action="store_true", help="leave out A² and DHM")
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--only", choices=("select", "threshold"))
    options = parser.parse_args()

    def measure(task, name, seeds, **arguments):
        runs = (delayed(task)(options.data, name, seed, **arguments) for seed in range(seeds))
        labels, wrong = zip(*Parallel(options.jobs)(runs), strict=True)
        return round(np.median(labels)), sum(wrong)

    for job in [options.only] if options.only else ("select", "threshold"):
        papers = [] if options.no_papers else list(PAPERS)
        print_header(
            job, "rows", "ε", "Tiebreak", "wrong", "floor", "÷ floor", "random order", "÷ random", *papers
        )
        to_floor, to_random, seeds = [], [], options.seeds or SEEDS[job]
        for name in names(options.data, job):
            labels, wrong = measure(certify, name, seeds)
            floor, _ = measure(confirm_the_best, name, options.rival_seeds)
            in_turn, *others = (
                measure(certify, name, options.rival_seeds, batch=20, **arguments)[0]
                for arguments in ({"method": "random"}, *map(PAPERS.get, papers))
            )
            to_floor.append(labels / floor)
            to_random.append(labels / in_turn)
            print_row(
                name.split("/")[1],
                f"{len(read(options.data, name).truth):,}",
                EPSILONS[name],
                f"**{labels:,}**",
                f"{wrong} of {seeds}",
                f"{floor:,}",
                f"{to_floor[-1]:.2f}",
                f"{in_turn:,}",
                f"{to_random[-1]:.2f}",
                *(f"{median:,}" for median in others),
            )
        print(
            f"\nGeometric means for {job}: {geometric_mean(to_floor):.2f} of the floor, "
            f"{geometric_mean(to_random):.2f} of random order."
        )


if __name__ == "__main__":
    main()
