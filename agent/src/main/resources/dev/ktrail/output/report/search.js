// What a search selects.

/** Every word must occur, in any case. */
function queryOf(text) {
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  return {
    empty: words.length === 0,
    matches(...parts) {
      const haystack = parts.flat().join(" ").toLowerCase();
      return words.every((word) => haystack.includes(word));
    },
  };
}

/** Attachments as {hook, place, lane}. A storm is one entry with no place, until a search picks functions out of it. */
function selectHooks(query) {
  const selected = [];
  for (const hook of data.hooks) {
    const about = [hook.mechanism, hook.runs, hook.owner, hook.by, hook.process, data.agents[hook.agent].name,
      hook.state, ...hook.notes, ...hook.sinceNotes, ...hook.stateNotes, hook.unexpected ? "unexpected" : ""].join(" ");
    if (hook.sites > 1 && query.matches(about, "storm")) {
      selected.push({ hook, place: null, lane: `${hook.mechanism} on ${count(hook.sites, "function")}` });
    } else {
      for (const place of hook.places) {
        if (query.matches(place, about)) selected.push({ hook, place, lane: place });
      }
    }
  }
  return selected;
}

function select(query) {
  return {
    query,
    hooks: selectHooks(query),
    alarms: data.alarms.filter((alarm) => query.matches(alarm.kind, alarm.subject, alarm.by, alarm.notes)),
    changes: data.changes.filter((change) => query.matches(change.kind, change.subject, change.notes, change.alarms)),
    rates: data.rates.filter((rate) => query.matches(rate.probe)),
  };
}

/** Fills a section with items of {node, words}, which a selection then narrows. */
function searchableList(id, classes, items) {
  const list = el("div", classes, ...items.map((item) => item.node));
  const none = el("p", "note", "None found.");
  byId(id).append(list, none);
  const show = ({ query }) => {
    items.forEach((item) => (item.node.hidden = !query.matches(item.words)));
    list.hidden = items.every((item) => item.node.hidden);
    none.hidden = !list.hidden;
  };
  return { show };
}
