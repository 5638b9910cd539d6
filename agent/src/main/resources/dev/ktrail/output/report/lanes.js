// How a selection is arranged in lanes, and what is said of the things in them.
const TRACK_HEIGHT = 18;
/** More attachments than this at one time on one function share the last track. */
const MAX_TRACKS = 12;

const alarmLane = (alarm) => `${alarm.kind} ${alarm.subject}`;
const changeTone = (change) => (change.alarm ? "bad" : MECHANISMS.includes(change.kind) ? change.kind : "plain");

/** Bars that overlap in time, or differ in colour, get a track each. They come oldest first. */
function stack(bars) {
  const tracks = [];
  for (const bar of bars) {
    const free = tracks.find((track) => track.at(-1).tone === bar.tone && track.at(-1).life.to < bar.life.from);
    if (free || tracks.length === MAX_TRACKS) (free ?? tracks.at(-1)).push(bar);
    else tracks.push([bar]);
  }
  return tracks;
}

/** A lane for each label, in the order in which they first come up. */
function barLanes(bars) {
  return [...Map.groupBy(bars, (bar) => bar.lane)].map(([label, own]) => {
    const tracks = stack(own);
    const alarming = own.some((bar) => bar.tone === "bad" || bar.life.unexpected);
    return { kind: "bars", label, tracks, alarming, height: 6 + TRACK_HEIGHT * tracks.length };
  });
}

/** Lanes from top to bottom: changes, alarms, the unexpected, storms, other hooks, and rates. */
function arrangeLanes({ changes, alarms, hooks, rates }) {
  const alarmBars = alarms.toSorted((one, other) => one.from - other.from)
    .map((alarm) => ({ lane: alarmLane(alarm), life: alarm, tone: "bad", label: dotted([alarm.kind, alarm.by]) }));
  const hookBars = hooks
    .map(({ hook, lane }) => ({ lane, life: hook, tone: hook.mechanism, label: dotted([hook.runs || hook.mechanism, hook.by]) }));
  const storms = new Set(hooks.filter(({ place }) => !place).map(({ lane }) => lane));
  const rank = (lane) => (lane.alarming ? 0 : storms.has(lane.label) ? 1 : 2);
  const lanes = [
    { kind: "changes", label: "Changes", changes, height: 28 },
    ...barLanes(alarmBars),
    ...barLanes(hookBars).sort((one, other) => rank(one) - rank(other)),
    ...rates.map((rate) => ({ kind: "rate", label: rate.probe, rate, height: 38 })),
  ];
  let top = 0;
  for (const lane of lanes) {
    lane.top = top;
    top += lane.height;
  }
  return lanes;
}

/** Whether a gap may have cost a lane some of its records. */
const shades = (gap, lane) => (lane.kind === "rate" ? gap.hits && (!gap.probe || gap.probe === lane.label) : gap.changes);
const perSecond = (rate, hits) => `${threeDigits((hits * 1e9) / rate.bucketNs)}/s`;

function barLines({ lane, life }) {
  return [
    life.unexpected ? `${lane} (unexpected)` : lane,
    life.mechanism && `${life.mechanism}${life.runs && ` \u2192 ${life.runs}`}${life.owner && ` [${life.owner}]`}`,
    life.by,
    life.process,
    [`since ${life.since}`, ...life.sinceNotes].join(", "),
    [life.state, ...life.stateNotes].join(", "),
    ...life.notes,
  ];
}

function gapLine(gap) {
  const lost = gap.lost ? ` (${number(gap.lost)} lost)` : "";
  return [`Gap: ${gap.cause}`, `${gap.scope} may be missing${lost}`, ...gap.cuts].join("; ");
}

/** What a lane has between two times, some pixels below its top. */
function describeLane(lane, from, to, down) {
  const near = (start, end) => start <= to && end >= from;
  const gaps = data.gaps.filter((gap) => shades(gap, lane) && near(gap.from, gap.to)).slice(0, 3).map(gapLine);
  if (lane.kind === "changes") {
    const found = lane.changes.filter((change) => near(change.at, change.at));
    const lines = found.slice(0, 6).map((change) => `${change.time} ${change.sign} ${change.kind} ${change.subject}`);
    return [...lines, ...(found.length > 6 ? [`and ${number(found.length - 6)} more`] : []), ...gaps];
  }
  if (lane.kind === "rate") {
    const { rate } = lane;
    const hits = rate.counts[Math.floor((((from + to) / 2 - rate.from) * 1000) / rate.bucketNs)] ?? 0;
    return [lane.label, `${count(hits, "hit")} in ${rate.bucket}, ${perSecond(rate, hits)}`, ...gaps];
  }
  const track = lane.tracks[Math.max(0, Math.floor((down - 3) / TRACK_HEIGHT))] ?? lane.tracks.at(-1);
  const bar = track.findLast(({ life }) => near(life.from, life.to));
  return [...(bar ? barLines(bar) : []), ...gaps];
}
