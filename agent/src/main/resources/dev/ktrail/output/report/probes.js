// A card for each probe.

/** Rows of {label, count} as bars. */
function bars(classes, rows) {
  const most = Math.max(...rows.map((row) => row.count));
  return el("div", `bars ${classes}`, ...rows.flatMap((row) => {
    const bar = el("i");
    bar.style.width = row.count ? `max(2px, ${(100 * row.count) / most}%)` : "0";
    return [el("span", "", row.label || " "), bar, el("span", "soft", number(row.count))];
  }));
}

function probeItem(probe) {
  const seconds = Math.max(data.to - data.from, 1) / 1e6;
  const name = probe.probe.includes(probe.function) ? probe.probe : `${probe.probe} (${probe.function})`;
  const node = el("article", "card",
    el("h3", "mono", name),
    el("p", "caption", `${count(probe.hits, "hit")}, ${threeDigits(probe.hits / seconds)}/s on average`),
    probe.hits && bars("", probe.processes));
  if (probe.latency) node.append(el("p", "caption", probe.latency), bars("ftrace latency", probe.buckets));
  return { node, words: [name, ...probe.processes.map((process) => process.label)] };
}

function probeSection() {
  const section = searchableList("probes", "probes", data.probes.map(probeItem));
  noteDropped("probes", data.dropped.probes, "less busy probes");
  return section;
}
