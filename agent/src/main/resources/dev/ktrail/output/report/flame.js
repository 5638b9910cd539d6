// A flame graph with its root on top. A click or Enter zooms in on a frame, and a search colours the frames that match.
const FRAME_HEIGHT = 18;
/** Deeper frames than this below the chosen one would outgrow a canvas; they show once one zooms in. */
const MAX_ROWS = 150;

/** The frames, each ahead of those that it calls, with its first sample and its relatives. */
function frameTree() {
  const path = [];
  return data.frames.map(([depth, name, kind, samples]) => {
    const parent = path[depth - 1];
    const sibling = parent?.children.at(-1);
    const start = sibling ? sibling.start + sibling.samples : parent?.start ?? 0;
    path[depth] = { depth, name, kind, samples, start, parent, children: [] };
    parent?.children.push(path[depth]);
    return path[depth];
  });
}

const holds = (frame, sample) => frame.start <= sample && sample < frame.start + frame.samples;
const isWithin = (frame, outer) => frame.depth >= outer.depth && holds(outer, frame.start);

class FlameGraph {
  /** `clearSearch` empties the page's search box. */
  constructor(clearSearch) {
    this.frames = frameTree();
    this.root = this.chosen = this.cursor = this.frames[0];
    this.matches = new Set();
    this.canvas = byId("frames");
    const reset = () => {
      this.choose(this.root);
      clearSearch();
      this.canvas.scrollIntoView({ block: "nearest" });
    };
    byId("flame-reset").addEventListener("click", reset);
    onKeys(this.canvas, {
      ArrowUp: () => this.point(this.cursor.parent),
      ArrowDown: () => this.point(this.cursor.children.toSorted((one, other) => other.samples - one.samples)[0]),
      ArrowLeft: () => this.point(this.neighbour(-1)),
      ArrowRight: () => this.point(this.neighbour(1)),
      Enter: () => this.choose(this.cursor),
      n: () => this.point(this.nextMatch()),
      Escape: reset,
    });
    this.canvas.addEventListener("focus", () => this.draw());
    this.canvas.addEventListener("blur", () => this.draw());
    this.canvas.addEventListener("pointermove", (event) => showTip(event, this.describe(this.at(event))));
    this.canvas.addEventListener("pointerleave", (event) => showTip(event, null));
    this.canvas.addEventListener("click", (event) => this.choose(this.at(event) ?? this.root));
  }

  /** A hit counts once, however many frames of its stack match. */
  show({ query }) {
    this.matches = new Set(query.empty ? [] : this.frames.filter((frame) => frame !== this.root && query.matches(frame.name)));
    let hits = 0;
    let countedTo = 0;
    for (const frame of this.matches) {
      if (frame.start < countedTo) continue;
      hits += frame.samples;
      countedTo = frame.start + frame.samples;
    }
    const total = `Found in ${data.allFrames ? "" : "at least "}${this.share(hits)}, in ${count(this.matches.size, "frame")}`;
    byId("flame-found").textContent = query.empty ? "" : total;
    this.draw();
  }

  choose(frame) {
    this.chosen = this.cursor = frame;
    this.draw();
  }

  /** Moves the keyboard's cursor, and zooms as far as it takes to show the frame there. */
  point(frame) {
    if (!frame) return;
    this.cursor = frame;
    while (!isWithin(frame, this.chosen)) this.chosen = this.chosen.parent;
    if (frame.depth >= this.chosen.depth + MAX_ROWS || frame.samples < this.chosen.samples / 200) this.chosen = frame;
    this.draw();
  }

  neighbour(step) {
    const row = this.frames.filter((frame) => frame.depth === this.cursor.depth);
    return row[row.indexOf(this.cursor) + step];
  }

  nextMatch() {
    const after = this.frames.indexOf(this.cursor) + 1;
    return [...this.frames.slice(after), ...this.frames.slice(0, after)].find((frame) => this.matches.has(frame));
  }

  share(hits) {
    return `${count(hits, "hit")}, ${threeDigits((100 * hits) / this.root.samples)}%`;
  }

  describe(frame) {
    return frame && [frame.name, this.share(frame.samples)];
  }

  at(event) {
    const sample = this.chosen.start + (event.offsetX / this.canvas.clientWidth) * this.chosen.samples;
    const depth = Math.floor(event.offsetY / FRAME_HEIGHT);
    return this.frames.find((frame) => frame.depth === depth && holds(frame, sample));
  }

  draw() {
    const { start, samples, depth } = this.chosen;
    const width = this.canvas.parentElement.clientWidth;
    const x = (sample) => Math.min(width, Math.max(0, ((sample - start) / samples) * width));
    const shown = this.frames.filter((frame) => frame.depth < depth + MAX_ROWS && x(frame.start + frame.samples) - x(frame.start) >= 0.5);
    const pen = surface(this.canvas, width, FRAME_HEIGHT * (1 + shown.reduce((deepest, frame) => Math.max(deepest, frame.depth), 0)));
    const cursor = document.activeElement === this.canvas ? this.cursor : null;
    pen.font = font(11, "mono");
    pen.strokeStyle = colours.text;
    pen.lineWidth = 2;
    for (const frame of shown) {
      const left = x(frame.start);
      const top = frame.depth * FRAME_HEIGHT;
      const room = x(frame.start + frame.samples) - left;
      pen.globalAlpha = frame.depth < depth ? 0.5 : 1;
      pen.fillStyle = colours[this.matches.has(frame) ? "match" : frame.kind];
      pen.fillRect(left, top, Math.max(0.5, room - 1), FRAME_HEIGHT - 1);
      if (frame === cursor) pen.strokeRect(left + 1, top + 1, room - 3, FRAME_HEIGHT - 3);
      pen.fillStyle = colours.text;
      if (room > 30) fitText(pen, frame.name, left + 4, top + FRAME_HEIGHT / 2, room - 8);
    }
    const at = this.cursor === this.chosen ? "" : ` At ${this.describe(this.cursor).join(": ")}.`;
    byId("flame-status").textContent = `Showing ${this.describe(this.chosen).join(": ")}.${at}`;
  }
}
