"""Any server that speaks OpenAI's chat completions, found by OPENAI_BASE_URL and OPENAI_API_KEY."""

import os
import re
import threading
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

from tiebreak.data.logs.messages import plain_text
from tiebreak.phrases import quoted, without_passwords
from tiebreak.study.calling import CallError, as_text, shortened
from tiebreak.study.keys import SHORTEST_KEY, environment_keys

Message = Mapping[str, Any]

_OPENAI = "https://api.openai.com/v1"
_RETRIES = 3
_LONGEST_ERROR = 300
_LIKE_A_KEY = re.compile(r"\b(?:Bearer|Basic) \S+|\bsk-\S+|\S*\*{3}\S*")
_NO_CREDIT = re.compile(r"insufficient.quota|billing.hard.limit|credit balance", re.IGNORECASE)
_ABOUT_THE_ITEM = re.compile(
    r"context.(length|size|window)|maximum model length|(prompt|input|string) (is )?too long|"
    r"request too large|input token count|content.(filter|policy|management)|invalid_prompt",
    re.IGNORECASE,
)
# How a server's error names each setting that a call can do without.
_SETTINGS = {"temperature": "temperature", "response_format": "response.format|json.schema|structured.output"}


class Completion(NamedTuple):
    text: str = ""
    is_cut_off: bool = False
    obstacle: str = ""
    """Why the server will not answer this one item, if so."""
    input_tokens: int = 0
    output_tokens: int = 0
    model: str = ""
    """The one that answered, by the server's word."""


class _Failure(NamedTuple):
    status: int | None
    """None if nothing came back."""
    message: str
    code: str = ""


class ChatServer:
    """Threads may share one. It reads the environment and makes its client at the first call."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._client: Any = None
        self._refused: set[tuple[str, str]] = set()

    def check(self) -> None:
        """Raise what can be known without the network."""
        check_installed("openai", "llm", "Calling a model")
        address, key = _environment()
        if not address and not key:
            raise CallError(
                "There is no server to call. Set OPENAI_API_KEY for OpenAI, or set OPENAI_BASE_URL for "
                "another server, such as http://localhost:11434/v1, with OPENAI_API_KEY if it needs a key."
            )
        if "OPENAI_BASE_URL" in os.environ and not address:  # as CI sets a missing variable
            raise CallError(
                "OPENAI_BASE_URL is empty. Set it to your server's address, or unset it for OpenAI."
            )
        if not _host():
            raise CallError("OPENAI_BASE_URL is not an address such as http://localhost:11434/v1. Mend it.")
        if not (key.isascii() and key.isprintable()):
            raise CallError("OPENAI_API_KEY holds a character that no key has. Copy the key again.")

    def complete(self, model: str, messages: Sequence[Message], **settings: Any) -> Completion:
        """A setting that the model refuses is left out from then on."""
        while True:
            sent = {name: value for name, value in settings.items() if (model, name) not in self._refused}
            result = self._post({"model": model, "messages": list(messages), **sent})
            if isinstance(result, Completion):
                return result
            said = f"{result.code} {result.message}"
            is_too_large = result.status == 413 or (
                result.status == 429 and "request too large" in said.lower()
            )
            if is_too_large or (result.status in (400, 422) and _ABOUT_THE_ITEM.search(said)):
                return Completion(obstacle=f"The server refused this item: {safe_error(result.message)}")
            refused = {(model, name) for name in sent if re.search(_SETTINGS[name], said, re.IGNORECASE)}
            if result.status not in (400, 422) or not refused:
                raise _call_error(model, result)
            self._refused.update(refused)

    def _post(self, body: dict[str, Any]) -> Completion | _Failure:
        """A failure is returned, so that the package's error, which may hold a key, is in no chain."""
        client = self._connected()
        import openai

        try:
            # The typed method would check and wrap what is only needed as plain JSON.
            answer = client.post("/chat/completions", body=body, cast_to=object)
        except openai.APIStatusError as error:
            return _failure(error.status_code, error.body)
        except openai.APIConnectionError as error:
            return _Failure(None, "timed out" if isinstance(error, openai.APITimeoutError) else "")
        except ValueError:
            return _Failure(502, "Its reply is broken JSON.")
        if isinstance(answer, dict) and answer.get("error"):  # a gateway that had already said 200
            failure = _failure(502, answer["error"])
            return failure._replace(status=int(failure.code)) if failure.code.isdecimal() else failure
        try:
            return _completion(answer)
        except (AttributeError, LookupError, TypeError, ValueError):
            return _Failure(200, "Its reply is not a chat completion.")

    def _connected(self) -> Any:
        with self._lock:
            if self._client is None:
                self.check()
                import openai

                address, key = _environment()
                self._client = openai.OpenAI(
                    base_url=address or _OPENAI, api_key=key or "none", max_retries=_RETRIES
                )
            return self._client


