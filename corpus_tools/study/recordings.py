"""The role of each stream and channel of a session's recordings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from corpus_tools.errors import Problem
from corpus_tools.media.probe import Stream
from corpus_tools.media.survey import Survey
from corpus_tools.study import names
from corpus_tools.study.discover import Session, StudyFile
from corpus_tools.study.settings import FileRule
from corpus_tools.study.uses import Use

GIVEN = "given under [files]"
UNDECIDED = "one of several streams"
_CHANNEL = "a channel with its own sound"
DRAFT = "'corpus-tools check STUDY --draft' writes a start for a session that has no session.toml."


@dataclass(frozen=True)
class _Recording:
    session: Session
    file: StudyFile
    survey: Survey
    problems: list[Problem]

    @property
    def rule(self) -> FileRule:
        return self.file.rules[0] if self.file.rules else FileRule()

    @property
    def is_itemised(self) -> bool:
        """Whether the settings go through the file stream by stream."""
        rule = self.rule
        return len(self.file.rules) > 1 or (rule.stream, rule.channel) != (None, None) or rule.role == "screen"

    @property
    def owner(self) -> names.Owner:
        if self.rule.speaker or self.rule.role in ("mix", "game"):
            return names.Owner(self.rule.speaker, GIVEN, game=self.rule.role == "game")
        return names.owner(self.file.name, self.session.id)

    @property
    def is_guess(self) -> bool:
        """Whether only the file's name says that there is such a speaker."""
        owner = self.owner
        return bool(owner.speaker) and owner.why != GIVEN and owner.speaker not in self.session.settings.speakers

    def streams(self, kind: str) -> list[Stream]:
        return [stream for stream in self.survey.streams if stream.kind == kind]

    def use(
        self,
        stream: Stream,
        role: str,
        why: str,
        speaker: str | None = None,
        channel: int | None = None,
        rule: FileRule | None = None,
    ) -> Use:
        rule = rule or self.rule
        sound = self.survey.sound(stream.index, channel) if stream.kind == "audio" else None
        duration = sound.seconds if sound else stream.start + stream.duration
        if role != "unused" and rule.start >= duration:
            self.report(f"'from' is {rule.start:g} s, and the recording ends at {duration:.1f} s.", "Give seconds.")
        elif role != "unused" and rule.end is not None and rule.end > duration + 1:
            self.report(f"'to' is {rule.end:g} s, and the recording ends at {duration:.1f} s.", "", "warning")
        end = min(rule.end or duration, duration)
        return Use(self.file, role, why, speaker, stream.index, channel, duration, rule.start, end, sound, stream.title)

    def report(self, message: str, remedy: str, severity: Literal["error", "warning"] = "error") -> None:
        self.problems.append(Problem(message, remedy, self.session.root / self.file.path, None, severity))


def assign(session: Session, files: Sequence[StudyFile], surveys: Sequence[Survey]) -> tuple[list[Use], list[Problem]]:
    """A use for every stream, and for every channel that differs from its neighbours."""
    problems: list[Problem] = []
    uses, recordings = [], []
    for file, survey in zip(files, surveys, strict=True):
        recording = _Recording(session, file, survey, problems)
        if survey.fault:
            recording.report(*survey.fault)
            uses.append(Use(file, "unused", "cannot be read", recording.owner.speaker))
            continue
        if survey.damage:
            recording.report(survey.damage, "The rest is used. Copy it again if there is a whole one.", "warning")
        recordings.append(recording)
    lone = sum(bool(survey.sounds or survey.fault) for survey in surveys) == 1
    for recording in sorted(recordings, key=_precedence):
        uses += _itemised(recording) if recording.is_itemised else _whole(recording, uses, lone)
    return _without_mix(_without_copies(uses)), problems


def _precedence(recording: _Recording) -> tuple[bool, bool, bool]:
    """What the user spelt out comes first, then sound files, then screens; a speaker's own before everyone's."""
    spelt_out = recording.is_itemised or recording.rule.role is not None
    return not spelt_out, bool(recording.streams("video")), recording.owner.speaker is None


