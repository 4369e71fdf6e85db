// The Annotate page: a session to hear and read, and the panels that edit its chosen utterance.
// With `job.tasks` it is a queue, which chooses the utterance and the layer. Without, the person does.

import { el } from "../dom.js";
import { button } from "./controls.js";
import { Labelling } from "./labelling.js";
import { Lines } from "./lines.js";
import { Listening } from "./listening.js";
import { Offsets, Stretches } from "./marking.js";
import { Wording } from "./wording.js";

const SKIP = 2;

export class Workbench {
  #closing = new AbortController();
  #work = Promise.resolve();
  #waiting = 0;
  #ahead = null;

  constructor(root, job) {
    Object.assign(this, { root, job, session: null, current: null, task: null, listening: null, layer: job.layers[0] });
    this.lines = new Lines(this);
    this.labelling = new Labelling(this);
    this.panels = { Label: this.labelling };
    if (!job.tasks) Object.assign(this.panels, { Utterance: new Wording(this), Stretches: new Stretches(this), Offsets: new Offsets(this) });
    this.tabs = Object.keys(this.panels).map((name) => el("button", { role: "tab", onclick: () => this.#open(name) }, name));
    this.progress = el("span", { className: "progress" });
    this.body = el("div", { className: "body" });
    this.status = el("p", { className: "status", role: "status" });
    this.sound = el("div", { className: "listening" });
    const moves = [button("↑", () => this.step(-1), { ariaLabel: "Previous" }), button("↓", () => this.step(1), { ariaLabel: "Next" })];
    const head = el("header", {}, job.tasks ? this.progress : el("span", { role: "tablist" }, this.tabs), moves);
    const foot = el("footer", {}, this.status, button("Undo", () => this.undo(), { key: "Z" }));
    root.replaceChildren(el("div", { className: "stage" }, this.sound, this.lines.node), el("section", { className: "desk card" }, head, this.body, foot));

    const { signal } = this.#closing;
    document.addEventListener("keydown", (event) => this.#key(event), { signal });
    window.addEventListener("beforeunload", (event) => this.#waiting && event.preventDefault(), { signal });
    root.addEventListener("mousedown", (event) => this.#keepKeys(event), { signal });
    root.focus({ preventScroll: true });
    this.#open("Label");
    this.run(() => (job.tasks ? this.#take(job.tasks.find(({ done }) => !done) ?? job.tasks[0]) : this.#begin()));
  }

  close() {
    this.#closing.abort();
    this.listening?.close();
  }

  /** Everything that asks the server runs in turn, so that edits are saved in the order of their keys. */
  run(step) {
    this.root.ariaBusy = String(++this.#waiting > 0);
    this.#work = this.#work
      .then(step)
      .catch((error) => this.say(error.message, true))
      .finally(() => (this.root.ariaBusy = String(--this.#waiting > 0)));
  }

  save(action, details = {}) {
    const body = JSON.stringify({ who: this.job.who, action, details });
    return ask("/editing/edit", { method: "POST", headers: { "Content-Type": "application/json" }, body });
  }

  /** Save an edit and show the session as it then is. If it is refused, what was typed stays. */
  edit(action, details, message) {
    this.run(async () => {
      const known = new Set(this.session.utterances.map(idOf));
      try {
        await this.save(action, details);
      } catch (error) {
        await this.load(this.session.session_id);
        throw error;
      }
      await this.load(this.session.session_id);
      const made = ["add", "split", "merge"].includes(action) && this.session.utterances.find((row) => !known.has(idOf(row)));
      this.choose(made || this.current, { seek: false });
      this.say(message);
      this.root.focus({ preventScroll: true });
    });
  }

  undo() {
    this.run(async () => {
      const { undone, session_id, utterance_id, layer } = await this.save("undo");
      await this.load(this.session.session_id);
      const task = this.job.tasks?.find((each) => each.utterance_id === utterance_id && each.layer === layer);
      if (task) await this.#take(task);
      else this.choose((!this.job.tasks && this.find(utterance_id)) || this.current, { seek: false });
      if (task) this.#mark(task, Boolean(this.labelling.own(this.current, this.layer)));
      this.say(`Undone${task || session_id === this.session.session_id ? "" : ` in ${session_id}`}: ${undone}`);
    });
  }

  say(message, failed = false) {
    this.status.textContent = this.status.title = message;
    this.status.classList.toggle("failed", failed);
  }

  find(id) {
    return this.session.utterances.find((row) => idOf(row) === id) ?? null;
  }

  /** Fetch a session. The one that is open goes on playing, and its panel stays as it is. */
  async load(sessionId, layer = null) {
    const early = this.#ahead?.sessionId === sessionId && (await this.#ahead.session);
    this.#ahead = null;
    const session = early || (await this.#fetch(sessionId, layer ?? this.layer));
    if (this.#closing.signal.aborted) return;
    const place = this.session?.session_id === sessionId ? this.session.utterances.indexOf(this.current) : null;
    this.session = session;
    this.layer = layer ?? this.layer;
    this.colours = new Map(session.speakers);
    if (place === null) {
      this.listening?.close();
      this.listening = new Listening(session, this.colours, (time) => this.lines.sound(time));
      this.sound.replaceChildren(...this.listening.nodes);
    }
    this.listening.update(session);
    const nearest = session.utterances[Math.min(place ?? 0, session.utterances.length - 1)];
    this.current = this.find(this.current?.utterance_id) ?? (this.job.tasks ? null : (nearest ?? null));
    this.lines.fill();
  }

  choose(utterance, { seek = true } = {}) {
    this.current = utterance;
    if (seek && utterance?.start != null) this.listening.goTo(utterance, this.labelling.playsEach);
    this.lines.select();
    this.draw();
    if (this.job.tasks || !utterance || this.#closing.signal.aborted) return;
    const address = new URL(location.href);
    address.searchParams.set("utterance", idOf(utterance));
    history.replaceState(history.state, "", address);
  }

  useLayer(layer) {
    this.run(async () => {
      await this.load(this.session.session_id, layer);
      this.choose(this.current, { seek: false });
      this.root.focus({ preventScroll: true });
    });
  }

  /** Within a session this does not wait for a save, so that the next key finds the next utterance. */
  step(by) {
    const { tasks } = this.job;
    const next = tasks ? tasks[tasks.indexOf(this.task) + by] : this.session?.utterances[this.session.utterances.indexOf(this.current) + by];
    if (!next) return;
    if (!tasks) this.choose(next);
    else if (next.session_id === this.session?.session_id) this.#take(next);
    else this.run(() => this.#take(next));
  }

  /** After an answer to `task`. With `onward`, go to the next open one, unless the person has moved on already. */
  async answered(task, done, onward) {
    this.#mark(task, done);
    if (!onward || task !== this.task) return;
    const { tasks } = this.job;
    const next = tasks.slice(tasks.indexOf(task)).find((each) => !each.done) ?? tasks.find((each) => !each.done);
    if (next) await this.#take(next);
    else this.say(this.job.finished);
  }

  draw() {
    if (this.session) this.body.replaceChildren(...this.panel.draw().flat().filter(Boolean));
  }

  async #begin() {
    await this.load(this.job.session_id);
    const cited = this.find(this.job.utterance_id);
    if (this.job.utterance_id && !cited) this.say("The utterance in this address is no longer in the session.", true);
    this.choose(cited ?? this.session.utterances.find(({ end }) => end > (this.job.time ?? Infinity)) ?? this.current);
    if (this.job.panel in this.panels) this.#open(this.job.panel);
  }

  async #take(task) {
    if (task.session_id !== this.session?.session_id) await this.load(task.session_id);
    const moved = task.utterance_id !== this.task?.utterance_id;
    this.task = task;
    this.layer = this.job.layers.find(({ name }) => name === task.layer);
    if (this.job.layers.length > 1) this.lines.fill();
    this.choose(this.find(task.utterance_id), { seek: moved });
    this.#mark(task, task.done);
    const sessionId = this.job.tasks[this.job.tasks.indexOf(task) + 1]?.session_id;
    if (!sessionId || [task.session_id, this.#ahead?.sessionId].includes(sessionId)) return;
    this.#ahead = { sessionId, session: this.#fetch(sessionId, this.layer).catch(() => null) }; // While this one is read.
  }

  #fetch(sessionId, { scheme }) {
    const annotators = (this.job.annotators ?? []).map((name) => ["annotator", name]);
    return ask(`/editing/session?${new URLSearchParams([["session", sessionId], ["scheme", scheme], ...annotators])}`);
  }

  #mark(task, done) {
    task.done = done;
    const { tasks } = this.job;
    const value = tasks.filter((each) => each.done).length;
    const place = el("b", {}, `${tasks.indexOf(this.task) + 1} of ${tasks.length}`);
    this.progress.replaceChildren(place, el("progress", { value, max: tasks.length }), el("span", { className: "faint" }, `${value} done`));
  }

  #open(name) {
    this.panel = this.panels[name];
    for (const tab of this.tabs) tab.ariaSelected = String(tab.textContent === name);
    this.draw();
  }

  /** A clicked button would keep the focus, and take Space and Enter for itself. */
  #keepKeys(event) {
    if (!event.target.closest("button")) return;
    event.preventDefault();
    if (!this.root.getRootNode().activeElement?.matches("textarea")) this.root.focus({ preventScroll: true });
  }

  #key(event) {
    const target = event.composedPath()[0];
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    if (key === "Escape" && this.root.contains(target)) return this.root.focus({ preventScroll: true });
    const typing = "input:not([type=range], [type=checkbox]), textarea, select, [role=menu], [role=dialog]";
    if (!this.session || target.closest?.([" ", "Enter"].includes(key) ? `${typing}, button, a, input[type=checkbox]` : typing)) return;
    if (event.altKey || ((event.ctrlKey || event.metaKey) && (key !== "z" || event.shiftKey))) return;
    if (event.repeat && !key.startsWith("Arrow")) return event.preventDefault(); // A held key would label unseen items.
    const { clock } = this.listening;
    const action =
      {
        " ": () => this.listening.toggle(),
        x: () => this.listening.goTo(this.current, true),
        z: () => this.undo(),
        ArrowLeft: () => clock.seek(clock.time - SKIP),
        ArrowRight: () => clock.seek(clock.time + SKIP),
        ArrowUp: () => this.step(-1),
        ArrowDown: () => this.step(1),
        c: this.panels.Utterance && (() => (this.#open("Utterance"), this.panel.focus())),
      }[key] ?? (this.panel === this.labelling ? this.labelling.action(key) : null);
    if (!action) return;
    event.preventDefault();
    action();
  }
}

const idOf = (row) => row.utterance_id;

async function ask(address, options) {
  const response = await fetch(address, options).catch(() => null);
  if (!response) throw new Error("The viewer has stopped, so nothing was saved. Start it again.");
  const answer = await response.json().catch(() => ({ error: `The viewer refused this (${response.status}). Reload the page.` }));
  if (answer.error) throw new Error(answer.error);
  return answer;
}
