"""What holds for any pool, any settings and any way of answering."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from pools import cut_gap, model_gaps, noisy_models, noisy_scores

import tiebreak


def study_choice(result):
    return result.best if result.job == "select" else result.cut


@st.composite
def cases(draw, scopes=("pool", "population")):
    """A function that starts the same study each time, its labels, and the true gap of a result."""
    seed, rows = draw(st.integers(0, 10**6)), draw(st.sampled_from([1, 2, 7, 40, 150]))
    rng = np.random.default_rng(seed)
    arguments = {
        "epsilon": draw(st.sampled_from([0.001, 0.03, 0.2])),
        "scope": draw(st.sampled_from(scopes)),
        "method": draw(st.sampled_from(["betting", "betting", "random"])),
        "seed": seed,
    }
    if is_select := draw(st.booleans()):
        pool, truth = noisy_models(
            seed, rows, draw(st.lists(st.sampled_from([0, 0.2, 0.6]), min_size=1, max_size=5))
        )
        arguments["classes"] = [0, 1, 2]
    else:
        pool, truth = noisy_scores(seed, rows, draw(st.sampled_from([None, 1, 4])))
        costs = dict(
            zip(("fp_cost", "fn_cost"), draw(st.sampled_from([(1, 1), (1, 4), (0.7, 1 / 3)])), strict=True)
        )
        arguments |= costs
    truth[rng.random(rows) < draw(st.sampled_from([0, 0.2]))] = -1
    labels = np.array([tiebreak.SKIP if label < 0 else label for label in truth], dtype=object)
    arguments["known"] = {row: labels[row] for row in range(rows) if rng.random() < 0.1 * (seed % 2)}

    def start(**more):
        return (tiebreak.select if is_select else tiebreak.threshold)(pool, **arguments | more)

    def true_gap(result):
        return (
            model_gaps(pool, truth)[result.best] if is_select else cut_gap(pool, truth, result.cut, **costs)
        )

    return start, labels, true_gap


@given(cases(), st.integers(0, 60), st.randoms(use_true_random=False))
def test_any_order_and_any_batches_give_the_same_evidence(case, budget, random):
    start, labels, _ = case
    in_turn = start()
    in_turn.run(lambda rows: labels[rows], budget=budget, by="rehearsal")
    rows = list(in_turn.labels)
    random.shuffle(rows)
    shuffled = start()
    while rows:
        size = random.randint(1, 9)
        shuffled.tell(rows[:size], labels[rows[:size]])
        rows = rows[size:]

    expected, found = in_turn.run(print, budget=0), shuffled.run(print, budget=0)
    # A certificate is kept once it is reached, and another order may reach another candidate's first.
    same_choice = study_choice(found) == study_choice(expected)
    assert found == expected if same_choice else found.certified
    assert shuffled.ask(7) == in_turn.ask(7) or not same_choice


@given(cases(), st.integers(1, 12))
def test_a_reloaded_study_asks_what_the_live_one_would(tmp_path_factory, case, batch):
    start, labels, _ = case
    path = tmp_path_factory.mktemp("reload") / "study.tiebreak"
    live = start()
    start(path=path)
    for _ in range(3):
        reloaded = tiebreak.load(path)
        rows = live.ask(batch)
        assert reloaded.ask(batch) == rows
        for study in (live, reloaded):
            study.tell(rows, labels[rows])
    assert tiebreak.load(path).result() == live.result()


@given(cases(scopes=["pool"]), st.integers(1, 30), st.sampled_from([1, 0.6, 0.01]))
def test_a_pool_scope_study_always_meets_its_target(case, batch, shrink):
    start, labels, true_gap = case
    study = start(delta=1e-9)
    study.retarget(study.result().epsilon * shrink)
    asked = []
    result = study.run(lambda rows: asked.extend(rows) or labels[rows], batch)
    assert result.certified or (result.status == "conditional" and result.worst_gap_bound > result.epsilon)
    assert len(asked) == len(set(asked)) == result.labels_used
    assert true_gap(result) - 1e-12 <= result.gap_bound <= result.epsilon


@given(cases(), st.integers(0, 40))
def test_the_gap_bound_is_the_least_epsilon_that_is_certified(case, budget):
    start, labels, _ = case
    study = start()
    result = study.run(lambda rows: labels[rows], 8, budget)
    gap = result.worst_gap_bound or result.gap_bound
    learner = study._state.learner().lenient
    referees = learner.referee, learner.referee.worst_case()
    leader = learner.referee.candidates.candidate(learner.verdict().choice)

    def wins_at(epsilon):
        return all(each.new_proof(each.assertions(leader), epsilon).advance().complete for each in referees)

    assert wins_at(gap)
    assert gap < 1e-8 or not wins_at(gap * 0.998)
