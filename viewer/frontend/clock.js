// The session clock. One sounding recording leads it and the rest follow; where none is playing, it runs by itself.
// It sends a "change" event whenever the time or the state of play changes.

const SHORTEST_LOOP = 0.1;

export class Clock extends EventTarget {
  #timer = null;
  #lastTick = 0;

  constructor(start, end, recordings) {
    super();
    Object.assign(this, { start, end, recordings, time: start, speed: 1, playing: false, loop: null });
  }

  play() {
    if (this.playing) return;
    if (this.time >= this.end) this.seek(this.start);
    this.playing = true;
    this.#lastTick = performance.now();
    this.#timer = setInterval(() => this.#tick(), 30); // Animation frames would stop in a hidden tab.
    this.#tick();
  }

  pause() {
    this.playing = false;
    clearInterval(this.#timer);
    for (const recording of this.recordings) recording.pause();
    this.seek(this.time);
  }

  toggle() {
    if (this.playing) this.pause();
    else this.play();
  }

  /** Play `[from, to]` over and over, until null is given or the clock is moved out of it. */
  repeat(span) {
    const [from, to] = span ? [Math.max(span[0], this.start), Math.min(span[1], this.end)] : [0, 0];
    this.loop = to - from >= SHORTEST_LOOP ? [from, to] : null;
    if (this.loop && !(from <= this.time && this.time < to)) this.seek(from);
    else this.dispatchEvent(new Event("change"));
  }

  seek(time) {
    this.time = Math.min(Math.max(time, this.start), this.end);
    if (this.loop && (this.time < this.loop[0] || this.time > this.loop[1])) this.loop = null;
    for (const recording of this.recordings) recording.seek(this.time);
    this.dispatchEvent(new Event("change"));
  }

  close() {
    clearInterval(this.#timer);
  }

  #tick() {
    const elapsed = (performance.now() - this.#lastTick) / 1000;
    this.#lastTick = performance.now();
    const due = this.recordings.filter((recording) => recording.covers(this.time));
    if (due.some((recording) => recording.waiting)) {
      for (const recording of this.recordings) recording.pause();
      return;
    }
    const unfinished = due.filter((recording) => !recording.element.ended);
    const leader = unfinished.find((recording) => !recording.isScreen) ?? unfinished[0];
    this.time = leader ? Math.max(this.time, leader.time) : this.time + elapsed * this.speed;
    if (this.loop && this.time >= this.loop[1]) return this.seek(this.loop[0]);
    if (this.time >= this.end) return this.pause();
    for (const recording of this.recordings) {
      if (recording.covers(this.time)) recording.follow(this.time, this.speed, recording === leader);
      else recording.pause();
    }
    this.dispatchEvent(new Event("change"));
  }
}
