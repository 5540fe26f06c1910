// Charts with the days along the bottom.
import { createAxis, createTooltip, getCssVariable } from "./charts.js";
import { alignToAxis, axisDays, data, findDayIndex, getDailyValues, hashtags } from "./data.js";
import {
  formatCompact,
  formatLongDay,
  formatNumber,
  formatPercent,
  formatShortDay,
  formatShortMonth,
  formatYear,
} from "./text.js";

export function createTimeline(
  width,
  height,
  series,
  { from = 0, to = axisDays.length - 1, format = formatNumber } = {},
) {
  return {
    xAxis: createAxis("category", createTicks(width, from, to), {
      data: axisDays.map(({ time }) => time),
      min: from,
      max: to,
      axisLine: { lineStyle: { color: getCssVariable("muted") } },
      axisTick: { show: true, alignWithLabel: true, length: 4 },
      splitLine: { show: false },
    }),
    yAxis: createAxis(
      "value",
      { formatter: format === formatNumber ? formatCompact : format },
      { splitNumber: height < 160 ? 2 : 4 },
    ),
    tooltip: createTooltip("axis", (points) => {
      const { time, slot } = axisDays[points[0].dataIndex];
      const known = points.filter(({ value }) => typeof value === "number");
      if (slot === undefined) return [formatLongDay(time), "No data"];
      const values = known.map(({ seriesName, value }) => `${seriesName}: ${format(value)}`);
      return [formatLongDay(time) + (data.calendar.partial[slot] ? " (partial)" : ""), ...values];
    }),
    series: [...series, createBands(findGaps(), getCssVariable("gap"))],
  };
}

/** Days, weeks, months or years: the finest unit whose labels fit. */
function createTicks(width, from, to) {
  const [count, maxLabels] = [to - from + 1, Math.max(1, Math.floor((width - 30) / 60))];
  const days = Math.ceil(count / maxLabels);
  if (days <= 14 || count < 60) {
    const step = days < 4 ? days : Math.ceil(days / 7) * 7;
    return {
      formatter: (time) => formatShortDay(Number(time)),
      interval: (dayIndex) => (dayIndex - from) % step === 0,
    };
  }
  const months = [1, 2, 3, 6, 12, 24, 60].find((step) => count / 30 / step <= maxLabels + 0.5) ?? 120;
  const getPeriod = (dayIndex) => {
    const date = new Date(axisDays[dayIndex]?.time ?? axisDays[0].time - 1);
    return Math.floor((date.getUTCFullYear() * 12 + date.getUTCMonth()) / months);
  };
  const name = months >= 12 ? formatYear : count > 330 ? formatShortMonth : formatShortDay;
  return {
    formatter: (time) => name(Number(time)),
    interval: (dayIndex) => getPeriod(dayIndex) !== getPeriod(dayIndex - 1),
  };
}

function findGaps() {
  const isGap = (dayIndex) => dayIndex in axisDays && axisDays[dayIndex].slot === undefined;
  const findGapEnds = (side) => [...axisDays.keys()].filter((dayIndex) => isGap(dayIndex) && !isGap(dayIndex + side));
  const lasts = findGapEnds(1);
  return findGapEnds(-1).map((first, index) => [first, lasts[index]]);
}

/** Bands behind the given ranges of day indexes, each as wide as its days. */
export function createBands(ranges, fill) {
  return {
    type: "custom",
    silent: true,
    clip: true,
    z: 1,
    tooltip: { show: false },
    encode: { x: [0, 1], y: [] },
    data: ranges,
    renderItem({ coordSys: { y, height } }, api) {
      const [day] = api.size([1, 0]);
      const [left, right] = [0, 1].map((end) => api.coord([api.value(end), 0])[0]);
      return { type: "rect", shape: { x: left - day / 2, y, width: right - left + day, height }, style: { fill } };
    },
  };
}

export function createBars(name, values, kind) {
  const series = { name, data: values, stack: "posts", color: getCssVariable(kind) };
  // Years of bars are slow to draw, and look the same as one stepped area.
  if (values.filter(Boolean).length > 600) {
    return {
      ...series,
      type: "line",
      step: "middle",
      symbol: "none",
      lineStyle: { width: 0 },
      areaStyle: { opacity: 1 },
    };
  }
  const widths = { barCategoryGap: axisDays.length > 150 ? "0%" : "18%", barMinWidth: 1, barMaxWidth: 40 };
  return { ...series, ...widths, type: "bar", data: values.map((value) => value || null) };
}

export function createLine(name, values, kind, dashes = "solid") {
  // A day between two gaps makes no line, so it gets a dot.
  const isIsolated = (dayIndex) => values[dayIndex - 1] == null && values[dayIndex + 1] == null;
  const markerStyle = {
    showAllSymbol: true,
    symbolSize: 5,
    symbol: (_, { dataIndex }) => (isIsolated(dataIndex) ? "circle" : "none"),
  };
  return {
    type: "line",
    name,
    data: values,
    color: getCssVariable(kind),
    lineStyle: { width: 1.75, type: dashes },
    ...markerStyle,
  };
}

export const createPostBars = ({ slots, counts }, kind) => createBars("Posts", alignToAxis(slots, counts), kind);

export const timelineCharts = {
  coverage: () => (width, height) => {
    const partial = getDailyValues("partial");
    const posts = (isPartial) =>
      getDailyValues("posts").map((count, dayIndex) => (partial[dayIndex] === isPartial ? count : null));
    return createTimeline(
      width,
      height,
      [createBars("Posts", posts(false), "usual"), createBars("Posts", posts(true), "partial")],
    );
  },

  hashtag: (name) => (width, height) =>
    createTimeline(width, height, hashtags.has(name) ? [createPostBars(hashtags.get(name), "burst")] : []),

  figure: (column) => (width, height) => {
    const format = ["component", "entered"].includes(column) ? formatPercent : formatNumber;
    return createTimeline(width, height, [createLine("Value", getDailyValues(column), "lasting")], { format });
  },

  hijack: (index) => (width, height) => {
    const { slots, counts, unusual, window_start, window_end } = data.episodes[index];
    if (!slots) return {};
    const usual = counts.map((count, day) => count - unusual[day]);
    const series = [
      createBars("Unusual", alignToAxis(slots, unusual), "unusual"),
      createBars("Other", alignToAxis(slots, usual), "usual"),
      createBands([[window_start, window_end].map((day) => findDayIndex(Date.parse(day)))], getCssVariable("window")),
    ];
    const [from, to] = [slots[0], slots.at(-1)].map((slot) => axisDays.findIndex((day) => day.slot === slot));
    return createTimeline(width, height, series, { from, to });
  },
};
