// The sections on the kernel's code: what it was compared with, and the trampolines.

function comparisonSection() {
  const none = () => el("span", "soft", "none");
  const shortfall = ({ what, why, fellBack }) => el("div", "shortfall",
    badge(fellBack ? "plain" : "warn", fellBack ? "recording only" : "not compared"), el("span", "", what), ...remarks([why]));
  const row = (part) => el("tr", "",
    cell("", el("span", "mono", part.region)),
    cell("", part.fileSize ? el("span", "", part.fileSize) : none(), el("span", "mono", part.files)),
    cell("", part.recordingSize || none()),
    cell("", ...(part.shortfalls.length ? part.shortfalls.map(shortfall) : [none()])));
  const table = new PagedTable(byId("compared"), ["Region", "Vendor's files", "Recording", "Without a file"], row, "region");
  table.show(data.regions);
  table.status.textContent = `The recorder's last result in the range, unchanged since ${data.comparedSince}. ` +
    "A comparison with the recording cannot show what was changed before the first reading.";
  return {};
}

function listing(code) {
  if (code.length === 0) return el("p", "note", "The recording does not have its code.");
  return el("div", "listing mono", ...code.flatMap(([offset, bytes, text, outward]) => [
    el("span", "soft", `+0x${offset.toString(16)}`),
    el("span", "soft", bytes),
    el(outward ? "b" : "span", "", text),
  ]));
}

function trampolineSection() {
  const items = data.trampolines.map(({ mechanism, runs, about, code }) => {
    const node = el("details", "", el("summary", "", badge(mechanism, mechanism), el("span", "mono", runs), el("span", "soft", dotted(about))));
    node.addEventListener("toggle", () => node.append(listing(code)), { once: true });
    return { node, words: [mechanism, runs, ...about] };
  });
  const section = searchableList("trampolines", "panel", items);
  noteDropped("trampolines", data.dropped.trampolines, "more trampolines");
  return section;
}