def check_installed(package: str, extra: str, purpose: str) -> None:
    if find_spec(package) is None:
        raise CallError(
            f"{purpose} needs the package {package}. "
            f"Install Tiebreak's extra for it: pip install '.[{extra}]' in Tiebreak's folder."
        )


def safe_error(text: str) -> str:
    """Another program's error as one short line, without any key, whole or partly masked."""
    text = without_passwords(text[: 10 * _LONGEST_ERROR])
    for secret in [*_secrets(), *environment_keys()]:
        parts = [secret, secret[:6], secret[-4:]] if len(secret) >= SHORTEST_KEY else []
        pattern = (
            rf"\S*(?:{'|'.join(map(re.escape, parts))})\S*" if parts else rf"(?<!\w){re.escape(secret)}(?!\w)"
        )
        text = re.sub(pattern, "***", text)
    text = " ".join(_LIKE_A_KEY.sub("***", text).split())
    return shortened(text, _LONGEST_ERROR)


def _environment() -> tuple[str, str]:
    return os.environ.get("OPENAI_BASE_URL", "").strip(), os.environ.get("OPENAI_API_KEY", "").strip()


def _host() -> str:
    """The only part of the address that is safe to repeat; empty if it is no address."""
    try:
        parts = urlsplit(_environment()[0] or _OPENAI)
        port = f":{parts.port}" if parts.port else ""
    except ValueError:
        return ""
    return f"{parts.hostname}{port}" if parts.scheme in ("http", "https") and parts.hostname else ""


def _secrets() -> list[str]:
    address, key = _environment()
    parts = urlsplit(address if _host() else "")
    login = parts.password or parts.username or ""
    return list(filter(None, [key, login, unquote(login), *(value for _, value in parse_qsl(parts.query))]))


def _completion(answer: Any) -> Completion:
    choice, usage = answer["choices"][0], answer.get("usage") or {}
    ending, message = choice.get("finish_reason"), choice.get("message") or {}
    content = message.get("content") or message.get("refusal")
    if isinstance(content, list):  # some servers put the model's thinking among the parts
        content = [part for part in content if part["type"] == "text"]
    text = plain_text(content)
    for secret in _secrets():
        text = text.replace(secret, "***") if len(secret) >= SHORTEST_KEY else text
    return Completion(
        as_text(text),
        is_cut_off=ending == "length",
        obstacle="The server's content filter withheld the reply." if ending == "content_filter" else "",
        input_tokens=int(usage.get("prompt_tokens") or 0),
        output_tokens=int(usage.get("completion_tokens") or 0),
        model=as_text(answer.get("model")),
    )


def _failure(status: int, body: object) -> _Failure:
    if not isinstance(body, dict):
        return _Failure(status, str(body or ""))
    code = " ".join(str(body[name]) for name in ("code", "type", "param") if body.get(name))
    return _Failure(status, str(body.get("message") or body.get("detail") or body), code)


def _call_error(model: str, failure: _Failure) -> CallError:
    status, server = failure.status, f"The server at {_host()}"
    if status is None:
        return CallError(
            f"{server} {failure.message or 'did not answer'}. Check that it is running, and OPENAI_BASE_URL.",
            may_pass=True,
        )
    if status == 401:
        fault = "refused the key" if _environment()[1] else "needs a key"
        return CallError(f"{server} {fault}. Set OPENAI_API_KEY to a key for that server.")
    said = f"{server} answered {status} for the model {quoted(model)}: {safe_error(failure.message)}"
    said = said.rstrip(".: ") + "."
    if status == 402 or _NO_CREDIT.search(f"{failure.code} {failure.message}"):
        return CallError(f"{said} The account is out of credit. Add some, or use another key.")
    if status in (408, 409, 429) or status >= 500:
        return CallError(said, may_pass=True)
    if status == 403:
        return CallError(f"{said} Check that the key in OPENAI_API_KEY may use this model.")
    return CallError(f"{said} Check the model's name, and OPENAI_BASE_URL, which usually ends in /v1.")
