// Draws each chart that the page asks for, and connects its links.
import { drawChart } from "./charts.js";
import { selectHashtag, startExplorer } from "./explorer.js";
import { distributionCharts } from "./distributions.js";
import { comparePair, fillPairSelects, pairCharts } from "./pairs.js";
import { timelineCharts } from "./timelines.js";

const charts = { ...timelineCharts, ...pairCharts, ...distributionCharts };

fillPairSelects();
startExplorer();
document.addEventListener("click", ({ target }) => {
  const link = target.closest("a");
  const { tag, pair } = link?.dataset ?? {};
  // Within the explorer the day stays. From elsewhere a hashtag opens on all days.
  if (tag) selectHashtag(tag, link.closest("#explore") ? undefined : null);
  if (pair) comparePair(pair);
});
addEventListener(
  "beforeprint",
  () => document.querySelectorAll(".evidence details").forEach((list) => (list.open = true)),
);
for (const container of document.querySelectorAll("[data-chart]")) {
  const chart = drawChart(container, charts[container.dataset.chart](container.dataset.of));
  chart.on("click", ({ data }) => data?.pair && comparePair(data.pair.rank));
  await new Promise((resume) => setTimeout(resume)); // The top of the page shows while the rest is drawn.
}
document.body.dataset.drawn = "";
