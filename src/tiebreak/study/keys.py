"""Keeping the environment's keys out of what a study saves, as where a program passes on an error."""

import os
import re

SHORTEST_KEY = 12
"""Shorter ones are stand-ins such as "ollama", which a model may well say."""
_SECRET_NAME = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD)$")


def environment_keys() -> list[str]:
    named = (os.environ[name].strip() for name in os.environ if _SECRET_NAME.search(name))
    return [value for value in named if len(value) >= SHORTEST_KEY]


def without_keys(text: str) -> str:
    for key in environment_keys():
        text = text.replace(key, "***")
    return text
