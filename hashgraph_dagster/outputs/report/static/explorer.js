// Searching for a hashtag, and stepping through the days of its neighbourhood.
import { drawChart, getCssVariable, getPairKind } from "./charts.js";
import { axisDays, data, findDayIndex, hashtags, times } from "./data.js";
import { createNetworkChart } from "./network.js";
import {
  createElement,
  createTagLink,
  formatCount,
  formatHashtag,
  formatLongDay,
  formatNumber,
  formatScore,
} from "./text.js";
import { createBands, createPostBars, createTimeline } from "./timelines.js";

const MAX_MATCHES = 8;
const getElement = (id) => document.getElementById(id);
const networks = new Map(data.networks.map((network) => [network.name, network]));
const [firstSlot, lastSlot] = [Math.max(0, times.length - data.limits.network_days), times.length - 1];
const selection = { name: undefined, slot: undefined }; // without a slot: all days

// Upper case first, which folds ß and the final sigma as the warehouse does.
const foldText = (text) =>
  text.normalize("NFKC").toUpperCase().toLowerCase().replaceAll("ς", "σ").replaceAll("i\u0307", "i");
const searchable = data.hashtags
  .map(({ name, posts }) => ({ name, posts, key: foldText(name) }))
  .sort((one, other) => other.posts - one.posts);

