// Paper cannot scroll, and a canvas cannot break between lanes, so the timeline is printed as sheets of whole lanes.
const SHEET_WIDTH = 1000;
const SHEET_HEIGHT = 620;
const MAX_SHEETS = 20;
const MAX_PRINTED_ROWS = 1000;

function inSheets(lanes) {
  const sheets = [];
  for (const lane of lanes) {
    const sheet = sheets.at(-1);
    if (sheet && lane.top + lane.height - sheet[0].top <= SHEET_HEIGHT) sheet.push(lane);
    else sheets.push([lane]);
  }
  return sheets;
}

function sheetCanvas(lanes, view) {
  const canvas = el("canvas", "panel");
  const height = AXIS_HEIGHT + lanes.at(-1).top + lanes.at(-1).height - lanes[0].top;
  new LanePainter(canvas, new Axis(view, SHEET_WIDTH), height, lanes[0].top).paint(lanes, null);
  return canvas;
}

/** `redraw` takes up a change of theme: paper is white. */
function listenForPrinting(timeline, tables, redraw) {
  const root = document.documentElement;
  addEventListener("beforeprint", () => {
    root.classList.add("printing");
    redraw();
    const sheets = inSheets(timeline.lanes);
    const left = sheets.slice(MAX_SHEETS).flat().length;
    byId("sheets").replaceChildren(...sheets.slice(0, MAX_SHEETS).map((lanes) => sheetCanvas(lanes, timeline.view)));
    if (left > 0) byId("sheets").append(el("p", "note", `${count(left, "more lane")} did not fit; search to print fewer.`));
    tables.forEach((table) => table.extend(MAX_PRINTED_ROWS));
  });
  addEventListener("afterprint", () => {
    root.classList.remove("printing");
    byId("sheets").replaceChildren();
    redraw();
  });
}