def _itemised(recording: _Recording) -> list[Use]:
    uses = []
    for rule in recording.file.rules:
        if not (stream := _named_stream(recording, rule)):
            continue
        role = rule.role or ("screen" if stream.kind == "video" else "track")
        speaker = rule.speaker
        if role in ("track", "screen") and not speaker:
            speaker = names.owner(recording.file.name, recording.session.id).speaker
        if role != "ignore" and (role == "screen") != (stream.kind == "video"):
            recording.report(f"Stream {stream.index} is {stream.kind}, so it cannot be a {role}.", _listing(recording))
        elif rule.channel is not None and rule.channel >= (stream.channels or 0):
            recording.report(f"Stream {stream.index} has no channel {rule.channel}.", _listing(recording))
        elif role == "track" and not speaker:
            recording.report(f"The track in stream {stream.index} has no speaker.", 'Add speaker = "NAME" to it.')
        else:
            uses.append(
                recording.use(stream, "unused" if role == "ignore" else role, GIVEN, speaker, rule.channel, rule)
            )
    for stream in recording.survey.streams:
        taken = {use.channel for use in uses if use.stream == stream.index}
        if not taken and stream.kind == "video":
            whose = names.owner(recording.file.name, recording.session.id).speaker
            known = {use.speaker for use in uses} | set(recording.session.settings.speakers)
            uses.append(recording.use(stream, "screen", "a picture", whose if whose in known else None))
        elif None not in taken:
            left = [s.channel for s in recording.survey.channels(stream.index) if s.channel not in taken]
            for channel in left if taken else [None]:
                uses.append(recording.use(stream, "unused", "not named under [files]", channel=channel))
    return uses


def _named_stream(recording: _Recording, rule: FileRule) -> Stream | None:
    if rule.stream is None:
        kind = "video" if rule.role == "screen" else "audio"
        found, message = recording.streams(kind), f"[files] names no stream, and the file has no single {kind} stream."
    else:
        found = [stream for stream in recording.survey.streams if stream.index == rule.stream]
        message = f"There is no stream {rule.stream}."
    if len(found) != 1:
        recording.report(message, _listing(recording))
        return None
    return found[0]


def _listing(recording: _Recording) -> str:
    described = [
        f"{stream.index} ({f'audio, {stream.channels} channel(s)' if stream.channels else stream.kind})"
        for stream in recording.survey.streams
    ]
    return f"Streams and channels count from 0. Under [files], choose from the streams {', '.join(described)}."


def _whole(recording: _Recording, earlier: list[Use], lone: bool) -> list[Use]:
    owner, audio = recording.owner, recording.streams("audio")
    tracked = {use.speaker for use in earlier if use.role == "track" and _is_preferred(use) and use.why != _CHANNEL}
    if recording.is_guess and recording.streams("video") and len(tracked) > 1 and owner.speaker not in tracked:
        message = f"'{owner.speaker}' is not one of the speakers, so only the picture is used."
        recording.report(message, "Say under [files] whose it is.", "warning")
        return [
            recording.use(stream, "screen" if stream.kind == "video" else "unused", "not named after a speaker")
            for stream in recording.survey.streams
        ]
    uses = [recording.use(stream, "screen", owner.why, owner.speaker) for stream in recording.streams("video")]
    if why := _superfluous(recording, earlier):
        return uses + [recording.use(stream, "unused", why) for stream in audio]
    distinct: dict[int | None, Stream] = {}
    for stream in audio:
        sound = recording.survey.sound(stream.index, None)
        if sound.silent and (len(audio) > 1 or recording.streams("video")):
            uses.append(recording.use(stream, "unused", "silent"))
        elif (first := distinct.setdefault(sound.group, stream)) is not stream:
            uses.append(recording.use(stream, "unused", f"the same sound as stream {first.index}"))
    if len(distinct) > 1:
        listed = ", ".join(f"{s.index}{f' ({s.title})' if s.title else ''}" for s in distinct.values())
        message = f"The audio streams {listed} differ, and nothing says whose they are."
        recording.report(message, f"Give each a role under [files] in session.toml. {DRAFT}")
        return uses + [recording.use(stream, "unused", UNDECIDED) for stream in distinct.values()]
    if not distinct and (owner.speaker or len(audio) == len(recording.survey.streams)):
        recording.report(f"The file {'is silent' if audio else 'has no sound'}, so it yields no text.", "", "warning")
    return uses + [use for stream in distinct.values() for use in _stream(recording, stream, lone)]


