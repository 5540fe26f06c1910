// The page's data, and its calendar: the days on every time axis.

export const data = JSON.parse(document.getElementById("data").textContent);
export const hashtags = new Map(data.hashtags.map((hashtag) => [hashtag.name, hashtag]));
export const pairs = new Map(data.pairs.map((pair) => [pair.rank, pair]));

const DAY_MS = 86_400_000;
// A stray post from years before must not squeeze the other days into a corner.
const MAX_GAP_DAYS = Math.max(7, Math.floor(data.calendar.day.length / 4));

export const times = data.calendar.day.map(Date.parse);

/** Each axis day has its `time`. A day with posts also has its `slot` in the series; a gap has none. */
export const axisDays = times.flatMap((time, slot) => {
  const missing = slot ? Math.min(MAX_GAP_DAYS, (time - times[slot - 1]) / DAY_MS - 1) : 0;
  const gap = Array.from({ length: missing }, (_, step) => ({ time: times[slot - 1] + (step + 1) * DAY_MS }));
  return [...gap, { time, slot }];
});

/** Return a value for each of `axisDays`: null on a gap, and `absent` on a day that the series does not list. */
export function alignToAxis(slots, values, absent = 0) {
  const valuesBySlot = new Map(slots.map((slot, index) => [slot, values[index]]));
  return axisDays.map(({ slot }) => (slot === undefined ? null : (valuesBySlot.get(slot) ?? absent)));
}

export const getDailyValues = (column) => axisDays.map(({ slot }) => data.calendar[column][slot] ?? null);
export const findDayIndex = (time) => axisDays.findIndex((axisDay) => axisDay.time === time);
