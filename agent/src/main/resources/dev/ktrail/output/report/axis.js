// The timeline's horizontal axis: where a time lies, and how it is labelled.
const RIGHT_MARGIN = 14;
const DAY = 86400e6;
const TICK_STEPS = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1e3, 2e3, 5e3, 1e4, 2e4, 5e4, 1e5, 2e5, 5e5,
  ...[1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200, 86400].map((seconds) => seconds * 1e6)];

/** A time in UTC, or in seconds since boot, with so many decimals. */
function clock(micros, decimals) {
  if (!data.dated) return (data.zero / 1e3 + micros / 1e6).toFixed(decimals);
  const iso = new Date(data.zero + Math.floor(micros / 1000)).toISOString();
  const fraction = iso.slice(19, 23) + String(Math.floor(micros % 1000)).padStart(3, "0");
  return (data.oneDay ? "" : `${iso.slice(5, 10)} `) + iso.slice(11, 19) + (decimals ? fraction.slice(0, decimals + 1) : "");
}

class Axis {
  /** `view` is {from, to}. The labels of the lanes take up the left of `width`. */
  constructor(view, width) {
    this.view = view;
    this.width = width;
    this.left = Math.min(280, Math.round(width * 0.3));
    this.plot = width - this.left - RIGHT_MARGIN;
  }

  x(time) {
    return this.left + ((time - this.view.from) / (this.view.to - this.view.from)) * this.plot;
  }

  time(x) {
    return this.view.from + ((x - this.left) / this.plot) * (this.view.to - this.view.from);
  }

  /** A stretch as [x, width], cut to the view and wide enough to see; null if it is out of view. */
  span(from, to) {
    if (to < this.view.from || from > this.view.to) return null;
    const start = this.x(Math.max(from, this.view.from));
    return [start, Math.max(2, this.x(Math.min(to, this.view.to)) - start)];
  }

  /** Round times on the clock as {x, label}, at least a label's width apart. */
  ticks() {
    const least = ((this.view.to - this.view.from) * (data.oneDay ? 110 : 150)) / this.plot;
    const step = TICK_STEPS.find((one) => one >= least) ?? Math.ceil(least / DAY) * DAY;
    const phase = (data.zero * 1000) % step;
    const ticks = [];
    for (let time = Math.ceil((this.view.from + phase) / step) * step - phase; time <= this.view.to; time += step) {
      ticks.push({ x: this.x(time), label: clock(time, step >= 1e6 ? 0 : step >= 1e3 ? 3 : 6) });
    }
    return ticks;
  }
}
