// Who talks when, over the whole session. A click or a drag moves the clock.

import { coloured, el, stamp } from "./dom.js";

const STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600];

export class Timeline {
  constructor(clock, utterances, colours) {
    this.clock = clock;
    const timed = utterances.filter((utterance) => utterance.start !== null);
    const speakers = [...colours.keys()].filter((speaker) => timed.some((utterance) => utterance.speaker === speaker));
    const lanes = speakers.map((speaker) => this.#lane(timed.filter((each) => each.speaker === speaker), colours.get(speaker)));
    this.playhead = el("div", { className: "playhead" });
    this.area = el(
      "div",
      { className: "lanes", role: "slider", tabIndex: 0, ariaLabel: "Session time", ariaValueMin: clock.start, ariaValueMax: clock.end },
      lanes,
      this.#axis(),
      this.playhead,
    );
    this.area.onpointerdown = (event) => {
      this.area.setPointerCapture(event.pointerId);
      this.#seek(event);
    };
    this.area.onpointermove = (event) => this.area.hasPointerCapture(event.pointerId) && this.#seek(event);
    const names = speakers.map((speaker) => coloured(el("div", { className: "speaker", title: speaker }, speaker), colours.get(speaker)));
    this.node = el("div", { className: "timeline" }, el("div", { className: "names" }, names), this.area);
  }

  show(time) {
    this.playhead.style.left = `${this.#percent(time)}%`;
    this.area.ariaValueNow = time.toFixed(1);
  }

  #percent(time) {
    return (100 * (time - this.clock.start)) / (this.clock.end - this.clock.start || 1);
  }

  #seek(event) {
    const { left, width } = this.area.getBoundingClientRect();
    this.clock.seek(this.clock.start + ((event.clientX - left) / width) * (this.clock.end - this.clock.start));
  }

  #lane(utterances, colour) {
    const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
    const boxes = utterances.map(({ start, end }) => {
      const [from, to] = [this.#percent(start), this.#percent(end ?? start)];
      return `M${from} 0H${to > from ? to : from + 0.2}V1H${from}Z`;
    });
    path.setAttribute("d", boxes.join(""));
    svg.setAttribute("viewBox", "0 0 100 1");
    svg.setAttribute("preserveAspectRatio", "none");
    svg.append(path);
    return coloured(svg, colour);
  }

  #axis() {
    const length = this.clock.end - this.clock.start;
    const step = STEPS.find((seconds) => length / seconds <= 8) ?? 3600 * Math.ceil(length / 8 / 3600);
    const axis = el("div", { className: "axis" });
    for (let time = Math.ceil(this.clock.start / step) * step; this.#percent(time) < 94; time += step) {
      axis.append(el("span", { style: `left: ${this.#percent(time)}%` }, stamp(time)));
    }
    return axis;
  }
}
