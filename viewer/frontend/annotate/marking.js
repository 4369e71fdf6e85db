// The panels that concern the whole session: its marked stretches, and where its recordings lie on the clock.

import { el, stamp } from "../dom.js";
import { button, field, hint, row, timeField } from "./controls.js";

const KINDS = { subtask: "Subtask", excluded: "Excluded from the analyses", checked: "Checked by ear" };
const NUDGES = [-1, -0.1, -0.01, 0.01, 0.1, 1];

export class Stretches {
  #kind = "subtask";
  #held = null; // A form that was begun stays while the person goes to where the stretch ends.

  constructor(bench) {
    this.bench = bench;
  }

  draw() {
    const { session, listening } = this.bench;
    if (!listening.timed) return [hint("This session has no times, so no stretch of it can be marked.")];
    const listed = session.segments
      .filter((each) => each.kind !== "logged")
      .map((each) =>
        el(
          "div",
          { className: "entry" },
          button(`${stamp(each.start)} to ${stamp(each.end)}`, () => listening.goTo(each, true), { title: "Play" }),
          el("span", {}, el("b", {}, each.kind), " ", each.name),
          button("Change", () => this.#hold(this.#form(each))),
          button("Remove", () => this.#save({ old: each, new: null }, "The stretch is removed.")),
        ),
      );
    return [this.#held ?? this.#form(null), el("hr"), listed.length ? listed : hint("No stretch is marked yet.")];
  }

  #hold(form) {
    this.#held = form;
    this.bench.draw();
  }

  #save(details, message) {
    this.#held = null;
    this.bench.edit("segment", { session_id: this.bench.session.session_id, ...details }, message);
  }

  /** With `old`, it changes that stretch. */
  #form(old) {
    const { current, listening } = this.bench;
    const kinds = Object.entries(old && !(old.kind in KINDS) ? { [old.kind]: old.kind } : KINDS);
    const kind = el("select", {}, kinds.map(([value, text]) => el("option", { value, selected: value === (old?.kind ?? this.#kind) }, text)));
    const name = el("input", { value: old?.name ?? "", placeholder: "Optional" });
    const span = old ?? current ?? { start: null, end: null };
    const [start, end] = [timeField("Start", span.start, listening.clock), timeField("End", span.end, listening.clock)];
    const mark = () => {
      try {
        if (kind.value in KINDS) this.#kind = kind.value;
        this.#save({ old, new: { kind: kind.value, name: name.value.trim() || null, start: start.read(), end: end.read() } }, "The stretch is saved.");
      } catch (error) {
        this.bench.say(error.message, true);
      }
    };
    const keep = () => (this.#held = form);
    const form = el(
      "div",
      { className: "form", oninput: keep },
      el("div", { className: "fields" }, field("Kind", kind), field("Name", name)),
      el("div", { className: "fields", onclick: keep }, start.node, end.node),
      row(button(old ? "Save the change" : "Mark", mark, { className: "act main" }), button("Cancel", () => this.#hold(null))),
    );
    return form;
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
