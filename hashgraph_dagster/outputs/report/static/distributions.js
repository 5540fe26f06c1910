// The distributions and preferential attachment, on log-log axes with their fitted lines.
import { createAxis, createTooltip, getCssVariable } from "./charts.js";
import { data } from "./data.js";
import { formatCompact, formatNumber } from "./text.js";

const AXES = {
  posts_per_hashtag: ["Posts", "Hashtags"],
  hashtags_per_post: ["Hashtags", "Posts"],
  degree: ["Neighbours", "Hashtags"],
  posts_per_pair: ["Posts", "Pairs"],
};

function createLogLogChart([xName, yName], points, fits) {
  const roundToDecades = (values) => ({
    min: 10 ** Math.floor(Math.log10(Math.min(...values))),
    max: 10 ** (Math.floor(Math.log10(Math.max(...values))) + 1),
  });
  const [xs, ys] = [0, 1].map((side) => roundToDecades(points.map((point) => point[side])));
  return {
    xAxis: createAxis("log", { formatter: formatCompact }, { ...xs, name: xName, nameLocation: "middle", nameGap: 24 }),
    yAxis: createAxis("log", { formatter: formatCompact }, { ...ys, name: yName, nameLocation: "middle" }),
    tooltip: createTooltip(
      "item",
      ({ value }) => [`${xName}: ${formatNumber(value[0])}`, `${yName}: ${formatNumber(value[1])}`],
    ),
    series: [{ type: "scatter", data: points, symbolSize: 4, color: getCssVariable("muted") }, ...fits],
  };
}

function createFitLine(from, to, law, kind, dashes = "solid") {
  const ends = [from, to].map((x) => [x, law(x)]);
  return {
    type: "line",
    data: ends,
    silent: true,
    symbol: "none",
    color: getCssVariable(kind),
    lineStyle: { type: dashes },
  };
}

/** The sum of x to the power −exponent from `first` on: a hundred terms, and an integral for the rest. */
function computeZeta(exponent, first) {
  let sum = (first + 99.5) ** (1 - exponent) / (exponent - 1);
  for (let x = first; x < first + 100; x++) sum += x ** -exponent;
  return sum;
}

export const distributionCharts = {
  distribution: (name) => () => {
    const law = data.distributions.find(({ distribution }) => distribution === name);
    const last = law.points.at(-1)[0];
    if (law.slope === null) return createLogLogChart(AXES[name], law.points, []);
    return createLogLogChart(AXES[name], law.points, [
      createFitLine(
        law.cutoff,
        last,
        (x) => (law.tail * x ** -law.exponent) / computeZeta(law.exponent, law.cutoff),
        "lasting",
      ),
      createFitLine(law.points[0][0], last, (x) => Math.exp(law.intercept) * x ** -law.slope, "event", [5, 2]),
    ]);
  },

  attachment: () => () => {
    const { exponent, rates } = data.attachment;
    const points = rates.filter(({ rate }) => rate > 0).map(({ degree, rate }) => [degree, rate]);
    // The fit gives the slope only. Its line is laid through the middle of the points.
    const level = points.reduce((sum, [x, y]) => sum + Math.log(y / x ** exponent), 0) / points.length;
    const fit = createFitLine(points[0][0], points.at(-1)[0], (x) => Math.exp(level) * x ** exponent, "lasting");
    return createLogLogChart(["Neighbours", "Links, against chance"], points, [fit]);
  },
};
