// What the timeline and the flame graph draw with.

/** The theme's colours, resolved, since a canvas does not understand light-dark(). */
function readColours() {
  const names = ["panel", "stripe", "line", "text", "soft", "good", "warn", "bad", "plain", "rate", "kernel", "user",
    "process", "event", "other", "match", ...MECHANISMS];
  const probe = document.body.appendChild(el("i"));
  const colours = Object.fromEntries(names.map((name) => {
    probe.style.color = `var(--${name})`;
    return [name, getComputedStyle(probe).color];
  }));
  probe.remove();
  return colours;
}

let colours = readColours();
const font = (size, family) => `${size}px ${getComputedStyle(document.documentElement).getPropertyValue(`--${family}`)}`;

/** Sizes and clears a canvas, and returns a context that counts in CSS pixels. */
function surface(canvas, width, height) {
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  canvas.style.width = `${width}px`;
  canvas.style.height = `${height}px`;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.textBaseline = "middle";
  return pen;
}

/** Draws as much of a text as fits. */
function fitText(pen, text, x, y, room) {
  const width = pen.measureText(text).width;
  const fitting = Math.floor((text.length * room) / width) - 1;
  if (width <= room) pen.fillText(text, x, y);
  else if (fitting >= 3) pen.fillText(`${text.slice(0, fitting)}\u2026`, x, y, room);
}

/** Shows lines beside the pointer, or nothing if there are none. */
function showTip(event, lines) {
  const tip = byId("tip");
  tip.hidden = !lines?.length;
  if (tip.hidden) return;
  tip.replaceChildren(...lines.filter(Boolean).map((line) => el("p", "", line)));
  tip.style.left = `${Math.max(0, Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20))}px`;
  const below = event.clientY + 18 + tip.offsetHeight < innerHeight;
  tip.style.top = `${below ? event.clientY + 18 : event.clientY - tip.offsetHeight - 8}px`;
}
