// A hashtag and its neighbours as a network. They stand on two arcs, so that no name covers another.
import { createTooltip, getCssVariable, getMarkerStyle } from "./charts.js";
import { formatCount, formatHashtag } from "./text.js";

/** `neighbours` have a name, posts and a label. `tied(a, b)` says whether two of them are joined. */
export const createNetworkChart = (centre, neighbours, isLinked) => (width, height) => {
  const ring = orderByLinks(neighbours, isLinked);
  const maxPosts = Math.max(...ring.map(({ posts }) => posts));
  const getWeight = ({ posts }) => Math.sqrt(posts / maxPosts);
  const labelWidth = Math.min(115, width * 0.29);

  const nodes = ring.map((neighbour, index) => {
    const [x, y] = getPosition(index, ring.length);
    return {
      id: String(index),
      neighbour,
      value: [x, y],
      symbolSize: 7 + 15 * getWeight(neighbour),
      label: { position: x > 0 ? "right" : "left", formatter: () => formatHashtag(neighbour.name) },
      ...getMarkerStyle(neighbour.label),
    };
  });
  const hub = {
    id: "centre",
    value: [0, 0],
    symbolSize: 20,
    itemStyle: { color: getCssVariable("ink") },
    label: { show: false },
  };
  const spokes = nodes.map(({ id, neighbour, itemStyle }) => ({
    source: hub.id,
    target: id,
    lineStyle: { width: 1 + 4 * getWeight(neighbour), color: itemStyle.color, opacity: 0.55 },
  }));
  const chords = nodes.flatMap((one, index) =>
    nodes
      .slice(index + 1)
      .filter((other) => isLinked(one.neighbour.name, other.neighbour.name))
      .map((other) => ({
        source: one.id,
        target: other.id,
        lineStyle: { curveness: getCurveness(one.value, other.value) },
      })),
  );
  const hidden = { type: "value", min: -1, max: 1, show: false };
  return {
    grid: { left: labelWidth + 14, right: labelWidth + 14, top: 8, bottom: 8, outerBoundsMode: "none" },
    xAxis: hidden,
    yAxis: hidden,
    tooltip: createTooltip("item", ({ data: { neighbour } }) =>
      neighbour ? [
        formatHashtag(neighbour.name),
        formatCount(neighbour.posts, "shared post"),
      ] : [formatHashtag(centre)],
    ),
    series: {
      type: "graph",
      coordinateSystem: "cartesian2d",
      data: [...nodes, hub],
      links: [...chords, ...spokes].map((link) => ({ ...link, tooltip: { show: false } })),
      label: {
        show: true,
        color: getCssVariable("ink"),
        fontSize: width < 420 ? 11 : 12.5,
        width: labelWidth,
        overflow: "truncate",
      },
      lineStyle: { color: getCssVariable("recurring"), width: 0.8, opacity: 0.4 },
      emphasis: { focus: "adjacency" },
    },
  };
};

/** Clockwise: down the right arc and up the left, at even heights. */
function getPosition(index, count) {
  const right = Math.ceil(count / 2);
  const [side, step, steps] = index < right ? [1, index, right] : [-1, index - right, count - right];
  const y = side * (1 - (2 * step + 1) / steps);
  return [side * Math.sqrt(1 - 0.9 * y * y), y];
}

/** A line between two neighbours bows towards the middle, clear of the names. */
const getCurveness = ([x1, y1], [x2, y2]) => (x1 * y2 - y1 * x2 > 0 ? 0.25 : -0.25);

/** Follow each neighbour with the one that shares most links with it, so that groups are adjacent. */
function orderByLinks(neighbours, isLinked) {
  const scoreSimilarity = (one, other) =>
    2 * isLinked(one.name, other.name) +
    neighbours.filter(({ name }) => isLinked(one.name, name) && isLinked(other.name, name)).length / 4;
  const [ring, remaining] = [neighbours.slice(0, 1), neighbours.slice(1)];
  while (remaining.length) {
    const scores = remaining.map((other) => scoreSimilarity(ring.at(-1), other));
    ring.push(...remaining.splice(scores.indexOf(Math.max(...scores)), 1));
  }
  return ring;
}
