// Formatters and DOM helpers. Users' text only ever enters the page as a text node.

const createDateFormat = (options) => new Intl.DateTimeFormat("en-GB", { timeZone: "UTC", ...options }).format;
export const formatLongDay = createDateFormat({ day: "numeric", month: "long", year: "numeric" });
export const formatShortDay = createDateFormat({ day: "numeric", month: "short" });
export const formatShortMonth = createDateFormat({ month: "short", year: "numeric" });
export const formatYear = createDateFormat({ year: "numeric" });

export const formatNumber = new Intl.NumberFormat("en", { maximumFractionDigits: 2 }).format;
export const formatScore = new Intl.NumberFormat("en", { minimumFractionDigits: 2 }).format;
export const formatCompact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 }).format;
export const formatPercent = new Intl.NumberFormat("en", { style: "percent" }).format;
export const formatCount = (count, noun) => `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;

/** Isolated, so that a right-to-left name does not reorder what stands around it. */
export const formatHashtag = (name) => `\u2068#${name}\u2069`;
export const formatPair = ({ a, b }) => `${formatHashtag(a)} + ${formatHashtag(b)}`;

export function createElement(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export function createTagLink(name) {
  const link = createElement("a", { className: "tag", href: "#explore" }, formatHashtag(name));
  link.dataset.tag = name;
  return link;
}
