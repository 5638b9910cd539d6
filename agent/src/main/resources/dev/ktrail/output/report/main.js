// Shows the sections that have something in them, and ties them to the search box, the theme and the window's size.

function revealSections() {
  const filled = {
    timeline: true,
    hooks: data.hooks.length,
    changes: data.changes.length,
    trampolines: data.trampolines.length,
    probes: data.probes.length,
    flame: data.frames.length,
    coverage: data.gaps.length + data.lacking.length + data.damage.length,
  };
  for (const id of Object.keys(filled).filter((key) => filled[key])) {
    byId(id).hidden = false;
    byId("links").append(Object.assign(el("a", "", byId(id).querySelector("h2").textContent), { href: `#${id}` }));
  }
  byId("bar").hidden = false;
  const used = MECHANISMS.filter((mechanism) => data.hooks.some((hook) => hook.mechanism === mechanism));
  byId("legend").append(...used.map((mechanism) => badge(mechanism, mechanism)), data.gaps.length ? badge("warn", "\u2571\u2571 gap") : "");
}

function start() {
  revealSections();
  const timeline = new Timeline();
  const flame = data.frames.length ? new FlameGraph(byId("flame")) : null;
  const showHooks = hookTable(timeline);
  const showChanges = changeTable(timeline);
  const lists = [
    searchableList("trampolines", "panel", data.trampolines.map(trampolineItem), droppedNote(data.dropped.trampolines, "more trampolines")),
    searchableList("probes", "probes", data.probes.map(probeItem), droppedNote(data.dropped.probes, "less busy probes")),
  ];
  coverageSection(timeline);

  const search = () => {
    const query = queryOf(byId("search").value);
    const hooks = selectHooks(query);
    const changes = selectChanges(query);
    timeline.show(arrangeLanes(query, hooks, changes));
    showHooks(hooks, !query.empty);
    showChanges(changes, !query.empty);
    lists.forEach((narrow) => narrow(query));
    flame?.search(query);
  };
  const redraw = () => {
    colours = readColours();
    timeline.draw();
    flame?.draw();
  };
  const dark = matchMedia("(prefers-color-scheme: dark)");
  byId("theme").addEventListener("click", () => {
    const root = document.documentElement.dataset;
    root.theme = (root.theme ? root.theme === "dark" : dark.matches) ? "light" : "dark";
    redraw();
  });
  byId("search").addEventListener("input", search);
  dark.addEventListener("change", redraw);
  search();
  // A scroll bar that comes or goes changes the width too.
  new ResizeObserver(redraw).observe(byId("bar"));
}

start();
