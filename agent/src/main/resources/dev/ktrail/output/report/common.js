// Names come from the kernel and from processes. They reach the page only as text nodes or canvas text, never as markup.
const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const MECHANISMS = ["livepatch", "bpf", "kprobe", "ftrace", "tracepoint", "uprobe"];

/** An element; children are nodes or strings, and empty ones are left out. */
function el(tag, classes, ...children) {
  const node = document.createElement(tag);
  if (classes) node.className = classes;
  node.append(...children.filter(Boolean));
  return node;
}

function button(classes, label, action) {
  const node = el("button", classes, label);
  node.type = "button";
  node.addEventListener("click", action);
  return node;
}

const badge = (tone, text) => el("span", `badge ${tone}`, text);
const numberFormat = new Intl.NumberFormat("en-US");
const number = (value) => numberFormat.format(value);
const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
const threeDigits = (value) => number(Number(value.toPrecision(3)));
const droppedNote = (dropped, what) => dropped > 0 && el("p", "note", `${number(dropped)} ${what} did not fit in this report.`);

function duration(nanos) {
  const units = [[86400e9, "d"], [3600e9, "h"], [60e9, "min"], [1e9, "s"], [1e6, "ms"], [1e3, "\u00b5s"]];
  const [size, unit] = units.find(([least]) => nanos >= least) ?? [1, "ns"];
  return `${threeDigits(nanos / size)} ${unit}`;
}

const isoTime = (micros) => new Date(data.zero + Math.floor(micros / 1000)).toISOString();
const oneDay = data.dated && isoTime(data.from).slice(0, 10) === isoTime(data.to).slice(0, 10);

/** A time in UTC, or in seconds since boot, with so many decimals. The date shows only where it is needed. */
function clock(micros, decimals = 3) {
  if (!data.dated) return (data.zero / 1e3 + micros / 1e6).toFixed(decimals);
  const iso = isoTime(micros);
  const fraction = iso.slice(19, 23) + String(Math.floor(((micros % 1000) + 1000) % 1000)).padStart(3, "0");
  const day = oneDay && iso.slice(0, 10) === isoTime(data.from).slice(0, 10) ? "" : `${iso.slice(5, 10)} `;
  return day + iso.slice(11, 19) + (decimals ? fraction.slice(0, decimals + 1) : "");
}

/** A search: every word must occur, in any case. */
function queryOf(text) {
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  return {
    empty: words.length === 0,
    matches: (haystack) => words.every((word) => haystack.toLowerCase().includes(word)),
  };
}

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
