"""How long a tab or terminal that is left alone keeps its rows."""

from tiebreak.study.holds import SECONDS

LEASE_SECONDS = SECONDS["seat"]
