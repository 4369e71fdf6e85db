// The session clock. One sounding recording leads it and the rest follow; where none is playing, it runs by itself.
// It sends a "change" event whenever the time or the state of play changes.

export class Clock extends EventTarget {
  #timer = null;
  #lastTick = 0;

  constructor(start, end, recordings) {
    super();
    Object.assign(this, { start, end, recordings, time: start, speed: 1, playing: false });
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

  seek(time) {
    this.time = Math.min(Math.max(time, this.start), this.end);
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
    if (this.time >= this.end) return this.pause();
    for (const recording of this.recordings) {
      if (recording.covers(this.time)) recording.follow(this.time, this.speed, recording === leader);
      else recording.pause();
    }
    this.dispatchEvent(new Event("change"));
  }
}
