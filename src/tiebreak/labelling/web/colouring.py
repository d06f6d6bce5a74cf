"""Code in colour."""

import html
import re
import time

from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, Keyword, Name, Number, String

# A lexer cannot be stopped within a match, and some take very long over odd input. So these are few,
# and get only short code with no long gap in it.
_LANGUAGES = {
    *("bash", "c", "c++", "cpp", "css", "go", "html", "java", "javascript", "js", "json", "py", "python"),
    *("r", "rust", "sh", "shell", "sql", "ts", "typescript", "yaml"),
}
_MOST_CHARACTERS = 4_000
_LONG_GAP = re.compile(r"\s{100}")
_KINDS = {Comment: "comment", Keyword: "keyword", Name.Tag: "keyword", String: "string", Number: "number"}


def coloured(code: str, language: str, deadline: float) -> str:
    """As HTML. `deadline` is by the thread's clock."""
    is_plain = language.lower() not in _LANGUAGES or len(code) > _MOST_CHARACTERS or _LONG_GAP.search(code)
    if is_plain or time.thread_time() > deadline:
        return html.escape(code)
    parts = []
    for token, text in get_lexer_by_name(language.lower(), stripnl=False, ensurenl=False).get_tokens(code):
        if time.thread_time() > deadline:
            return html.escape(code)
        kind = next((name for parent, name in _KINDS.items() if token in parent), None)
        parts.append(f'<span class="{kind}">{html.escape(text)}</span>' if kind else html.escape(text))
    return "".join(parts)
