"""Public recordings laid out as study folders."""

import json
import shutil


def harper_valley_study(data, folder, calls=None):
    """A session for each call, with agent.flac, caller.flac and their offsets. ``calls`` are ids; all by default."""
    source = data / "speech" / "harper-valley"
    for call in calls or sorted(path.stem for path in (source / "transcript").glob("*.json")):
        (folder / call).mkdir(parents=True, exist_ok=True)
        segments = json.loads((source / "transcript" / f"{call}.json").read_bytes())
        lines = ['medium = "remote"', "", "[offsets]"]
        for speaker in ("agent", "caller"):
            shutil.copyfile(source / "audio" / speaker / f"{call}.flac", folder / call / f"{speaker}.flac")
            first = next(segment for segment in segments if segment["speaker_role"] == speaker)
            lines.append(f'"{speaker}.flac" = {(first["offset_ms"] - first["start_ms"]) / 1000}')
        (folder / call / "session.toml").write_text("\n".join(lines) + "\n", encoding="utf-8")
    return folder
