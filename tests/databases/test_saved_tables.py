"""A saved study must find its table's counts, fingerprint and first rows again, in every later release."""

from pathlib import Path

import pytest

import tiebreak

SAVED = Path(__file__).parents[1] / "study" / "saved"


@pytest.fixture(scope="module")
def source(folders):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(SAVED)
        from table_recipes import table

    return folders.hold(table())


@pytest.mark.parametrize("path", sorted(SAVED.glob("*-table-*.tiebreak")), ids=lambda path: path.stem)
def test_a_saved_study_matches_its_source(path, source):
    verified = tiebreak.load(path).verify(source)
    assert verified and verified.matches_source
