"""The tagger that asks an LLM, a window of utterances at a time."""

from collections import Counter
from collections.abc import Callable, Sequence
from importlib.metadata import version
from typing import Any

from corpus_tools.errors import Problem, SetupError
from corpus_tools.llm.client import LlmClient, Reply
from corpus_tools.store.ids import digest
from corpus_tools.tagging import prompt
from corpus_tools.tagging.answers import Answer, Tagged, Talk
from corpus_tools.tagging.codebook import Codebook
from corpus_tools.tagging.prompt import Labels, Line
from corpus_tools.tagging.settings import TagSettings

_GIVE_UP_AFTER = 30
"""Utterances in a row without a valid answer. Beyond that, asking on would only cost money."""

Result = Labels | str
"""An utterance's labels, or why it has none."""


class LlmTagger:
    def __init__(self, codebook: Codebook, client: LlmClient, settings: TagSettings) -> None:
        self.codebook, self.annotator = codebook, f"llm:{client.model}"
        self.reads_context = settings.game_context
        self._client, self._window, self._surrounding = client, settings.window, settings.surrounding
        self._instructions = prompt.instructions(codebook)
        self._failed_in_a_row = 0
        self.settings: dict[str, Any] = {
            **client.identity,
            **settings.model_dump(include={"window", "surrounding"}),
            "prompt": digest(self._instructions),
        }

    def tag(self, talk: Talk, advance: Callable[[float], None]) -> Tagged:
        lines = prompt.transcript_lines(talk)
        results: list[Result] = []
        for start in range(0, len(lines), self._window):
            window = range(start, min(start + self._window, len(lines)))
            found = self._label(lines, window)
            results += [found[index] for index in window]
            advance(window.stop / len(lines))
        answers: dict[str, list[Answer]] = {
            layer.name: ["failed" if isinstance(r, str) else dict.fromkeys(r[layer.name]) for r in results]
            for layer in self.codebook.layers
        }
        errors = [
            Problem(
                f"{count} of {len(lines)} utterances have no '{self.codebook.name}' labels from {self._client.model}, "
                f"and are stored as failed: {fault}.",
                "Run again to ask for those alone, or use another model.",
            )
            for fault, count in Counter(result for result in results if isinstance(result, str)).items()
        ]
        return Tagged(answers, errors=errors, versions={"openai": version("openai")})

    def _label(self, lines: list[Line], asked: Sequence[int]) -> dict[int, Result]:
        """Ask about the lines, and again in halves about those without a valid answer, down to one line."""
        ids = [lines[index]["id"] for index in asked]

        def valid(reply: Reply) -> dict[str, Labels]:
            return {} if reply.fault else prompt.read_reply(reply.text.strip() or reply.reasoning, self.codebook, ids)

        messages = [
            {"role": "system", "content": self._instructions},
            {"role": "user", "content": prompt.transcript(lines, asked, self._surrounding)},
        ]

        def keep(reply: Reply) -> bool:
            """A rerun asks anew where a last try failed, or where the server was at fault and may be mended."""
            return bool(valid(reply)) or (len(ids) > 1 and not reply.fault)

        schema = prompt.reply_schema(self.codebook, ids)
        reply = self._client.ask(messages, schema, keep)
        answers = valid(reply)
        results: dict[int, Result] = {
            i: answers[short] for i, short in zip(asked, ids, strict=True) if short in answers
        }
        missing = [index for index in asked if index not in results]
        if answers:
            self._failed_in_a_row = 0
        elif len(asked) == 1:
            return {asked[0]: self._failure(reply)}
        middle = (len(missing) + 1) // 2
        for half in filter(None, (missing[:middle], missing[middle:])):
            results |= self._label(lines, half)
        return results

    def _failure(self, reply: Reply) -> str:
        fault = reply.fault or "the reply did not give this utterance's id with labels from the codebook"
        self._failed_in_a_row += 1
        if self._failed_in_a_row >= _GIVE_UP_AFTER:
            raise SetupError(
                f"{self._client.model} gave no valid answer for {_GIVE_UP_AFTER} utterances in a row: {fault}.",
                "Check the server's settings, or use another model. The replies so far are kept.",
            )
        return fault
