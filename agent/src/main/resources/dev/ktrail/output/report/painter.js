// Draws the axis and some lanes on a canvas, for the screen or for a printed sheet.
const AXIS_HEIGHT = 26;
const BAR_HEIGHT = 15;

class LanePainter {
  /** `scrolled` is how many pixels of lanes lie above the canvas. */
  constructor(canvas, axis, height, scrolled) {
    this.pen = surface(canvas, axis.width, height);
    this.axis = axis;
    this.height = height;
    this.offset = AXIS_HEIGHT - scrolled;
  }

  /** `marked` is the lane that a jump led to, if any. */
  paint(lanes, marked) {
    const { pen, axis } = this;
    const visible = lanes.filter((lane) => lane.top + lane.height + this.offset > 0 && lane.top + this.offset < this.height);
    const ticks = axis.ticks();
    if (marked) this.shade(0, marked.top + this.offset, axis.width, marked.height);
    pen.fillStyle = colours.line;
    for (const tick of ticks) pen.fillRect(Math.round(tick.x), AXIS_HEIGHT, 1, this.height);
    for (const lane of visible) this.lane(lane, lane.top + this.offset);
    this.gaps(visible);
    this.labels(ticks);
  }

  /** Tints a rectangle, to set it off. */
  shade(x, y, width, height) {
    this.pen.save();
    this.pen.globalAlpha = 0.16;
    this.pen.fillStyle = colours.ftrace;
    this.pen.fillRect(x, y, width, height);
    this.pen.restore();
  }

  labels(ticks) {
    const { pen, axis } = this;
    pen.fillStyle = colours.panel;
    pen.fillRect(0, 0, axis.width, AXIS_HEIGHT);
    pen.fillStyle = colours.line;
    pen.fillRect(0, AXIS_HEIGHT - 1, axis.width, 1);
    pen.fillStyle = colours.soft;
    pen.font = font(11, "sans");
    pen.fillText(data.dated ? "UTC" : "seconds since boot", 12, AXIS_HEIGHT / 2);
    pen.textAlign = "center";
    for (const { x, label } of ticks) {
      if (x + pen.measureText(label).width / 2 < axis.width) pen.fillText(label, x, AXIS_HEIGHT / 2);
    }
  }

  lane(lane, y) {
    const { pen, axis } = this;
    pen.fillStyle = colours.line;
    pen.globalAlpha = 0.55;
    pen.fillRect(0, y + lane.height - 1, axis.width, 1);
    pen.globalAlpha = 1;
    pen.font = font(12, lane.kind === "changes" ? "sans" : "mono");
    pen.fillStyle = lane.alarming ? colours.bad : lane.kind === "bars" ? colours.text : colours.soft;
    fitText(pen, lane.label, 12, y + (lane.kind === "changes" ? 14 : 12), axis.left - 20);
    pen.font = font(11, "sans");
    if (lane.kind === "changes") this.changes(lane.changes, y);
    else if (lane.kind === "rate") this.rate(lane.rate, y, lane.height);
    else lane.tracks.forEach((track, index) => track.forEach((bar) => this.bar(bar, y + 4 + TRACK_HEIGHT * index)));
  }

  /** One whose start is not where it is drawn comes to a point on the left. */
  bar({ life, tone, label }, y) {
    const { pen, axis } = this;
    const [x, width] = axis.span(life.from, life.to) ?? [];
    if (x === undefined) return;
    const point = life.cutStart || life.from < axis.view.from ? Math.min(6, width) : 0;
    pen.beginPath();
    pen.moveTo(x, y + BAR_HEIGHT / 2);
    pen.lineTo(x + point, y);
    pen.lineTo(x + width, y);
    pen.lineTo(x + width, y + BAR_HEIGHT);
    pen.lineTo(x + point, y + BAR_HEIGHT);
    pen.closePath();
    pen.fillStyle = colours[tone];
    pen.fill();
    if (life.unexpected) {
      pen.strokeStyle = colours.bad;
      pen.lineWidth = 2;
      pen.stroke();
    }
    pen.fillStyle = colours.panel;
    if (width > 40) fitText(pen, label, x + 8, y + 8, width - 12);
  }

  /** Alarms are drawn last and taller, so that nothing hides them. */
  changes(changes, y) {
    for (const alarms of [false, true]) {
      for (const change of changes) {
        const span = change.alarm === alarms && this.axis.span(change.at, change.at);
        if (!span) continue;
        this.pen.fillStyle = colours[changeTone(change)];
        this.pen.fillRect(Math.round(span[0]) - 1, y + (alarms ? 3 : 8), alarms ? 3 : 2, alarms ? 21 : 12);
      }
    }
  }

  rate(rate, y, height) {
    const { pen, axis } = this;
    const peak = Math.max(...rate.counts);
    pen.fillStyle = colours.soft;
    pen.fillText(`peak ${perSecond(rate, peak)}`, 12, y + 27);
    pen.fillStyle = colours.rate;
    rate.counts.forEach((hits, index) => {
      const span = hits > 0 && axis.span(rate.from + (index * rate.bucketNs) / 1000, rate.from + ((index + 1) * rate.bucketNs) / 1000);
      const tall = Math.max(1.5, ((height - 8) * hits) / peak);
      if (span) pen.fillRect(span[0], y + height - 3 - tall, span[1], tall);
    });
  }

  /** A gap is hatched over the lanes whose records it may have cost. */
  gaps(visible) {
    const { pen, axis } = this;
    pen.save();
    pen.beginPath();
    const rates = visible.filter((lane) => lane.kind === "rate").map((lane) => [lane]);
    for (const group of [visible.filter((lane) => lane.kind !== "rate"), ...rates]) {
      for (const gap of group.length ? data.gaps : []) {
        const span = shades(gap, group[0]) && axis.span(gap.from, gap.to);
        if (span) pen.rect(span[0], group[0].top + this.offset, span[1], group.at(-1).top + group.at(-1).height - group[0].top);
      }
    }
    pen.fillStyle = pen.strokeStyle = colours.warn;
    pen.globalAlpha = 0.16;
    pen.fill();
    pen.clip();
    pen.beginPath();
    for (let x = axis.left - this.height; x < axis.width; x += 8) {
      pen.moveTo(x, this.height);
      pen.lineTo(x + this.height, 0);
    }
    pen.globalAlpha = 0.45;
    pen.lineWidth = 1;
    pen.stroke();
    pen.restore();
  }
}
