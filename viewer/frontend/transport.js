// Play, the time, the speed, and a switch for each source of sound.

import { coloured, el, setText, stamp } from "./dom.js";

const SPEEDS = [0.5, 0.75, 1, 1.25, 1.5, 2];

export class Transport {
  constructor(clock, colours) {
    this.clock = clock;
    this.button = el("button", { className: "play", onclick: () => clock.toggle() });
    this.time = el("span", { className: "now" });
    const speed = el(
      "select",
      { ariaLabel: "Speed", onchange: () => (clock.speed = Number(speed.value)) },
      SPEEDS.map((value) => el("option", { value, selected: value === 1 }, `${value}×`)),
    );
    const sounds = soundSwitches(clock.recordings, colours);
    this.node = el(
      "div",
      { className: "transport" },
      this.button,
      el("span", { className: "clock" }, this.time, el("span", { className: "faint" }, ` / ${stamp(clock.end)}`)),
      speed,
      el("span", { className: "sounds" }, sounds.length ? sounds : el("span", { className: "faint" }, "This session has no sound")),
    );
  }

  show(time) {
    setText(this.time, stamp(time, true));
    this.button.ariaLabel = this.clock.playing ? "Pause" : "Play";
    this.button.title = `${this.button.ariaLabel} (space)`;
  }
}

function soundSwitches(recordings, colours) {
  const sources = new Map();
  for (const recording of recordings.filter((each) => !each.isScreen)) {
    const key = `${recording.row.kind} ${recording.row.speaker}`;
    sources.set(key, [...(sources.get(key) ?? []), recording]);
  }
  const voices = [...sources.values()].filter(([first]) => first.row.kind === "track").length;
  return [...sources.values()].map((group) => {
    const { kind, speaker } = group[0].row;
    const name = kind === "track" ? speaker : kind;
    const button = el("button", { className: "sound speaker", title: "Mute or unmute" }, name);
    const turn = (on) => {
      button.ariaPressed = String(on);
      for (const recording of group) recording.element.muted = !on;
    };
    button.onclick = () => turn(button.ariaPressed !== "true");
    turn(kind !== "mix" || voices < 2); // A mix over the speakers' own tracks would echo.
    return coloured(button, kind === "track" && colours.get(speaker));
  });
}
