// Everything about one utterance: what was done and seen around it, and each annotator's labels.

import { coloured, el, stamp } from "./dom.js";

const STATUS = { failed: "tagging failed", declined: "not covered by the tagger" };
const faint = (text, className = "") => el("span", { className: `faint ${className}` }, text);

export class Details {
  #shown;

  constructor(colours) {
    this.colours = colours;
    this.node = el("section", { className: "details card", ariaLabel: "Current utterance" });
  }

  show(utterance, { layers, utterances }) {
    if (utterance === this.#shown) return;
    this.#shown = utterance;
    if (!utterance) {
      const hint = utterances.length ? "Click a line of the transcript to see its labels and context." : "This session has no transcript.";
      this.node.replaceChildren(el("p", { className: "faint" }, hint));
      return;
    }
    const { speaker, start, end, text, context, labels, extra } = utterance;
    const span = start === null ? "" : end > start ? `${stamp(start, true)} – ${stamp(end, true)}` : stamp(start, true);
    const subtask = context?.subtask && el("span", { className: "subtask" }, faint("Subtask "), context.subtask);
    this.node.replaceChildren(
      el("header", {}, this.#name(speaker), el("q", { dir: "auto", title: text }, text || "…"), faint(span), subtask || null),
      context ? this.#context(speaker, context) : el("p", { className: "faint" }, "What was done and seen is unknown: no game log is aligned with this utterance."),
      labels.length ? labelList(labels, layers) : el("p", { className: "faint" }, "Not labelled."),
      el("dl", { className: "labels extra" }, Object.entries(extra).map(([name, value]) => el("div", {}, el("dt", {}, name), el("dd", {}, String(value))))),
    );
  }

  #name(speaker) {
    return coloured(el("span", { className: "speaker" }, speaker), this.colours.get(speaker));
  }

  #context(speaker, context) {
    const row = (who, name) =>
      el(
        "tr",
        { className: `of-${who}` },
        el("th", { scope: "row" }, name),
        ["actions_before", "actions_during", "actions_after", "sees"].map((column) => el("td", {}, items(context[`${who}_${column}`]))),
      );
    return el(
      "table",
      { className: context.speaker_sees || context.partner_sees ? "context sighted" : "context" },
      el("tr", {}, ["", "Did before", "Did during", "Did after", "Could see"].map((title) => el("th", { scope: "col" }, title))),
      row("speaker", this.#name(speaker)),
      row("partner", context.partner === null ? faint("partner") : this.#name(context.partner)),
      el("tr", { className: "of-both" }, el("th", { scope: "row" }, "Both saw"), el("td", { colSpan: 4 }, items(context.both_see))),
    );
  }
}

/** Null is unknown. An empty list is known to be nothing. */
function items(list) {
  if (list === null) return faint("unknown", "unknown");
  return list.length ? list.join(", ") : faint("nothing");
}

function labelList(labels, layers) {
  const entries = layers.flatMap(({ scheme, name }, index) => {
    const given = labels.filter((label) => label.layer === index).sort((a, b) => b.preferred - a.preferred);
    const answers = [...new Set(given.map((label) => label.annotator))].map((annotator) => {
      const own = given.filter((label) => label.annotator === annotator);
      return el("dd", { className: own[0].preferred ? "" : "faint" }, own.map(labelText).join(", "), " ", faint(annotator, "annotator"));
    });
    return answers.length ? el("div", {}, el("dt", {}, `${scheme}: ${name}`), answers) : [];
  });
  return el("dl", { className: "labels" }, entries);
}

function labelText({ label, status, confidence }) {
  const sure = confidence === null ? "" : ` (${confidence.toFixed(2)})`;
  return STATUS[status] ?? `${label ?? "none applies"}${status === "stale" ? " (stale)" : sure}`;
}
