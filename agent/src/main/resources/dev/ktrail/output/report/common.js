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
/** Particulars in small print, a line each. */
const remarks = (lines) => lines.filter(Boolean).map((line) => el("p", "remark", line));
const numberFormat = new Intl.NumberFormat("en-US");
const number = (value) => numberFormat.format(value);
const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
const threeDigits = (value) => number(Number(value.toPrecision(3)));
const dotted = (parts) => parts.filter(Boolean).join(" \u00b7 ");
const isPlainKey = (event) => !event.ctrlKey && !event.metaKey && !event.altKey;

/** Says at the end of a section what was left out of it, if anything. */
function noteDropped(id, dropped, what) {
  if (dropped > 0) byId(id).append(el("p", "note", `${number(dropped)} ${what} did not fit in this report.`));
}

/** Runs the action that goes with a key, in place of the browser's own. */
function onKeys(node, actions) {
  node.addEventListener("keydown", (event) => {
    if (!isPlainKey(event) || !Object.hasOwn(actions, event.key)) return;
    event.preventDefault();
    actions[event.key]();
  });
}
