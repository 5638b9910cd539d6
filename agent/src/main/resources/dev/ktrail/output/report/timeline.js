// The timeline. Its canvas is as large as what is visible and draws only that, so the number of lanes does not matter.
const AXIS_HEIGHT = 26;
const MARGIN = 14;
const LEAST_SPAN = 10;
const TICK_STEPS = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1e3, 2e3, 5e3, 1e4, 2e4, 5e4, 1e5, 2e5, 5e5,
  ...[1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200, 86400].map((seconds) => seconds * 1e6)];

class Timeline {
  constructor() {
    this.scroller = byId("lanes");
    this.canvas = this.scroller.querySelector("canvas");
    this.end = Math.max(data.to, data.from + LEAST_SPAN);
    this.view = { from: data.from, to: this.end };
    this.lanes = [];
    this.drag = null;
    this.listen();
  }

  show(lanes) {
    this.lanes = lanes;
    this.extent = AXIS_HEIGHT + lanes.at(-1).top + lanes.at(-1).height;
    byId("lanes-extent").style.height = `${this.extent}px`;
    const storm = data.hooks.some((hook) => hook.count > 1);
    byId("lanes-note").textContent = storm ? "A storm has one lane; search to see its functions." : "";
    this.draw();
  }

  x(time) {
    return this.left + ((time - this.view.from) / (this.view.to - this.view.from)) * this.plot;
  }

  time(x) {
    return this.view.from + ((x - this.left) / this.plot) * (this.view.to - this.view.from);
  }

  setView(from, to) {
    const span = Math.min(Math.max(to - from, LEAST_SPAN), this.end - data.from);
    const start = Math.min(Math.max(from, data.from), this.end - span);
    this.view = { from: start, to: start + span };
    this.draw();
  }

  zoom(factor, centre = (this.view.from + this.view.to) / 2) {
    this.setView(centre - (centre - this.view.from) * factor, centre + (this.view.to - centre) * factor);
  }

  pan(fraction) {
    const by = (this.view.to - this.view.from) * fraction;
    this.setView(this.view.from + by, this.view.to + by);
  }

  /** Brings a stretch of time on screen, with room around it. */
  focus(from, to) {
    const room = Math.max((to - from) / 2, Math.min(1e6, (this.end - data.from) / 40));
    this.setView(from - room, to + room);
    byId("timeline").scrollIntoView();
  }

  listen() {
    const all = () => this.setView(data.from, this.end);
    byId("zoom-in").addEventListener("click", () => this.zoom(0.5));
    byId("zoom-out").addEventListener("click", () => this.zoom(2));
    byId("zoom-all").addEventListener("click", all);
    this.canvas.addEventListener("dblclick", all);
    this.scroller.addEventListener("scroll", () => this.draw());
    this.scroller.addEventListener("keydown", (event) => {
      const keys = { ArrowLeft: () => this.pan(-0.2), ArrowRight: () => this.pan(0.2), "+": () => this.zoom(0.5), "-": () => this.zoom(2), 0: all };
      if (!event.ctrlKey && !event.metaKey && !event.altKey) keys[event.key]?.();
    });
    this.canvas.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
    this.canvas.addEventListener("pointerdown", (event) => {
      if (event.button !== 0 || event.offsetX < this.left) return;
      this.drag = { from: event.offsetX, to: event.offsetX, pans: event.shiftKey };
      this.canvas.setPointerCapture(event.pointerId);
    });
    this.canvas.addEventListener("pointermove", (event) => this.move(event));
    this.canvas.addEventListener("pointerup", () => this.release());
    this.canvas.addEventListener("pointercancel", () => (this.drag = null));
    this.canvas.addEventListener("pointerleave", (event) => showTip(event, null));
  }

  wheel(event) {
    const sideways = Math.abs(event.deltaX) > Math.abs(event.deltaY);
    if (event.ctrlKey || event.metaKey) this.zoom(Math.exp(event.deltaY / 300), this.time(Math.max(event.offsetX, this.left)));
    else if (sideways) this.pan(event.deltaX / this.plot);
    else return;
    event.preventDefault();
  }

  move(event) {
    showTip(event, this.drag ? null : this.describe(event.offsetX, event.offsetY));
    if (!this.drag) return;
    const moved = event.offsetX - this.drag.to;
    this.drag.to = event.offsetX;
    if (this.drag.pans) this.pan(-moved / this.plot);
    else this.draw();
  }

