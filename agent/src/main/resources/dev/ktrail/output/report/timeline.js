// The timeline on screen. Its canvas is as large as what is visible and draws only that, so any number of lanes will do.
const LEAST_SPAN = 10;

class Timeline {
  constructor() {
    this.scroller = byId("lanes");
    this.canvas = this.scroller.querySelector("canvas");
    this.end = Math.max(data.to, data.from + LEAST_SPAN);
    this.view = { from: data.from, to: this.end };
    this.lanes = [];
    this.marked = null;
    this.drag = null;
    this.listen();
  }

  show(lanes) {
    this.lanes = lanes;
    this.marked = null;
    this.extent = AXIS_HEIGHT + lanes.at(-1).top + lanes.at(-1).height;
    byId("lanes-extent").style.height = `${this.extent}px`;
    this.scroller.scrollTop = 0;
    this.draw();
  }

  /** Brings a stretch of time and a lane on screen, with room around them, and hands the keyboard to the timeline. */
  jump(from, to, label) {
    this.marked = this.lanes.find((lane) => lane.kind === "bars" && lane.label === label) ?? null;
    const { top, height } = this.marked ?? this.lanes[0];
    this.scroller.scrollTop = top - Math.max(0, (this.scroller.clientHeight - AXIS_HEIGHT - height) / 2);
    const room = Math.max((to - from) / 2, Math.min(1e6, (this.end - data.from) / 40));
    this.setView(from - room, to + room);
    byId("timeline").scrollIntoView();
    this.scroller.scrollIntoView({ block: "nearest" });
    this.scroller.focus({ preventScroll: true });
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

  listen() {
    const zoomIn = () => this.zoom(0.5);
    const zoomOut = () => this.zoom(2);
    const all = () => this.setView(data.from, this.end);
    byId("zoom-in").addEventListener("click", zoomIn);
    byId("zoom-out").addEventListener("click", zoomOut);
    byId("zoom-all").addEventListener("click", all);
    onKeys(byId("timeline"), {
      ArrowLeft: () => this.pan(-0.2), ArrowRight: () => this.pan(0.2), "+": zoomIn, "=": zoomIn, "-": zoomOut, 0: all,
    });
    this.scroller.addEventListener("scroll", () => this.draw());
    this.canvas.addEventListener("dblclick", all);
    this.canvas.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
    this.canvas.addEventListener("pointerdown", (event) => this.press(event));
    this.canvas.addEventListener("pointermove", (event) => this.move(event));
    this.canvas.addEventListener("pointerup", () => this.release());
    this.canvas.addEventListener("pointercancel", () => (this.drag = null));
    this.canvas.addEventListener("pointerleave", (event) => showTip(event, null));
  }

  wheel(event) {
    const { axis } = this;
    const sideways = Math.abs(event.deltaX) > Math.abs(event.deltaY);
    if (event.ctrlKey || event.metaKey) this.zoom(Math.exp(event.deltaY / 300), axis.time(Math.max(event.offsetX, axis.left)));
    else if (sideways) this.pan(event.deltaX / axis.plot);
    else return;
    event.preventDefault();
  }

  press(event) {
    if (event.button !== 0 || event.offsetX < this.axis.left) return;
    this.drag = { from: event.offsetX, to: event.offsetX, pans: event.shiftKey };
    this.canvas.setPointerCapture(event.pointerId);
  }

  move(event) {
    showTip(event, this.drag ? null : this.describe(event.offsetX, event.offsetY));
    if (!this.drag) return;
    const moved = event.offsetX - this.drag.to;
    this.drag.to = event.offsetX;
    if (this.drag.pans) this.pan(-moved / this.axis.plot);
    else this.draw();
  }

  release() {
    const { drag, axis } = this;
    this.drag = null;
    if (drag && !drag.pans && Math.abs(drag.to - drag.from) > 4) {
      this.setView(axis.time(Math.min(drag.from, drag.to)), axis.time(Math.max(drag.from, drag.to)));
    } else {
      this.draw();
    }
  }

  /** What lies under the pointer, within a few pixels. */
  describe(x, y) {
    const down = y - AXIS_HEIGHT + this.scroller.scrollTop;
    const lane = y >= AXIS_HEIGHT && this.lanes.find((one) => down < one.top + one.height);
    if (!lane) return null;
    return x < this.axis.left ? [lane.label] : describeLane(lane, this.axis.time(x - 3), this.axis.time(x + 3), down - lane.top);
  }

  draw() {
    const { scroller, view, drag } = this;
    // The screen's timeline has no size while the page is laid out for printing.
    if (scroller.clientWidth === 0) return;
    const height = Math.min(this.extent, scroller.clientHeight);
    this.axis = new Axis(view, scroller.clientWidth);
    const painter = new LanePainter(this.canvas, this.axis, height, scroller.scrollTop);
    painter.paint(this.lanes, this.marked);
    if (drag && !drag.pans) painter.shade(drag.from, 0, drag.to - drag.from, height);
    const decimals = view.to - view.from < 1e5 ? 6 : 3;
    byId("window").textContent = `${clock(view.from, decimals)} to ${clock(view.to, decimals)}`;
  }
}