function searchHashtags(query) {
  const key = foldText(query).trim().replace(/^#+/, "");
  const scoreMatch = (hashtag) => (hashtag.key === key) + hashtag.key.startsWith(key);
  const found = searchable.filter((hashtag) => hashtag.key.includes(key));
  const names = found.sort((one, other) => scoreMatch(other) - scoreMatch(one)).map(({ name }) => name);
  const emptyMessage =
    `${formatHashtag(key)} is not in this report. The command “hashgraph related” looks up any hashtag.`;
  getElement("matches").replaceChildren(
    ...(names.length ? names.slice(0, MAX_MATCHES).map(createTagLink) : [emptyMessage]),
  );
  return names[0];
}

function getNeighbours(name, slot) {
  const nearest = (hashtags.get(name)?.nearest ?? []).map(([name, posts, direct, indirect, label, mark]) => (
    { name, posts, direct, indirect, label, mark }
  ));
  if (slot === undefined) return nearest;
  const { links = [], neighbours } = networks.get(name) ?? {};
  const found = [];
  for (let offset = 0; offset < links.length; offset += 3) {
    if (links[offset] !== slot) continue;
    const [name, posts] = [neighbours[links[offset + 1]], links[offset + 2]];
    const { label, mark } = nearest.find((neighbour) => neighbour.name === name) ?? {};
    found.push({ name, posts, label, mark });
  }
  return found;
}

export function selectHashtag(name, slot = selection.slot) {
  if (!hashtags.has(name)) {
    searchHashtags((getElement("search").value = name));
    return;
  }
  Object.assign(selection, { name, slot: slot ?? undefined });
  showHashtag(hashtags.get(name), selection.slot);
}

function showHashtag(hashtag, slot) {
  const all = getNeighbours(hashtag.name, slot);
  const unmarked = all.filter(({ mark }) => !mark);
  const adjacency = new Map(unmarked.map(({ name }) => [name, new Set(getNeighbours(name, slot).map((n) => n.name))]));
  const isLinked = (one, other) => adjacency.get(one).has(other) || adjacency.get(other).has(one);
  const isAllDays = slot === undefined;
  const posts = isAllDays ? hashtag.posts : (hashtag.counts[hashtag.slots.indexOf(slot)] ?? 0);
  const when = isAllDays ? "all days" : formatLongDay(times[slot]);
  const highlight = createBands(
    isAllDays ? [] : [[findDayIndex(times[slot]), findDayIndex(times[slot])]],
    getCssVariable("chosen"),
  );

  getElement("centre").replaceChildren(
    formatHashtag(hashtag.name),
    " ",
    createElement("small", {}, `${formatCount(posts, "post")} on ${when}`),
  );
  drawChart(getElement("network"), createNetworkChart(hashtag.name, unmarked, isLinked));
  drawChart(
    getElement("timeline"),
    (width, height) => createTimeline(width, height, [createPostBars(hashtag, "burst"), highlight]),
  );
  getElement("affinity-title").replaceChildren(
    isAllDays ? "Affinity set " : "Neighbours ",
    createElement(
      "small",
      {},
      isAllDays ? `by ${data.ranking} similarity, averaged over all days` : `by shared posts on ${when}`,
    ),
  );
  listNeighbours(unmarked, isAllDays);
  getElement("affinity-note").textContent = describeOmissions(hashtag, all, isAllDays);
  getElement("day").value = slot ?? firstSlot;
  getElement("day").ariaValueText = when;
  getElement("all-days").disabled = isAllDays;
}

function describeOmissions({ name }, neighbours, isAllDays) {
  const marked = neighbours.filter(({ mark }) => mark).map((neighbour) => formatHashtag(neighbour.name));
  if (marked.length) return `Left out for resting on a few accounts or one copied text: ${marked.join(", ")}.`;
  if (neighbours.length) return "";
  const missing = isAllDays || networks.has(name) ? "neighbours for it here" : "daily networks for this hashtag";
  return `The report holds no ${missing}. The command “hashgraph related” answers for any hashtag and day.`;
}

function listNeighbours(neighbours, isAllDays) {
  const columns = isAllDays ? ["Posts", "Direct", "Indirect"] : ["Posts"];
  const formatValues = ({ posts, direct, indirect }) =>
    isAllDays ? [formatNumber(posts), formatScore(direct), formatScore(indirect)] : [formatNumber(posts)];
  const createCells = (tag, texts) => texts.map((text) => createElement(tag, { className: "n" }, text));
  const heading = createElement(
    "tr",
    {},
    createElement("th", {}, "Hashtag"),
    createElement("th", {}, "Tie"),
    ...createCells("th", columns),
  );
  const rows = neighbours.map((neighbour) => {
    const { name, label } = neighbour;
    const tie = label ? createElement("span", { className: `key ${getPairKind(label)}` }, label) : "";
    const nameCell = createElement("td", {}, hashtags.has(name) ? createTagLink(name) : formatHashtag(name));
    return createElement(
      "tr",
      {},
      nameCell,
      createElement("td", {}, tie),
      ...createCells("td", formatValues(neighbour)),
    );
  });
  getElement("affinity").replaceChildren(createElement("thead", {}, heading), createElement("tbody", {}, ...rows));
}

export function startExplorer() {
  if (!hashtags.size) return;
  const selectSlot = (slot) => selectHashtag(selection.name, Math.min(lastSlot, Math.max(firstSlot, slot)));
  Object.assign(getElement("day"), { min: firstSlot, max: lastSlot });
  searchHashtags("");
  selectHashtag(data.hashtags[0].name);

  getElement("search").addEventListener("input", ({ target }) => {
    const best = searchHashtags(target.value);
    if (best && target.value) selectHashtag(best);
  });
  getElement("day").addEventListener("input", ({ target }) => selectSlot(target.valueAsNumber));
  getElement("earlier").addEventListener("click", () => selectSlot((selection.slot ?? times.length) - 1));
  getElement("later").addEventListener("click", () => selectSlot((selection.slot ?? -1) + 1));
  getElement("all-days").addEventListener("click", () => selectHashtag(selection.name, null));

  const [network, days] = ["network", "timeline"].map((id) => echarts.getInstanceByDom(getElement(id)));
  network.on("click", ({ data: { neighbour } }) => neighbour && selectHashtag(neighbour.name));
  days.getZr().on("click", ({ offsetX }) => {
    const { slot } = axisDays[days.convertFromPixel({ xAxisIndex: 0 }, offsetX)] ?? {};
    if (slot !== undefined) selectSlot(slot);
  });
}