def _is_preferred(use: Use) -> bool:
    """Whether it is a better source of a voice than a screen's sound."""
    return not names.is_video(use.file.name) or use.why == GIVEN


def _superfluous(recording: _Recording, earlier: list[Use]) -> str | None:
    """Why the file's sound is not needed, if it is not."""
    owner, is_screen = recording.owner, bool(recording.streams("video"))
    if recording.rule.role or owner.game:
        return None
    voices = [use for use in earlier if use.has_voices]
    better = [use for use in voices if _is_preferred(use)] if is_screen else []
    if owner.speaker:
        for use in better:
            if use.speaker == owner.speaker or use.role == "mix" or use.why == _CHANNEL:
                return f"a screen's sound, and the voice is in {use.file.name}"
        return None
    if len({use.speaker for use in voices if use.role == "track"}) > 1:
        return "each speaker has a track"
    return f"a screen's sound, and the talk is in {better[0].file.name}" if better else None


def _stream(recording: _Recording, stream: Stream, lone: bool) -> list[Use]:
    owner, settings = recording.owner, recording.session.settings
    if owner.game:
        return [recording.use(stream, "game", owner.why)]
    separate = recording.survey.sound(stream.index, None).separate
    channels = recording.survey.channels(stream.index)
    heard = [sound for sound in channels if not sound.silent]
    is_for_all = settings.speakers or settings.speaker_count or (separate and not recording.streams("video"))
    if recording.is_guess and lone and is_for_all:
        owner = names.Owner(None, "the session's only sound file")
    if separate and not owner.speaker and owner.why != GIVEN:
        return _channels(recording, stream)
    role = "track" if owner.speaker else "mix"
    if len(heard) == 1:
        silent = [sound.channel for sound in channels if sound.silent]
        if role == "mix":
            message = f"Only channel {heard[0].channel} has sound, so it is taken as a mix of everyone."
            recording.report(message, "If it is one speaker's, say so under [files].", "warning")
        return [
            recording.use(stream, role, owner.why, owner.speaker, heard[0].channel),
            *(recording.use(stream, "unused", "silent", channel=channel) for channel in silent),
        ]
    if separate and owner.why != GIVEN:
        message = f"The channels hear different things, and all are taken as the voice of '{owner.speaker}'."
        recording.report(message, "If one is someone else's, give each a role under [files].", "warning")
    joined = "identical" if len({sound.group for sound in channels}) == 1 else "averaged"
    why = owner.why + (f"; {len(channels)} channels, {joined}" if channels and owner.why != GIVEN else "")
    return [recording.use(stream, role, why, owner.speaker)]


def _channels(recording: _Recording, stream: Stream) -> list[Use]:
    uses, first = [], dict[int | None, int | None]()
    for sound in recording.survey.channels(stream.index):
        original = first.setdefault(sound.group, sound.channel)
        if sound.silent or original != sound.channel:
            why = "silent" if sound.silent else f"the same sound as channel {original}"
            uses.append(recording.use(stream, "unused", why, channel=sound.channel))
        else:
            speaker = f"channel{sound.channel}"
            uses.append(recording.use(stream, "track", _CHANNEL, speaker, sound.channel))
    message = f"The channels become the speakers {', '.join(use.speaker for use in uses if use.speaker)}."
    recording.report(message, f'Name them under [files], or call the file a "mix". {DRAFT}', "warning")
    return uses


def _without_copies(uses: list[Use]) -> list[Use]:
    """Of two files with the same sound for the same speaker, keep the better. Files with offsets are meant as parts."""
    kept: dict[tuple, Use] = {}
    result = []
    for use in sorted(uses, key=lambda use: (use.file.offset is None, names.quality(use.file.name), -use.end)):
        if use.has_voices and use.sound and not use.sound.silent:
            original = kept.setdefault((use.speaker, use.sound.group, use.start), use)
            if original.file is not use.file and use.file.offset in (None, original.file.offset):
                use = replace(use, role="unused", speaker=None, why=f"the same sound as {original.file.name}")
        result.append(use)
    return result


def _without_mix(uses: list[Use]) -> list[Use]:
    if len({use.speaker for use in uses if use.role == "track"}) < 2:
        return uses
    why = "a mix, and each speaker has a track"
    return [replace(use, role="unused", why=why) if use.role == "mix" and use.why != GIVEN else use for use in uses]
