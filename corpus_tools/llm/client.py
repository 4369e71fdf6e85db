"""Chat requests to an OpenAI-compatible server. This is the only module that sends users' text anywhere."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from corpus_tools.errors import SetupError
from corpus_tools.llm.cache import ReplyCache
from corpus_tools.llm.settings import LlmSettings

if TYPE_CHECKING:
    import openai

Message = Mapping[str, Any]

_OPENAI = "api.openai.com"
_LOOPBACK = {"localhost", "127.0.0.1", "::1"}
_EXAMPLE = "--set llm.base_url=http://localhost:11434/v1 --set llm.model=NAME"


@dataclass(frozen=True)
class Reply:
    """What the model wrote. ``fault`` says why it is missing or cannot be trusted, and is empty otherwise."""

    text: str = ""
    reasoning: str = ""
    fault: str = ""
    prompt_tokens: int | None = None
    reply_tokens: int | None = None


class LlmClient:
    """Making one checks the settings and contacts nothing. A fault that every request would meet is a SetupError."""

    def __init__(self, settings: LlmSettings, cache: ReplyCache | None = None) -> None:
        if not (settings.base_url and settings.model):
            raise SetupError("No model server and model are named, so nothing was sent.", f"Name both: {_EXAMPLE}")
        self.base_url, self.model = settings.base_url.rstrip("/"), settings.model
        self._host, self._settings, self._cache = _host(self.base_url), settings, cache
        # OPENAI_API_KEY belongs to one company, and goes to no other server unless the user says so.
        self._key_name = settings.api_key_env or ("OPENAI_API_KEY" if self._host == _OPENAI else None)
        if self._key_name and not re.fullmatch(r"[A-Z_][A-Z0-9_]*", self._key_name):
            raise SetupError(
                "llm.api_key_env is not the name of an environment variable.",
                "Give the variable's name in capitals, such as MY_KEY, and never the key itself.",
            )
        self._refused: set[str] = set()

    def ask(
        self,
        messages: Sequence[Message],
        schema: Mapping[str, Any] | None = None,
        keep: Callable[[Reply], bool] = lambda reply: not reply.fault,
    ) -> Reply:
        """The reply, from the cache if it is there. A new one is cached if ``keep`` says so.

        ``schema`` is a JSON Schema for the reply. Some servers ignore it, so the caller must check what comes back.
        """
        request = {**self.identity, "max_tokens": self._settings.max_tokens, "messages": messages, "schema": schema}
        if self._cache and (cached := self._cache.get(request)):
            return Reply(**cached)
        reply = self._send(messages, schema)
        if self._cache and keep(reply):
            self._cache.put(request, asdict(reply))
        return reply

    @property
    def identity(self) -> dict[str, Any]:
        """The settings that decide what a reply says. It holds no secret."""
        return {"server": self.base_url, "model": self.model, "temperature": self._settings.temperature}

    @cached_property
    def _key(self) -> str | None:
        if self._key_name is None:
            return None
        key = os.environ.get(self._key_name, "").strip()
        if not re.fullmatch(r"[!-~]+", key):
            raise SetupError(
                "The environment variable that llm.api_key_env names is not set, or does not hold a key."
                if self._settings.api_key_env
                else f"The environment variable {self._key_name} is not set, or does not hold a key.",
                "Set it to the server's key.",
            )
        return key

    @cached_property
    def _openai(self) -> "openai.OpenAI":
        import openai

        account = (
            {} if self._host == _OPENAI else dict.fromkeys(["OpenAI-Organization", "OpenAI-Project"], openai.Omit())
        )
        return openai.OpenAI(
            default_headers=account,  # type: ignore[arg-type]
            base_url=self.base_url,
            api_key=self._key or "none",
            timeout=self._settings.timeout,
            max_retries=self._settings.retries,
            # A redirect, or a proxy in front of this computer's own server, would take the text somewhere else.
            http_client=openai.DefaultHttpxClient(follow_redirects=False, trust_env=self._host not in _LOOPBACK),
        )

    def _options(self, schema: Mapping[str, Any] | None) -> dict[str, Any]:
        limit = "max_completion_tokens" if "max_tokens" in self._refused else "max_tokens"
        options: dict[str, Any] = {"temperature": self._settings.temperature, limit: self._settings.max_tokens}
        if schema:
            described = {"name": "reply", "strict": True, "schema": schema}
            options["response_format"] = {"type": "json_schema", "json_schema": described}
        return {name: value for name, value in options.items() if name not in self._refused}

    def _send(self, messages: Sequence[Message], schema: Mapping[str, Any] | None) -> Reply:
        import openai

        options = self._options(schema)
        try:
            create = self._openai.chat.completions.with_raw_response.create
            response = create(model=self.model, messages=messages, **options)  # type: ignore[arg-type]
        except openai.APITimeoutError:
            message = f"{self.base_url} gave no reply in {self._settings.timeout:g} s."
            raise SetupError(message, "Raise llm.timeout, or use a smaller model.") from None
        except openai.APIConnectionError:
            raise SetupError(
                f"{self.base_url} cannot be reached.", "Start the server, or correct llm.base_url."
            ) from None
        except openai.APIStatusError as error:
            said = self._said(error)
            if error.status_code not in (400, 413, 422):
                raise self._setup_error(error.status_code, said) from None
            if refused := {name for name in options if name in f"{said} {error.param}"}:
                self._refused |= refused
                return self._send(messages, schema)
            return Reply(fault=f"the server refused the request ({said})")
        try:
            return _read(response.http_response.json(), messages)
        except (ValueError, LookupError, TypeError, AttributeError):
            return Reply(fault="what the server sent is not a chat completion")

    def _said(self, error: "openai.APIStatusError") -> str:
        """The server's own words, without the key that some of them quote."""
        said = str(error.body.get("message", error.body) if isinstance(error.body, dict) else error.body or "")
        return " ".join((said.replace(self._key, "[key]") if self._key else said).split())[:300].rstrip(".")

    def _setup_error(self, status: int, said: str) -> SetupError:
        if status in (401, 403):
            remedy = "Check the key, and that llm.api_key_env names the environment variable that holds it."
        elif status == 404:
            remedy = f"Check that the server has the model '{self.model}', and llm.base_url, which often ends in /v1."
        elif status in (402, 429):
            remedy = "Check your quota, or wait, and run again: the replies so far are kept."
        elif status < 400:
            remedy = "Redirects are not followed. If you trust the new address, give it as llm.base_url."
        else:
            remedy = "Check the server and run again: the replies so far are kept."
        return SetupError(f"{self.base_url} answered with HTTP {status}{f' ({said})' if said else ''}.", remedy)


