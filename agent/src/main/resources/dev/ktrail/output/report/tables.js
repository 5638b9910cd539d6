// Tables make elements for a page of rows at a time, however many a search selects.
const PAGE_ROWS = 50;

class PagedTable {
  /** `row` turns an item into a `tr`. */
  constructor(section, headings, row, noun) {
    this.row = row;
    this.noun = noun;
    this.body = el("tbody");
    this.status = el("p", "note");
    const head = el("thead", "", el("tr", "", ...headings.map((heading) => el("th", "", heading))));
    this.panel = el("div", "panel scroll", el("table", "", head, this.body));
    section.append(this.panel, this.status);
  }

  show(items, searching) {
    this.items = items;
    this.searching = searching;
    this.panel.hidden = items.length === 0;
    this.body.replaceChildren();
    this.more(PAGE_ROWS);
  }

  more(rows) {
    const shown = this.body.childElementCount;
    this.body.append(...this.items.slice(shown, shown + rows).map(this.row));
    const total = count(this.items.length, this.noun) + (this.searching ? " found" : "");
    const rest = this.items.length > this.body.childElementCount;
    this.status.replaceChildren(rest ? `The first ${number(this.body.childElementCount)} of ${total}.` : `${total}.`);
    if (rest) this.status.append(button("", "Show more", () => this.more(10 * PAGE_ROWS)));
  }
}

const cell = (classes, ...children) => el("td", classes, ...children);

function timeButton(timeline, label, from, to) {
  const node = button("nowrap", label, () => timeline.focus(from, to));
  node.title = "Show on the timeline";
  return node;
}

function hookTable(timeline) {
  const row = ({ hook, place }) => {
    const known = !hook.older && hook.evidence !== "baseline";
    // Of a storm that the rules cover in part, it is not known here which functions they cover.
    const unexpected = hook.unexpected === hook.count ? "unexpected" : hook.unexpected && `${number(hook.unexpected)} in this storm unexpected`;
    return el("tr", hook.unexpected ? "alarm" : "",
      cell("", el("span", "mono", place ?? count(hook.count, "function")), unexpected && badge("bad", unexpected),
        hook.notes.length && el("p", "soft", hook.notes.join(", "))),
      cell("", badge(hook.mechanism, hook.mechanism)),
      cell("", el("span", "mono", hook.runs), hook.owner !== "kernel" && hook.owner !== hook.runs && el("span", "soft", hook.owner)),
      cell("", hook.by || el("span", "soft", "unknown"), hook.process && el("p", "soft", hook.process)),
      cell("nowrap", timeButton(timeline, known ? clock(hook.from) : "earlier", hook.from, hook.to),
        known && hook.evidence === "inferred" && el("span", "soft", "inferred")),
      cell("nowrap", hook.state === "in place" ? el("b", "", hook.state) : el("span", "soft",
        hook.state === "removed" && known ? `removed after ${duration((hook.to - hook.from) * 1000)}` : `${hook.state} ${clock(hook.to)}`)));
  };
  const table = new PagedTable(byId("hooks"), ["Function", "Mechanism", "Runs", "By", "Since", "State"], row, "row");
  byId("hooks").append(droppedNote(data.dropped.hooks, "earlier hooks") || "");
  if (data.hooks.some((hook) => hook.places.length === 0)) {
    byId("hooks").append(el("p", "note", "The function names of some storms did not fit, so a search does not find them."));
  }
  const rank = ({ hook }) => (hook.state === "in place" ? 0 : 2) + (hook.unexpected ? 0 : 1);
  return (selected, searching) => table.show(selected.toSorted((one, other) => rank(one) - rank(other)), searching);
}

function changeTable(timeline) {
  const row = (change) => el("tr", change.alarm ? "alarm" : "",
    cell("nowrap", timeButton(timeline, clock(change.at), change.at, change.at)),
    cell("", badge(changeTone(change), `${change.sign === "-" ? "\u2212" : change.sign} ${change.kind}`)),
    cell("", el("span", "mono", change.subject), ...change.alarms.map((alarm) => badge("bad", alarm.toLowerCase()))),
    cell("soft", change.notes.join(" \u00b7 ").replace(/(^|\u00b7 )-> /g, "\u2192 ")));
  const table = new PagedTable(byId("changes"), ["Time", "Change", "Of", "Details"], row, "change");
  byId("changes").append(droppedNote(data.dropped.changes, "earlier changes") || "");
  return (selected, searching) => table.show(selected.toReversed(), searching);
}

function coverageSection(timeline) {
  const section = byId("coverage");
  const notes = [...data.damage, ...data.lacking];
  if (notes.length) section.append(el("ul", "panel", ...notes.map((note) => el("li", "", note.text))));
  const row = (gap) => el("tr", "",
    cell("nowrap", timeButton(timeline, clock(gap.from), gap.from, gap.to)),
    cell("nowrap", gap.open ? "still open" : duration((gap.to - gap.from) * 1000)),
    cell("", gap.cause),
    cell("", gap.scope),
    cell("nowrap", gap.lost === null ? "unknown" : number(gap.lost)));
  new PagedTable(section, ["From", "For", "Because", "May be missing", "Records lost"], row, "gap").show(data.gaps, false);
  section.append(droppedNote(data.dropped.gaps, "earlier gaps") || "");
}