  release() {
    const drag = this.drag;
    this.drag = null;
    if (drag && !drag.pans && Math.abs(drag.to - drag.from) > 4) {
      this.setView(this.time(Math.min(drag.from, drag.to)), this.time(Math.max(drag.from, drag.to)));
    } else {
      this.draw();
    }
  }

  /** What lies under the pointer, within a few pixels. */
  describe(x, y) {
    const within = y - AXIS_HEIGHT + this.scroller.scrollTop;
    const lane = y >= AXIS_HEIGHT && this.lanes.find((one) => within < one.top + one.height);
    if (!lane || x < this.left) return lane ? [lane.label] : null;
    const near = (from, to) => from <= this.time(x + 3) && to >= this.time(x - 3);
    const gaps = data.gaps.filter((gap) => this.shades(gap, lane) && near(gap.from, gap.to)).slice(0, 3).map(gapLine);
    if (lane.kind === "changes") {
      const found = lane.changes.filter((change) => near(change.at, change.at));
      return [...found.slice(0, 6).map(changeLine), ...(found.length > 6 ? [`and ${number(found.length - 6)} more`] : []), ...gaps];
    }
    if (lane.kind === "rate") {
      const hits = lane.rate.counts[Math.floor(((this.time(x) - lane.rate.from) * 1000) / lane.rate.bucketNs)] ?? 0;
      return [lane.label, `${count(hits, "hit")} in ${duration(lane.rate.bucketNs)}, ${perSecond(lane.rate, hits)}`, ...gaps];
    }
    const mechanism = lane.mechanisms[Math.min(lane.mechanisms.length - 1, Math.max(0, Math.floor((within - lane.top - 3) / 18)))];
    const hook = lane.hooks.findLast((one) => one.mechanism === mechanism && near(one.from, one.to));
    return [...(hook ? hookLines(hook, lane.label) : []), ...gaps];
  }

  shades(gap, lane) {
    return lane.kind === "rate" ? gap.hits && (!gap.probe || gap.probe === lane.label) : gap.changes;
  }

  draw() {
    const width = this.scroller.clientWidth;
    const height = Math.min(this.extent, this.scroller.clientHeight);
    this.left = Math.min(280, Math.round(width * 0.3));
    this.plot = width - this.left - MARGIN;
    const pen = surface(this.canvas, width, height);
    const offset = AXIS_HEIGHT - this.scroller.scrollTop;
    const visible = this.lanes.filter((lane) => lane.top + lane.height + offset > 0 && lane.top + offset < height);
    const ticks = this.ticks();
    pen.fillStyle = colours.line;
    for (const tick of ticks.times) pen.fillRect(Math.round(this.x(tick)), AXIS_HEIGHT, 1, height);
    for (const lane of visible) this.drawLane(pen, lane, lane.top + offset, width);
    this.drawGaps(pen, visible, offset);
    this.drawAxis(pen, ticks, width);
    if (this.drag && !this.drag.pans) {
      pen.globalAlpha = 0.18;
      pen.fillStyle = colours.ftrace;
      pen.fillRect(this.drag.from, 0, this.drag.to - this.drag.from, height);
    }
    byId("window").textContent = `${clock(this.view.from)} + ${duration((this.view.to - this.view.from) * 1000)}`;
  }

  /** Round times on the clock, at least a label's width apart. */
  ticks() {
    const least = ((this.view.to - this.view.from) * (oneDay ? 125 : 165)) / this.plot;
    const step = TICK_STEPS.find((one) => one >= least) ?? Math.ceil(least / 86400e6) * 86400e6;
    const phase = (data.zero * 1000) % step;
    const times = [];
    for (let time = Math.ceil((this.view.from + phase) / step) * step - phase; time <= this.view.to; time += step) times.push(time);
    return { times, decimals: step >= 1e6 ? 0 : step >= 1e3 ? 3 : 6 };
  }

  drawAxis(pen, ticks, width) {
    pen.fillStyle = colours.panel;
    pen.fillRect(0, 0, width, AXIS_HEIGHT);
    pen.fillStyle = colours.line;
    pen.fillRect(0, AXIS_HEIGHT - 1, width, 1);
    pen.fillStyle = colours.soft;
    pen.font = font(11, "sans");
    pen.fillText(data.dated ? "UTC" : "seconds since boot", 12, AXIS_HEIGHT / 2);
    pen.textAlign = "center";
    for (const tick of ticks.times) {
      const label = clock(tick, ticks.decimals);
      if (this.x(tick) + pen.measureText(label).width / 2 < width) pen.fillText(label, this.x(tick), AXIS_HEIGHT / 2);
    }
  }

