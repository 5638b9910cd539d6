// What a search selects, and how that is arranged in lanes.

const hookTitle = (hook) => `${hook.mechanism} on ${count(hook.count, "function")}`;
const changeTone = (change) => (change.alarm ? "bad" : MECHANISMS.includes(change.kind) ? change.kind : "plain");

/** Hooks as {hook, place}. A storm is one entry with no place, until a search picks functions out of it. */
function selectHooks(query) {
  const selected = [];
  for (const hook of data.hooks) {
    const about = [hook.mechanism, hook.runs, hook.owner, hook.by, hook.process, hook.state, ...hook.notes,
      hook.unexpected ? "unexpected" : ""].join(" ");
    if (hook.count > 1 && query.matches(`${about} storm`)) {
      selected.push({ hook, place: null });
    } else {
      for (const place of hook.places) {
        if (query.matches(`${place} ${about}`)) selected.push({ hook, place });
      }
    }
  }
  return selected;
}

function selectChanges(query) {
  return data.changes.filter((change) => query.matches([change.kind, change.subject, ...change.notes, ...change.alarms].join(" ")));
}

/** A lane for each function, in the order in which they were first hooked; storms and the unexpected come first. */
function hookLanes(selected) {
  const lanes = new Map();
  for (const { hook, place } of selected) {
    const label = place ?? hookTitle(hook);
    if (!lanes.has(label)) lanes.set(label, { kind: "hooks", label, hooks: [], mechanisms: [], rank: place ? 2 : 1 });
    const lane = lanes.get(label);
    lane.hooks.push(hook);
    if (!lane.mechanisms.includes(hook.mechanism)) lane.mechanisms.push(hook.mechanism);
    if (hook.unexpected && (hook.count === 1 || !place)) lane.rank = 0;
  }
  return [...lanes.values()].sort((one, other) => one.rank - other.rank);
}

/** Lanes from top to bottom, each with its place. Mechanisms on one function get a row each. */
function arrangeLanes(query, hooks, changes) {
  const rates = data.rates.filter((rate) => query.matches(rate.probe));
  const lanes = [
    { kind: "changes", label: "Changes", changes, height: 28 },
    ...hookLanes(hooks).map((lane) => Object.assign(lane, { height: 6 + 18 * lane.mechanisms.length })),
    ...rates.map((rate) => ({ kind: "rate", label: rate.probe, rate, height: 38 })),
  ];
  let top = 0;
  for (const lane of lanes) {
    lane.top = top;
    top += lane.height;
  }
  return lanes;
}

function hookLines(hook, label) {
  const from = hook.older || hook.evidence === "baseline" ? "from before" : `from ${clock(hook.from)}`;
  const to = hook.state === "removed" ? `to ${clock(hook.to)}, ${duration((hook.to - hook.from) * 1000)}` : hook.state;
  return [
    `${label}${hook.unexpected ? " (unexpected)" : ""}`,
    `${hook.mechanism}${hook.runs && ` \u2192 ${hook.runs}`}${hook.owner && ` [${hook.owner}]`}`,
    `${from}, ${to}`,
    hook.by,
    hook.process,
  ];
}

const changeLine = (change) => `${clock(change.at)} ${change.sign} ${change.kind} ${change.subject}`;
const gapLine = (gap) => `Gap: ${gap.cause}; ${gap.scope} may be missing${gap.lost ? ` (${number(gap.lost)} lost)` : ""}`;
const perSecond = (rate, hits) => `${threeDigits((hits * 1e9) / rate.bucketNs)}/s`;
