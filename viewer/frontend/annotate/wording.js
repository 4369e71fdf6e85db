// The chosen utterance itself: its text, speaker and times, how it is cut, and what it refers to or asks about.

import { el, stamp } from "../dom.js";
import { button, field, hint, row, suggesting, timeField } from "./controls.js";

const LINKS = { "request.source": ["Trouble source", -1], "request.answer": ["Answer", 1], "request.end": ["Ends with", 1] };
const REACH = 30;

export class Wording {
  constructor(bench) {
    this.bench = bench;
  }

  focus() {
    this.text?.focus();
  }

  draw() {
    const { bench } = this;
    const { current: seen, session } = bench;
    const add = button("Add…", () => this.#draft(), { title: "Add an utterance at the playhead" });
    if (!seen) return [hint("This session has no utterances."), row(add)];
    const next = session.utterances.slice(session.utterances.indexOf(seen) + 1).find(({ speaker }) => speaker === seen.speaker);
    const { nodes, save } = this.#form(seen, (piece) => {
      if (Object.entries(piece).every(([name, value]) => seen[name] === value)) bench.say("Nothing has changed.");
      else bench.edit("correct", { seen, new: piece }, "The correction is saved.");
    });
    const split = () => {
      const { value, selectionStart: cut } = this.text;
      bench.edit("split", { seen, before: value.slice(0, cut), after: value.slice(cut), at: bench.listening.clock.time }, "Split in two.");
    };
    return [
      nodes,
      row(
        button("Save", save, { key: "Enter", className: "act main" }),
        button("Split at cursor", split, { title: "In time, at the playhead if it is inside the utterance, or else at the next word" }),
        button("Merge with next", () => bench.edit("merge", { seen: [seen, next] }, "Merged."), { disabled: !next, title: next ? `${next.speaker}: ${next.text}` : "" }),
        add,
        button("Delete", () => bench.edit("delete", { seen }, "Deleted.")),
      ),
      el("hr"),
      this.#referent(seen),
      session.requests.includes(seen.utterance_id)
        ? Object.keys(LINKS).map((topic) => this.#link(seen, topic))
        : hint("Label it as a clarification request to give its trouble source, answer and end."),
    ];
  }

  #form(piece, saved) {
    const { session, listening } = this.bench;
    const text = el("textarea", { value: piece.text, rows: 3, dir: "auto" });
    const [speaker, speakers] = suggesting("speakers", session.speakers.map(([name]) => name), { value: piece.speaker });
    const [start, end] = [timeField("Start", piece.start, listening.clock), timeField("End", piece.end, listening.clock)];
    const shown = text.value; // A text box changes the line endings that it is given.
    const save = () => {
      try {
        saved({ speaker: speaker.value.trim(), start: start.read(), end: end.read(), text: text.value === shown ? piece.text : text.value.trim() });
      } catch (error) {
        this.bench.say(error.message, true);
      }
    };
    const onkeydown = (event) => {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.target.matches("button")) return;
      event.preventDefault();
      save();
    };
    this.text = text;
    const fields = el("div", { className: "fields" }, field("Speaker", speaker, speakers), listening.timed && [start.node, end.node]);
    return { nodes: el("div", { className: "form", onkeydown }, field("Text", text), fields), save };
  }

  #draft() {
    const { bench } = this;
    const { session, current, listening } = bench;
    const start = listening.timed ? Number(listening.clock.time.toFixed(3)) : null;
    const length = current && current.start === current.end ? 0 : 1;
    const piece = { speaker: current?.speaker ?? "", start, end: start === null ? null : start + length, text: "" };
    const where = { session_id: session.session_id, after: current?.utterance_id ?? null };
    const { nodes, save } = this.#form(piece, (made) => bench.edit("add", { ...where, new: made }, "Added."));
    const buttons = row(button("Add", save, { key: "Enter", className: "act main" }), button("Cancel", () => bench.draw()));
    bench.body.replaceChildren(el("b", {}, "A new utterance"), nodes, buttons);
    this.focus();
  }

  #judge(topic, { utterance_id }, value) {
    this.bench.edit("judge", { session_id: this.bench.session.session_id, topic, subject: utterance_id, value }, "The decision is saved.");
  }

  #referent(utterance) {
    const { judged, estimated, things } = this.bench.session;
    const topic = "utterance.referent";
    const [value, estimate] = [judged, estimated].map((each) => each[topic]?.[utterance.utterance_id]);
    const placeholder = value === "" ? "Nothing, by decision" : estimate ? `Estimated: ${estimate}` : "Not given";
    const [input, list] = suggesting("things", things, { value: value ?? "", placeholder });
    input.onchange = () => this.#judge(topic, utterance, input.value.trim() || null);
    const other = value === undefined ? button("Nothing", () => this.#judge(topic, utterance, "")) : button("Withdraw", () => this.#judge(topic, utterance, null));
    return field("Refers to", input, list, other);
  }

  #link(utterance, topic) {
    const { judged, estimated, utterances } = this.bench.session;
    const [name, side] = LINKS[topic];
    const [value, estimate] = [judged, estimated].map((each) => each[topic]?.[utterance.utterance_id]);
    const place = utterances.indexOf(utterance);
    const near = side < 0 ? utterances.slice(Math.max(place - REACH, 0), place).reverse() : utterances.slice(place + 1, place + 1 + REACH);
    const said = (line) => `${line.start === null ? "" : stamp(line.start)} ${line.speaker}: ${line.text.slice(0, 70)}`.trim();
    const found = this.bench.find(estimate);
    const last = value !== undefined || estimate === undefined ? "" : `: ${found ? said(found) : "none"}`;
    const lines = [...new Set([...near, this.bench.find(value)])].filter(Boolean);
    const choices = [[null, `As the analysis finds${last}`], ["", "There is none"], ...lines.map((line) => [line.utterance_id, said(line)])];
    const select = el("select", {}, choices.map(([id, text]) => el("option", { selected: id === (value ?? null) }, text)));
    select.onchange = () => this.#judge(topic, utterance, choices[select.selectedIndex][0]);
    return field(name, select);
  }
}
