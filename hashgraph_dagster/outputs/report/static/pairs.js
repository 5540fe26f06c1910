// The pairs' charts, and choosing two pairs to compare.
import { createAxis, createTooltip, drawChart, getMarkerStyle, getPairKind } from "./charts.js";
import { alignToAxis, data, pairs } from "./data.js";
import { createElement, formatCompact, formatCount, formatNumber, formatPair } from "./text.js";
import { createLine, createTimeline } from "./timelines.js";

const pairSelects = [...document.querySelectorAll("#series select")];
const getScores = (pair, score) => alignToAxis(pair.slots ?? [], pair[score]);
const createArea = (pair, column) => ({
  ...createLine("Shared posts", getScores(pair, column), getPairKind(pair.label)),
  areaStyle: { opacity: 0.15 },
});
const varying = data.pairs
  .filter((pair) => !pair.rests_on && pair.indirect_variance > 0)
  .sort((one, other) => one.indirect_variance - other.indirect_variance);

export const pairCharts = {
  pair: (rank) => (width, height) => createTimeline(width, height, [createArea(pairs.get(Number(rank)), "counts")]),

  spark: (argument) => () => {
    const [rank, column] = argument.split(" ");
    return {
      grid: { left: 0, right: 0, top: 2, bottom: 1, outerBoundsMode: "none" },
      xAxis: { type: "category", show: false, boundaryGap: false },
      yAxis: { show: false, max: "dataMax" },
      series: { ...createArea(pairs.get(Number(rank)), column), lineStyle: { width: 1 }, silent: true },
    };
  },

  series: (score) => (width, height) => {
    const [first, second] = pairSelects.map((select) => pairs.get(Number(select.value)));
    return createTimeline(width, height, [
      createLine(formatPair(first), getScores(first, score), "lasting"),
      createLine(formatPair(second), getScores(second, score), "event", [5, 2]),
    ]);
  },

  variance: (xColumn) => () => {
    const points = varying.map((pair, order) => ({
      value: [xColumn === "posts" ? pair.posts : order + 1, pair.indirect_variance],
      pair,
    }));
    const [type, name] = xColumn === "posts" ? ["log", "Posts"] : ["value", "Pairs, in order"];
    return {
      xAxis: createAxis(type, { formatter: formatCompact }, { name, nameLocation: "middle", nameGap: 24 }),
      yAxis: createAxis("log", { formatter: formatCompact }),
      tooltip: createTooltip("item", ({ data: { pair } }) => [
        formatPair(pair),
        `${formatCount(pair.posts, "post")}, ${pair.label}`,
        `Variance: ${formatNumber(pair.indirect_variance)}`,
      ]),
      series: ["recurring", "lasting", "event"].map((kind) => ({
        type: "scatter",
        symbolSize: kind === "recurring" ? 4.5 : 7,
        data: points.filter(({ pair }) => getPairKind(pair.label) === kind),
        ...getMarkerStyle(kind),
      })),
    };
  },
};

/** An event goes into the second select, which has the events' colour, and any other pair into the first. */
export function comparePair(rank) {
  const pair = pairs.get(Number(rank));
  if (!pair.slots) return;
  pairSelects[Number(pair.label === "event")].value = rank;
  drawSeries();
  document.getElementById("series").scrollIntoView();
}

function drawSeries() {
  for (const container of document.querySelectorAll("#series .chart"))
    drawChart(container, pairCharts.series(container.dataset.of));
}

export function fillPairSelects() {
  const offered = data.pairs.filter((pair) => pair.slots).sort((one, other) => one.rank - other.rank);
  // By default, the two pairs that the findings show.
  const leading = ["steadiest", "events"].map((list) => offered.find((pair) => pair[list] === 1));
  pairSelects.forEach((select, index) => {
    select.append(...offered.map((pair) => createElement("option", { value: pair.rank }, formatPair(pair))));
    select.value = (leading[index] ?? offered[index] ?? offered[0]).rank;
    select.addEventListener("change", drawSeries);
  });
}
