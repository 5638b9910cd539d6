// A flame graph with its root on top. A click zooms in on a frame, and a search colours the frames that match.
const FRAME_HEIGHT = 18;
/** Deeper frames than this below the chosen one would outgrow a canvas; they show once one zooms in. */
const MAX_ROWS = 150;

class FlameGraph {
  constructor(section) {
    const nextStart = [0];
    this.frames = data.frames.map(([depth, name, kind, samples]) => {
      const start = nextStart[depth];
      nextStart[depth] += samples;
      nextStart[depth + 1] = start;
      return { depth, name, kind, samples, start };
    });
    this.chosen = this.frames[0];
    this.query = queryOf("");
    this.canvas = el("canvas");
    this.canvas.setAttribute("role", "img");
    this.canvas.setAttribute("aria-label", "Flame graph of the probe hits' stacks");
    this.status = el("span");
    this.holder = el("div", "", this.canvas);
    section.append(el("div", "panel", this.holder),
      el("p", "note", "The stacks of all probes' hits; kernel frames are orange, user frames blue. Click one to zoom. ", this.status));
    this.canvas.addEventListener("pointermove", (event) => showTip(event, this.describe(this.at(event))));
    this.canvas.addEventListener("pointerleave", (event) => showTip(event, null));
    this.canvas.addEventListener("click", (event) => {
      this.chosen = this.at(event) ?? this.frames[0];
      this.draw();
    });
  }

  search(query) {
    this.query = query;
    this.draw();
  }

  describe(frame) {
    return frame && [frame.name, `${count(frame.samples, "hit")}, ${threeDigits((100 * frame.samples) / this.frames[0].samples)}%`];
  }

  at(event) {
    const sample = this.chosen.start + (event.offsetX / this.holder.clientWidth) * this.chosen.samples;
    const depth = Math.floor(event.offsetY / FRAME_HEIGHT);
    return this.frames.find((frame) => frame.depth === depth && frame.start <= sample && sample < frame.start + frame.samples);
  }

  draw() {
    const { start, samples, depth } = this.chosen;
    const width = this.holder.clientWidth;
    const x = (sample) => Math.min(width, Math.max(0, ((sample - start) / samples) * width));
    const shown = this.frames.filter((frame) => frame.depth < depth + MAX_ROWS && x(frame.start + frame.samples) - x(frame.start) >= 0.5);
    const pen = surface(this.canvas, width, FRAME_HEIGHT * (1 + shown.reduce((deepest, frame) => Math.max(deepest, frame.depth), 0)));
    pen.font = font(11, "mono");
    for (const frame of shown) {
      const left = x(frame.start);
      const room = x(frame.start + frame.samples) - left;
      pen.globalAlpha = frame.depth < depth ? 0.5 : 1;
      pen.fillStyle = colours[!this.query.empty && this.query.matches(frame.name) ? "match" : frame.kind];
      pen.fillRect(left, frame.depth * FRAME_HEIGHT, Math.max(0.5, room - 1), FRAME_HEIGHT - 1);
      pen.fillStyle = colours.text;
      if (room > 30) fitText(pen, frame.name, left + 4, (frame.depth + 0.5) * FRAME_HEIGHT, room - 8);
    }
    this.status.textContent = `Showing ${this.describe(this.chosen).join(": ")}.`;
  }
}
