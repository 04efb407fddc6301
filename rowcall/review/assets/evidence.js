// The panel that shows where one cell came from.

const AROUND = 160; // as in cells.py
const LINES_AROUND = 3;
const STATUSES = {
  chosen: "Source",
  agrees: "Agrees",
  conflict: "Disagrees",
  computed: "Input",
  given: "From the supplied table",
  corrected: "Corrected by the table's owner",
};
const PARTS = {
  markup: "In the page's title, address or markup, not in its text.",
  data: "In data that the page carries.",
  unseen: "Struck out, folded away or shown as an icon on the page.",
};
const chunks = new Map();
const recipes = new Map(run.recipes.map(([name, ...fields]) => [name, new Map(fields)]));
let lastAsked = 0;

async function showEvidence(row, column) {
  const asked = ++lastAsked, index = Math.floor(row / run.chunkRows);
  if (!chunks.has(index)) chunks.set(index, unpack(`chunk-${index}`));
  const chunk = (await chunks.get(index)) ?? { claims: [], more: [], withheld: [] };
  if (asked !== lastAsked) return;

  const here = (entry) => entry[0] === row && entry[1] === column.name;
  const standing = (claim) => ["conflict", "agrees"].indexOf(claim[9]);
  const claims = chunk.claims.filter(here).sort((a, b) => standing(a) - standing(b));
  const more = chunk.more.find(here)?.[2];
  const withheld = chunk.withheld.find(here)?.[2];
  const value = column.values[row];
  const naming = columns.some(({ key }) => key) ? columns.filter(({ key }) => key) : columns.slice(0, 1);
  const name = naming.map(({ values }) => values[row]?.slice(0, 80)).filter(Boolean).join(", ");
  const flags = FLAGS.filter(({ bit }) => column.flags[row] & bit);
  const problems = run.check.problems.filter((each) => each.row === row && each.column === column.name);
  const formula = summary.conditions?.find((line) => line.startsWith(`Compute ${column.name} = `));
  const shown = value === null ? "Empty" : /^https?:\/\/\S+$/.test(value) ? link(value) : value;
  byId("evidence").replaceChildren(...present([
    el("p", { class: "quiet" }, el("b", {}, column.name), name && [" of ", el("bdi", {}, name)]),
    el("h2", { class: value?.length > 60 ? "value long" : "value", dir: "auto" }, shown),
    flags.length > 0 && el("p", { class: "badges" }, flags.map((flag) => el("span", { class: `badge ${flag.name}` }, flag.label))),
    problems.map(({ where, message }) => el("p", { class: "note failed" }, `${where}: ${message}`)),
    formula && el("p", {}, formula),
    / = (sum|count|min|max|mean) of /.test(formula) && el("p", { class: "quiet small" }, "All inputs of a total are listed with the first row of its group."),
    value === null && !claims.length && el("p", { class: "quiet" }, "No value was found, or none passed the checks."),
    claims.map((claim) => claimView(claim, chunk.excerpts)),
    withheld && el("p", { class: "quiet" }, `${counted(withheld, "input")} from hidden columns or removed rows: not shown.`),
    more && el("p", { class: "quiet" }, `And ${number(more)} more in evidence.parquet.`),
    el("p", { class: "quiet small" }, `Row ${row} of the saved table, counting from 0.`),
  ]));
  byId("evidence").scrollTop = 0;
}

function claimView(claim, excerpts) {
  const [, column, url, fetched, quote, spelled, recipe, worker, doubt, status, part, excerpt, start] = claim;
  const text = spelled ?? quote, field = recipes.get(recipe)?.get(column);
  const isOwn = status === "given" || status === "corrected";
  const [before, after] = excerpt !== undefined ? surroundings(excerpts[excerpt], start, [...quote].length) : [];
  return el("section", { class: `claim ${status}` },
    el("h3", {}, STATUSES[status] ?? status, status !== "chosen" && [": ", el("bdi", {}, text.slice(0, 200))]),
    doubt && el("p", { class: "note doubtful" }, doubt),
    el("blockquote", { dir: "auto" }, before, el("mark", {}, emphasised(quote, text)), after),
    part && PARTS[part] && el("p", { class: "quiet small" }, PARTS[part]),
    !part && !isOwn && el("p", { class: "note failed" }, "This quote is not on the saved page."),
    facts([
      [isOwn ? "File" : "Page", link(url)],
      ["Fetched", fetched ? moment(fetched) : null],
      ["Recipe", recipe && [el("code", {}, recipe), field && ` reads ${field}`]],
      ["Read by", worker],
    ]),
  );
}

// Positions count code points, as Python's do.
function surroundings([text, cutBefore, cutAfter], start, length) {
  const characters = [...text], end = start + length;
  const before = characters.slice(Math.max(start - AROUND, 0), start).join("").split("\n");
  const after = characters.slice(end, end + AROUND).join("").split("\n");
  const opens = before.length <= LINES_AROUND + 1 && (cutBefore || start > AROUND);
  const closes = after.length <= LINES_AROUND + 1 && (cutAfter || end + AROUND < characters.length);
  return [
    (opens ? "…" : "") + before.slice(-LINES_AROUND - 1).join("\n"),
    after.slice(0, LINES_AROUND + 1).join("\n") + (closes ? "…" : ""),
  ];
}

function emphasised(quote, text) {
  const at = quote.indexOf(text);
  return at < 0 ? quote : [quote.slice(0, at), el("b", {}, text), quote.slice(at + text.length)];
}
