// Builds the sections that have something in them, and ties them to the search box, the theme and the window's size.

/** By id: how much a section has to show, and what builds it. That may return a `table`, and `show` for a selection. */
function sectionPlans(timeline) {
  return {
    timeline: [1, () => ({})],
    alarms: [data.alarms.length, () => alarmSection(timeline)],
    agents: [data.hooks.length, () => agentSection(timeline)],
    hooks: [data.hooks.length, () => hookSection(timeline)],
    changes: [data.changes.length, () => changeSection(timeline)],
    compared: [data.regions.length, comparisonSection],
    trampolines: [data.trampolines.length, trampolineSection],
    probes: [data.probes.length, probeSection],
    flame: [data.frames.length, () => new FlameGraph(() => setSearch(""))],
    coverage: [data.gaps.length + data.defects.length, () => coverageSection(timeline)],
    unseen: [data.changes.filter((change) => change.duringGap).length, () => gapChangeSection(timeline)],
  };
}

function buildSections(timeline) {
  byId("bar").hidden = false;
  return Object.entries(sectionPlans(timeline)).filter(([, [size]]) => size > 0).map(([id, [, build]]) => {
    byId(id).hidden = false;
    byId("links").append(Object.assign(el("a", "", byId(id).dataset.link), { href: `#${id}` }));
    return build();
  });
}

/** Only what this page draws is explained. */
function buildLegend() {
  const key = (drawn, classes, meaning) => drawn && el("li", "", el("i", classes), meaning);
  byId("legend").append(...[
    ...MECHANISMS.map((mechanism) => key(data.hooks.some((hook) => hook.mechanism === mechanism), `key ${mechanism}`, mechanism)),
    key(data.hooks.some((hook) => hook.unexpected), "key outlined", "red outline and name: unexpected"),
    key(data.alarms.length > 0, "key bad", "red bar: module or rule at fault"),
    key(data.changes.some((change) => change.alarm), "key mark bad", "red mark: change that needs attention"),
    key(data.changes.some((change) => changeTone(change) === "plain"), "key mark plain", "other change"),
    key(data.hooks.length > 0, "key pointed plain", "began earlier"),
    key(data.gaps.length > 0, "key hatched", "gap"),
  ].filter(Boolean));
  byId("storm-note").hidden = data.hooks.every((hook) => hook.sites === 1);
}

function setSearch(text) {
  byId("search").value = text;
  byId("search").dispatchEvent(new Event("input"));
}

function listenForSearch(timeline, sections) {
  const box = byId("search");
  let firstHook;
  box.addEventListener("input", () => {
    const selection = select(queryOf(box.value));
    timeline.show(arrangeLanes(selection));
    selection.hooks = inTableOrder(selection.hooks, timeline.lanes);
    [firstHook] = selection.hooks;
    sections.forEach((section) => section.show?.(selection));
  });
  onKeys(box, {
    Enter: () => firstHook && timeline.jump(firstHook.hook.from, firstHook.hook.to, firstHook.lane),
    Escape: () => setSearch(""),
  });
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === box || !isPlainKey(event)) return;
    event.preventDefault();
    box.focus();
  });
  setSearch(box.value);
}

function listenForTheme(redraw) {
  const dark = matchMedia("(prefers-color-scheme: dark)");
  dark.addEventListener("change", redraw);
  byId("theme").addEventListener("click", () => {
    const root = document.documentElement.dataset;
    root.theme = (root.theme ? root.theme === "dark" : dark.matches) ? "light" : "dark";
    redraw();
  });
}

function start() {
  const timeline = new Timeline();
  const sections = buildSections(timeline);
  const redraw = () => {
    colours = readColours();
    [timeline, ...sections].forEach((part) => part.draw?.());
  };
  buildLegend();
  listenForSearch(timeline, sections);
  listenForTheme(redraw);
  listenForPrinting(timeline, sections.flatMap((section) => section.table ?? []), redraw);
  // The bar wraps in a narrow window, and what a link leads to must come to rest below it.
  const bar = byId("bar");
  new ResizeObserver(() => document.documentElement.style.setProperty("--bar", `${bar.offsetHeight}px`)).observe(bar);
  new ResizeObserver(redraw).observe(byId("lanes"));
}

start();
