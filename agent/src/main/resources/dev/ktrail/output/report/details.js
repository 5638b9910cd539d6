// Trampolines and probes.

function listing(code) {
  if (code.length === 0) return el("pre", "soft", "The recording does not have its code.");
  const bytesWidth = Math.min(22, Math.max(...code.map(([, bytes]) => bytes.length)));
  return el("pre", "mono", ...code.flatMap(([offset, bytes, text, outward]) => [
    el("span", "soft", `+0x${offset.toString(16).padEnd(4)} ${bytes.padEnd(bytesWidth)} `),
    el(outward ? "b" : "span", "", `${text}\n`),
  ]));
}

function trampolineItem(one) {
  const sites = one.sites > 0 ? count(one.sites, "call site") : one.shared > 0 ? `bypassed at ${count(one.shared, "shared site")}` : "idle";
  const about = [
    one.freed === null ? sites : `freed ${clock(one.freed)}`,
    one.owner !== "kernel" && one.owner,
    one.since === null ? "older than the recording" : `made ${clock(one.since)}`,
    one.by && `by ${one.by}`,
    one.length && count(one.length, "byte"),
    one.address,
  ].filter(Boolean).join(" \u00b7 ");
  const node = el("details", "", el("summary", "", badge(one.mechanism, one.mechanism), el("span", "mono", one.runs), el("span", "soft", about)));
  node.addEventListener("toggle", () => node.append(listing(one.code)), { once: true });
  return { node, text: `${one.mechanism} ${one.runs} ${about}` };
}

/** Rows of [label, value] as bars. */
function bars(classes, rows) {
  const most = Math.max(...rows.map(([, value]) => value));
  return el("div", `bars ${classes}`, ...rows.flatMap(([label, value]) => {
    const bar = el("i");
    bar.style.width = value ? `max(2px, ${(100 * value) / most}%)` : "0";
    return [el("span", "", label || " "), bar, el("span", "soft", number(value))];
  }));
}

function probeItem(probe) {
  const seconds = Math.max(data.to - data.from, 1) / 1e6;
  const name = probe.probe.includes(probe.function) ? probe.probe : `${probe.probe} (${probe.function})`;
  const node = el("article", "card",
    el("h3", "mono", name),
    el("p", "caption", `${count(probe.hits, "hit")}, ${threeDigits(probe.hits / seconds)}/s on average`),
    probe.hits && bars("", probe.processes.map((process) => [process.name, process.hits])));
  const latency = probe.latency;
  if (latency) {
    node.append(
      el("p", "caption", `${count(latency.calls, "call")}: median ${duration(latency.p50)}, p99 ${duration(latency.p99)}, ` +
        `longest ${duration(latency.max)}${probe.unmatched ? `; ${number(probe.unmatched)} with no return seen` : ""}`),
      bars("ftrace latency", latency.buckets.map((bucket) => [`${duration(bucket.from)} to ${duration(bucket.to)}`, bucket.count])));
  }
  return { node, text: `${name} ${probe.processes.map((process) => process.name).join(" ")}` };
}

/** Fills a section with items, and returns what narrows them to a search. */
function searchableList(id, classes, items, note) {
  const list = el("div", classes, ...items.map((item) => item.node));
  const none = el("p", "note", "None found.");
  byId(id).append(list, none, note || "");
  return (query) => {
    items.forEach((item) => (item.node.hidden = !query.matches(item.text)));
    list.hidden = items.every((item) => item.node.hidden);
    none.hidden = !list.hidden;
  };
}
