// The controls that the panels share.

import { coloured, el, stamp } from "../dom.js";

export function button(text, onclick, { key, ...properties } = {}) {
  return el("button", { className: "act", type: "button", onclick, ...properties }, text, key && el("kbd", { ariaHidden: "true" }, key));
}

export function field(name, control, ...beside) {
  control.ariaLabel = name;
  return el("div", { className: "field" }, el("span", { className: "faint" }, name), el("div", { className: "row" }, control, beside));
}

export const row = (...children) => el("div", { className: "row" }, ...children);
export const hint = (...children) => el("p", { className: "faint hint" }, ...children);

/** A text box that suggests `values` and takes any other. */
export function suggesting(id, values, properties) {
  const input = el("input", { autocomplete: "off", ...properties });
  input.setAttribute("list", id);
  return [input, el("datalist", { id }, values.map((value) => el("option", { value })))];
}

/** Seconds, with a button that takes the playhead's. `read` gives the exact old time while the box is untouched. */
export function timeField(name, seconds, clock) {
  const shown = (time) => (time === null ? "" : String(Number(time.toFixed(3))));
  const input = el("input", { type: "number", step: "any", value: shown(seconds) });
  const take = button("Playhead", () => (input.value = shown(clock.time)), { ariaLabel: `${name} at the playhead` });
  const read = () => {
    if (input.validity.badInput) throw new Error(`${name} must be a number of seconds.`);
    return input.value === shown(seconds) ? seconds : input.value === "" ? null : input.valueAsNumber;
  };
  return { node: field(name, input, take), read };
}

export function quote(utterance, colours) {
  const who = coloured(el("span", { className: "speaker" }, utterance.speaker), colours.get(utterance.speaker));
  const when = utterance.start === null ? null : el("span", { className: "faint" }, stamp(utterance.start, true));
  return el("blockquote", {}, row(who, when), el("p", { dir: "auto" }, utterance.text));
}
