// The style and the redrawing that all charts share.
import { createElement } from "./text.js";

const style = getComputedStyle(document.documentElement);
export const getCssVariable = (name) => style.getPropertyValue(`--${name}`).trim();

// Shapes repeat the colours, for readers who cannot tell those apart.
const SYMBOLS = { lasting: "circle", event: "triangle", recurring: "rect" };
export const getPairKind = (label) => (label in SYMBOLS ? label : "recurring");
export const getMarkerStyle = (label) =>
  ({ symbol: SYMBOLS[getPairKind(label)], itemStyle: { color: getCssVariable(getPairKind(label)) } });

const chartStates = new Map();
const resizeObserver = new ResizeObserver((entries) => entries.forEach(({ target }) => redrawChart(target)));

/** `option` returns the chart's option for a size, and is called again when the width changes. */
export function drawChart(container, option) {
  const chart = echarts.getInstanceByDom(container) ?? echarts.init(container, null, { renderer: "svg" });
  chartStates.set(container, { chart, option });
  redrawChart(container);
  resizeObserver.observe(container);
  return chart;
}

function redrawChart(container) {
  const state = chartStates.get(container);
  const [width, height] = [container.clientWidth, container.clientHeight];
  if (state.width === width || !width) return;
  state.width = width;
  if (state.chart.getWidth() !== width) state.chart.resize({ width, height });
  const shared = {
    animation: false,
    textStyle: { fontFamily: getCssVariable("sans") },
    grid: { left: 0, right: 10, top: 10, bottom: 3, outerBoundsMode: "same", outerBoundsContain: "all" },
  };
  state.chart.setOption({ ...shared, ...state.option(width, height) }, { notMerge: true });
  // Printing leaves no time to redraw, so the SVG must scale.
  container.querySelector("svg").setAttribute("viewBox", `0 0 ${width} ${height}`);
}

export function createAxis(type, labels, overrides = {}) {
  return {
    type,
    axisLine: { show: false },
    axisTick: { show: false },
    splitLine: { lineStyle: { color: getCssVariable("grid") } },
    axisLabel: { color: getCssVariable("muted"), fontSize: 11, hideOverlap: true, ...labels },
    nameTextStyle: { color: getCssVariable("muted"), fontSize: 11 },
    ...overrides,
  };
}

/** `getLines` returns a heading and further lines. They become elements, since ECharts takes a string for HTML. */
export function createTooltip(trigger, getLines) {
  return {
    trigger,
    confine: true,
    className: "tooltip",
    borderColor: getCssVariable("rule"),
    transitionDuration: 0,
    axisPointer: { lineStyle: { color: getCssVariable("muted") } },
    formatter(params) {
      const [heading, ...rest] = getLines(params);
      return createElement(
        "div",
        {},
        createElement("b", {}, heading),
        ...rest.map((line) => createElement("div", {}, line)),
      );
    },
  };
}
