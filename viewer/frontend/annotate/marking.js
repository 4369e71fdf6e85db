// The panels that concern the whole session: its marked stretches, and where its recordings lie on the clock.

import { el, stamp } from "../dom.js";
import { button, field, hint, row, timeField } from "./controls.js";

const KINDS = { subtask: "Subtask", excluded: "Excluded from the analyses", checked: "Checked by ear" };
const NUDGES = [-1, -0.1, -0.01, 0.01, 0.1, 1];

export class Stretches {
  #kind = "subtask";

  constructor(bench) {
    this.bench = bench;
  }

  /** With `old`, the form changes that stretch. */
  draw(old = null) {
    const { bench } = this;
    const { session, current, listening } = bench;
    if (!listening.timed) return [hint("This session has no times, so no stretch of it can be marked.")];
    const save = (details, message) => bench.edit("segment", { session_id: session.session_id, ...details }, message);
    const kinds = Object.entries(old && !(old.kind in KINDS) ? { [old.kind]: old.kind } : KINDS);
    const kind = el("select", {}, kinds.map(([value, text]) => el("option", { value, selected: value === (old?.kind ?? this.#kind) }, text)));
    const name = el("input", { value: old?.name ?? "", placeholder: "Optional" });
    const span = old ?? current ?? { start: null, end: null };
    const [start, end] = [timeField("Start", span.start, listening.clock), timeField("End", span.end, listening.clock)];
    const mark = () => {
      try {
        if (kind.value in KINDS) this.#kind = kind.value;
        save({ old, new: { kind: kind.value, name: name.value.trim() || null, start: start.read(), end: end.read() } }, "The stretch is saved.");
      } catch (error) {
        bench.say(error.message, true);
      }
    };
    const listed = session.segments
      .filter((each) => each.kind !== "logged")
      .map((each) =>
        el(
          "div",
          { className: "entry" },
          button(`${stamp(each.start)} to ${stamp(each.end)}`, () => listening.goTo(each, true), { title: "Play" }),
          el("span", {}, el("b", {}, each.kind), " ", each.name),
          button("Change", () => bench.body.replaceChildren(...this.draw(each).flat())),
          button("Remove", () => save({ old: each, new: null }, "The stretch is removed.")),
        ),
      );
    return [
      el("div", { className: "fields" }, field("Kind", kind), field("Name", name)),
      el("div", { className: "fields" }, start.node, end.node),
      row(button(old ? "Save the change" : "Mark", mark, { className: "act main" }), old && button("Cancel", () => bench.draw())),
      el("hr"),
      listed.length ? listed : hint("No stretch is marked yet."),
    ];
  }
}

export class Offsets {
  constructor(bench) {
    this.bench = bench;
  }

  draw() {
    const { session_id, media } = this.bench.session;
    if (!media.length) return [hint("This session has no recordings.")];
    const files = [...new Map(media.map((each) => [each.path, each])).values()].map(({ path, offset, offset_method }) => {
      const nudges = NUDGES.map((seconds) => {
        const text = `${seconds < 0 ? "−" : "+"}${Math.abs(seconds)}`;
        return button(text, () => this.bench.edit("nudge", { session_id, path, seconds }, `${path} is moved by ${text} s.`));
      });
      const facts = el("span", { className: "faint" }, `starts at ${offset.toFixed(3)} s, ${offset_method}`);
      return el("div", { className: "file", role: "group", ariaLabel: path }, row(el("b", {}, path.split("/").at(-1)), facts), row(nudges));
    });
    return [hint("Play, and move a file by seconds until it is in step. Plus makes it later. Speech that was recognised from it moves too."), files];
  }
}
