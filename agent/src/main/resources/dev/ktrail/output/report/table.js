// Tables make elements for a page of rows at a time, however many a search selects.
const PAGE_ROWS = 50;

const cell = (classes, ...children) => el("td", classes, ...children);

function timeButton(label, jump) {
  const node = button("time", label, jump);
  node.title = "Show on the timeline";
  return node;
}

class PagedTable {
  /** `row` turns an item into a `tr`. */
  constructor(parent, headings, row, noun) {
    this.headings = headings;
    this.row = row;
    this.noun = noun;
    this.items = [];
    this.body = el("tbody");
    this.status = el("p", "note");
    const head = el("thead", "", el("tr", "", ...headings.map((heading) => el("th", "", heading))));
    this.panel = el("div", "panel", el("table", "", head, this.body));
    parent.append(this.panel, this.status);
  }

  show(items, searching = false) {
    this.items = items;
    this.searching = searching;
    this.panel.hidden = items.length === 0;
    this.body.replaceChildren();
    this.extend(PAGE_ROWS);
  }

  /** Shows at least so many rows, if there are that many. */
  extend(rows) {
    this.body.append(...this.items.slice(this.body.childElementCount, rows).map((item) => this.labelled(this.row(item))));
    const shown = this.body.childElementCount;
    const total = count(this.items.length, this.noun) + (this.searching ? " found" : "");
    const rest = this.items.length > shown;
    this.status.replaceChildren(rest ? `The first ${number(shown)} of ${total}.` : `${total}.`);
    if (rest) this.status.append(button("", "Show more", () => this.extend(shown + 10 * PAGE_ROWS)));
  }

  /** A narrow window shows a row as a list, in which each cell needs its heading. */
  labelled(row) {
    this.headings.forEach((heading, index) => (row.cells[index].dataset.heading = heading));
    return row;
  }
}
