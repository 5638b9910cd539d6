// The sections on changes, and on the gaps in which some may have been missed. Each returns what shows a selection in it.

function changeTable(parent, timeline, timeHeading) {
  const row = (change) => el("tr", change.alarm ? "alarm" : "",
    cell("when", timeButton(change.time, () => timeline.jump(change.at, change.at))),
    cell("", badge(changeTone(change), `${change.sign === "-" ? "\u2212" : change.sign} ${change.kind}`)),
    cell("", el("span", "mono", change.subject), ...change.alarms.map((alarm) => badge("bad", alarm.toLowerCase())),
      change.duringGap && badge("warn", "during a gap")),
    cell("soft", dotted(change.notes.filter((note) => note !== "during a gap").map((note) => note.replace(/^-> /, "\u2192 ")))));
  return new PagedTable(parent, [timeHeading, "Change", "Of", "Details"], row, "change");
}

function changeSection(timeline) {
  const table = changeTable(byId("changes"), timeline, "Time");
  noteDropped("changes", data.dropped.changes, "earlier changes");
  return { table, show: ({ changes, query }) => table.show(changes.toReversed(), !query.empty) };
}

function gapChangeSection(timeline) {
  const table = changeTable(byId("unseen"), timeline, "Found at");
  return { table, show: ({ changes, query }) => table.show(changes.filter((change) => change.duringGap).toReversed(), !query.empty) };
}

/** No search narrows it, since a gap qualifies every answer. */
function coverageSection(timeline) {
  const section = byId("coverage");
  if (data.defects.length) section.append(el("ul", "panel", ...data.defects.map((defect) => el("li", "", defect))));
  const row = (gap) => el("tr", "",
    cell("when", timeButton(gap.start, () => timeline.jump(gap.from, gap.to))),
    cell("when", gap.end),
    cell("", el("span", "", gap.duration || "unknown"), ...gap.cuts.map((cut) => badge("warn", cut))),
    cell("", gap.cause),
    cell("", gap.scope),
    cell("", gap.lost === null ? "unknown" : number(gap.lost)));
  const table = new PagedTable(section, ["From", "To", "For", "Because", "May be missing", "Records lost"], row, "gap");
  table.show(data.gaps);
  noteDropped("coverage", data.dropped.gaps, "earlier gaps");
  return { table };
}
