// What the other scripts share. They are joined into one module, in the order that page.py lists.

const DOUBTFUL = 1, DISPUTED = 2, COMPUTED = 4, OWN = 8, FAILED = 16;
const FLAGS = [
  { bit: FAILED, name: "failed", label: "Failed the check" },
  { bit: DISPUTED, name: "disputed", label: "Disputed" },
  { bit: DOUBTFUL, name: "doubtful", label: "Doubtful" },
  { bit: COMPUTED, name: "computed", label: "Computed" },
  { bit: OWN, name: "own", label: "Supplied" },
];

const byId = (id) => document.getElementById(id);
const number = (value) => value.toLocaleString("en");
const counted = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

// The only way in which text reaches the page: strings become text nodes.
function el(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...present(children));
  return node;
}

function link(url) {
  if (!/^https?:\/\//i.test(url)) return el("span", {}, url);
  return el("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, url.replace(/^\w+:\/\//, ""));
}

function moment(seconds) {
  const date = new Date(seconds * 1000);
  const day = { day: "numeric", month: "short", year: "numeric" };
  const text = date.toLocaleString("en-GB", { ...day, hour: "2-digit", minute: "2-digit", timeZoneName: "short" });
  return el("time", { datetime: date.toISOString() }, text);
}

function facts(pairs) {
  const known = pairs.filter(([, value]) => value || value === 0);
  return el("dl", {}, known.map(([name, value]) => [el("dt", {}, name), el("dd", {}, value)]));
}

function bar(share) {
  const filled = el("i", {});
  filled.style.width = `${share * 100}%`;
  return el("span", { class: "bar", "aria-hidden": "true" }, filled);
}

async function unpack(name) {
  const block = byId(`data-${name}`);
  if (!block) return null;
  const binary = atob(block.textContent);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < binary.length; at++) bytes[at] = binary.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

const run = await unpack("run");
const { columns, summary } = run;
// Rounded down, so that 100% means every row.
const filledPercent = (column) => `${Math.floor((100 * column.filled) / (run.rows || 1))}%`;
