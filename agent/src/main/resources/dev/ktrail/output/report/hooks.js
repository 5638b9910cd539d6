// The sections on what lasts a while: alarms, agents and attachments. Each returns what shows a selection in it.
const HOOK_HEADINGS = ["Function", "Runs", "By", "Since", "State"];
const MAX_AGENTS = 200;

function lifeCells(timeline, life, lane) {
  return [
    cell("when", timeButton(life.since, () => timeline.jump(life.from, life.to, lane)), ...remarks(life.sinceNotes)),
    cell("when", el(life.stands ? "b" : "span", "", life.state), ...remarks([life.stateNotes.join(", ")])),
  ];
}

function hookRow(timeline, { hook, place, lane }) {
  const module = hook.owner !== "kernel" && hook.owner !== hook.runs && hook.owner;
  return el("tr", "",
    cell("", el("span", "mono", place ?? count(hook.sites, "function")), hook.unexpected && badge("bad", "unexpected"),
      ...remarks([hook.notes.join(", ")])),
    cell("", badge(hook.mechanism, hook.mechanism), el("span", "mono", hook.runs), ...remarks([module && `in ${module}`])),
    cell("", hook.by || el("span", "soft", "unknown"), ...remarks([hook.process])),
    ...lifeCells(timeline, hook, lane));
}

/** What is in place comes first. Within that, a function's attachments stay together, in the order of the lanes. */
function inTableOrder(hooks, lanes) {
  const tops = new Map(lanes.filter((lane) => lane.kind === "bars").map((lane) => [lane.label, lane.top]));
  return hooks.toSorted((one, other) => other.hook.stands - one.hook.stands || tops.get(one.lane) - tops.get(other.lane));
}

function hookSection(timeline) {
  const table = new PagedTable(byId("hooks"), HOOK_HEADINGS, (entry) => hookRow(timeline, entry), "row");
  noteDropped("hooks", data.dropped.hooks, "earlier attachments");
  if (data.hooks.some((hook) => hook.places.length === 0)) {
    byId("hooks").append(el("p", "note", "The function names of some storms did not fit, so a search does not find them."));
  }
  return { table, show: ({ hooks, query }) => table.show(hooks, !query.empty) };
}

function agentItem(timeline, agent, hooks, searching) {
  const counts = [
    agent.standing && `${number(agent.standing)} in place`,
    agent.earlier && `${number(agent.earlier)} earlier`,
    agent.inferred && `maker inferred for ${number(agent.inferred)}`,
  ];
  const node = el("details", "", el("summary", "",
    el("span", "kind", agent.kind),
    el("span", "mono", agent.name),
    ...agent.mechanisms.map((mechanism) => badge(mechanism, mechanism)),
    el("span", "soft", counts.filter(Boolean).join(", ")),
    agent.unexpected && badge("bad", `${number(agent.unexpected)} unexpected`)));
  const fill = () => new PagedTable(node, HOOK_HEADINGS, (entry) => hookRow(timeline, entry), "row").show(hooks, searching);
  node.addEventListener("toggle", fill, { once: true });
  return node;
}

function agentSection(timeline) {
  const list = el("div", "panel");
  const status = el("p", "note");
  byId("agents").append(list, status);
  noteDropped("agents", data.dropped.hooks, "earlier attachments");
  const show = ({ hooks, query }) => {
    const groups = [...Map.groupBy(hooks, ({ hook }) => hook.agent)].sort(([one], [other]) => one - other);
    list.hidden = groups.length === 0;
    list.replaceChildren(...groups.slice(0, MAX_AGENTS).map(([agent, own]) => agentItem(timeline, data.agents[agent], own, !query.empty)));
    const first = groups.length > MAX_AGENTS ? `The first ${MAX_AGENTS} of ` : "";
    status.textContent = `${first}${count(groups.length, "agent")}${query.empty ? "" : " found"}. The figures count all of an agent's attachments.`;
  };
  return { show };
}

function alarmSection(timeline) {
  const row = (alarm) => el("tr", "",
    cell("", badge("bad", alarm.kind)),
    cell("", el("span", "mono", alarm.subject), ...remarks([alarm.notes.join(", ")])),
    cell("", alarm.by || el("span", "soft", "unknown")),
    ...lifeCells(timeline, alarm, alarmLane(alarm)));
  const table = new PagedTable(byId("alarms"), ["What", "Which", "By", "Since", "State"], row, "row");
  noteDropped("alarms", data.dropped.alarms, "earlier ones");
  return { table, show: ({ alarms, query }) => table.show(alarms, !query.empty) };
}