  /** A stretch as [x, width], cut to the view and wide enough to see; null if it is out of view. */
  span(from, to) {
    if (to < this.view.from || from > this.view.to) return null;
    const start = this.x(Math.max(from, this.view.from));
    return [start, Math.max(2, this.x(Math.min(to, this.view.to)) - start)];
  }

  drawLane(pen, lane, y, width) {
    pen.fillStyle = colours.line;
    pen.globalAlpha = 0.55;
    pen.fillRect(0, y + lane.height - 1, width, 1);
    pen.globalAlpha = 1;
    pen.font = lane.kind === "changes" ? font(12, "sans") : font(12, "mono");
    pen.fillStyle = lane.rank === 0 ? colours.bad : lane.kind === "hooks" ? colours.text : colours.soft;
    fitText(pen, lane.label, 12, y + (lane.kind === "rate" ? 12 : lane.height / 2), this.left - 24);
    pen.font = font(11, "sans");
    if (lane.kind === "hooks") lane.hooks.forEach((hook) => this.drawHook(pen, hook, y + 4 + 18 * lane.mechanisms.indexOf(hook.mechanism)));
    else if (lane.kind === "rate") this.drawRate(pen, lane.rate, y, lane.height);
    else this.drawChanges(pen, lane.changes, y);
  }

  drawHook(pen, hook, y) {
    const [x, width] = this.span(hook.from, hook.to) ?? [];
    if (x === undefined) return;
    pen.fillStyle = colours[hook.mechanism];
    pen.beginPath();
    pen.roundRect(x, y, width, 15, 3);
    pen.fill();
    if (hook.unexpected) {
      pen.strokeStyle = colours.bad;
      pen.lineWidth = 2;
      pen.stroke();
    }
    pen.fillStyle = colours.panel;
    if (width > 40) fitText(pen, [hook.runs || hook.mechanism, hook.by].filter(Boolean).join(" \u00b7 "), x + 6, y + 8, width - 10);
  }

  drawChanges(pen, changes, y) {
    for (const alarms of [false, true]) {
      for (const change of changes) {
        const span = change.alarm === alarms && this.span(change.at, change.at);
        if (!span) continue;
        pen.fillStyle = colours[changeTone(change)];
        pen.fillRect(Math.round(span[0]) - 1, y + (alarms ? 3 : 8), alarms ? 3 : 2, alarms ? 21 : 12);
      }
    }
  }

  drawRate(pen, rate, y, height) {
    const peak = Math.max(...rate.counts);
    pen.fillStyle = colours.soft;
    pen.fillText(`peak ${perSecond(rate, peak)}`, 12, y + 27);
    pen.fillStyle = colours.rate;
    rate.counts.forEach((hits, index) => {
      const span = hits > 0 && this.span(rate.from + (index * rate.bucketNs) / 1000, rate.from + ((index + 1) * rate.bucketNs) / 1000);
      const tall = Math.max(1.5, ((height - 8) * hits) / peak);
      if (span) pen.fillRect(span[0], y + height - 3 - tall, span[1], tall);
    });
  }

  /** A gap is shaded over the lanes whose records it may have cost. */
  drawGaps(pen, visible, offset) {
    pen.save();
    pen.beginPath();
    const rates = visible.filter((lane) => lane.kind === "rate").map((lane) => [lane]);
    for (const group of [visible.filter((lane) => lane.kind !== "rate"), ...rates]) {
      for (const gap of group.length ? data.gaps : []) {
        const span = this.shades(gap, group[0]) && this.span(gap.from, gap.to);
        if (span) pen.rect(span[0], group[0].top + offset, span[1], group.at(-1).top + group.at(-1).height - group[0].top);
      }
    }
    pen.fillStyle = pen.strokeStyle = colours.warn;
    pen.globalAlpha = 0.16;
    pen.fill();
    pen.clip();
    pen.beginPath();
    const height = this.scroller.clientHeight;
    for (let x = this.left - height; x < this.left + this.plot; x += 8) {
      pen.moveTo(x, height);
      pen.lineTo(x + height, 0);
    }
    pen.globalAlpha = 0.45;
    pen.lineWidth = 1;
    pen.stroke();
    pen.restore();
  }
}
