"""`tiebreak status` and `tiebreak continue`."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import click

from tiebreak.cli.calls import SPENDING_OPTIONS, opened
from tiebreak.cli.options import (
    SHARE,
    budget_option,
    check_format,
    json_option,
    markdown_option,
    oracle_options,
    scope_option,
    source_option,
    study_argument,
    untuned_option,
)
from tiebreak.cli.wiring import TargetOption, asked_change, change_options, flag, wirings
from tiebreak.errors import TiebreakError


@click.command()
@study_argument
@json_option
@markdown_option
@click.option("--check", is_flag=True, help="Exit 0 if it is certified, 3 if it has failed, and otherwise 4.")
def status(path: Path, as_json: bool, markdown: bool, check: bool) -> None:
    """Say what is proved so far, who holds which rows, and what to do next."""
    from tiebreak.api.study import load
    from tiebreak.cli.flow import conclude, exit_by_outcome

    check_format(as_json, markdown)
    study = load(path)
    conclude(study, result := study.result(), as_json=as_json, markdown=markdown)
    if check:
        exit_by_outcome(result)


def _target_options() -> list[click.Parameter]:
    users: dict[TargetOption, list[str]] = defaultdict(list)
    for job, wiring in wirings().items():
        for target in (wiring.target, *wiring.other_targets):
            users[target].append(job)
    return [
        click.Option(
            [flag(target.name)], type=target.type or SHARE, help=f"{target.help}, for {' and '.join(names)}."
        )
        for target, names in users.items()
    ]


@click.command("continue", params=[*_target_options(), *change_options(), *SPENDING_OPTIONS])
@study_argument
@budget_option
@scope_option("as it is")
@untuned_option
@source_option
@oracle_options
@json_option
@markdown_option
@click.option("--check", is_flag=True, hidden=True, expose_value=False, help="It always does.")
def continue_(
    path: Path,
    budget: int | None,
    scope: str | None,
    untuned: bool,
    source: str | None,
    oracle: str | None,
    oracle_timeout: float,
    batch: int | None,
    as_json: bool,
    markdown: bool,
    **targets: float | None,
) -> None:
    """Go on to a new target, scope or budget, with more models, more calls or an oracle.

    Every label so far still counts. Exits 0 if the study is then certified, 3 if it has failed, and
    otherwise 4.
    """
    from tiebreak.cli.flow import advance, conclude, exit_by_outcome
    from tiebreak.study.loop import claim_of, settings_of

    check_format(as_json, markdown)
    study = opened(path, source, oracle_timeout)
    spending: dict[str, Any] = {str(each.name): targets.pop(str(each.name)) for each in SPENDING_OPTIONS}
    name = claim_of(study).target_field
    target, change = targets.pop(name, None), asked_change(study.job, targets)
    if any(other is not None for other in targets.values()):
        raise TiebreakError(f"{path} is a {study.job} study, so set its target with {flag(name)}.")
    if change:
        if target is not None:  # so that a bad one changes nothing
            claim_of(study).checked_target(name, target)
        claim_of(study).changed(settings_of(study), scope, False)
        change(study, untuned=untuned)
    if target is not None or budget is not None or scope or (untuned and not change):
        study.retarget(target, budget=budget, scope=scope, untuned=untuned and not change)
    if any(each is not None for each in spending.values()):
        study.retarget(**spending)
    result = advance(study, oracle, batch, oracle_timeout, fetches=source is not None)
    conclude(study, result, as_json=as_json, markdown=markdown, sheet_rows=batch)
    exit_by_outcome(result)
