"""Code in colour."""

import html
import time

from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, Keyword, Name, Number, String

# A lexer cannot be stopped within a match, and some take very long over odd input. So these are few,
# and get only short code.
LANGUAGES = {
    *("bash", "c", "c++", "cpp", "css", "go", "html", "java", "javascript", "js", "json", "py", "python"),
    *("r", "rust", "sh", "shell", "sql", "ts", "typescript", "yaml"),
}
MOST_CHARACTERS = 4_000
_KINDS = {Comment: "comment", Keyword: "keyword", Name.Tag: "keyword", String: "string", Number: "number"}


def coloured(code: str, language: str, deadline: float) -> str:
    """As HTML. `deadline` is by the thread's clock."""
    if language.lower() not in LANGUAGES or len(code) > MOST_CHARACTERS:
        return html.escape(code)
    parts = []
    for token, text in get_lexer_by_name(language.lower(), stripnl=False, ensurenl=False).get_tokens(code):
        if time.thread_time() > deadline:
            return html.escape(code)
        kind = next((name for parent, name in _KINDS.items() if token in parent), None)
        parts.append(f'<span class="{kind}">{html.escape(text)}</span>' if kind else html.escape(text))
    return "".join(parts)