def _host(base_url: str) -> str:
    try:
        parts = urlsplit(base_url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            if not (parts.username or parts.password or parts.query):
                return parts.hostname
            raise SetupError(
                "llm.base_url holds a login or a query, which would be stored with the corpus.",
                "Leave it out, and give a key through llm.api_key_env.",
            )
    except ValueError:
        pass
    raise SetupError("llm.base_url is not a web address.", f"Write it like this: {_EXAMPLE}")


def _read(completion: dict[str, Any], messages: Sequence[Message]) -> Reply:
    choice, usage = completion["choices"][0], completion.get("usage") or {}
    message, read = choice["message"], usage.get("prompt_tokens")
    fault = ""
    if choice.get("finish_reason") == "length":
        fault = "the reply was cut off at llm.max_tokens or the model's context length"
    if read and _was_cut(messages, read):
        fault = f"the server read only {read} tokens of the prompt, so its context length is too small"
    reasoning = message.get("reasoning_content") or message.get("reasoning") or ""
    return Reply(str(message.get("content") or ""), str(reasoning), fault, read, usage.get("completion_tokens"))


def _was_cut(messages: Sequence[Message], tokens: int) -> bool:
    """Ollama cuts a long prompt without notice, and then counts exactly its context length, often a power of two.

    Any other count gives a cut away only if it is too low, as no tokenizer averages six characters to a token.
    """
    characters = sum(len(message["content"]) for message in messages if isinstance(message["content"], str))
    return tokens >= 256 and characters > tokens * (3 if tokens.bit_count() == 1 else 6)
