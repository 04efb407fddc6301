// Which rows are shown, and in what order.

const collator = new Intl.Collator(undefined, { numeric: true });
const COMPARISONS = {
  "<": (a, b) => a < b,
  "<=": (a, b) => a <= b,
  ">": (a, b) => a > b,
  ">=": (a, b) => a >= b,
  "=": (a, b) => a <= b && a >= b,
};
const everyRow = Array.from({ length: run.rows }, (_, row) => row);

const fold = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();

function comparable(column, text) {
  if (column.kind !== "number") return text;
  return /^-?\d{16,}$/.test(text) ? BigInt(text) : Number(text);
}

// Unknown values come last either way.
function ordered(column, descending) {
  if (!column) return everyRow;
  const { values } = column;
  if (!column.ascending) {
    const keys = values.map((text) => text && comparable(column, text));
    const compare = column.kind === "text" ? collator.compare : (a, b) => (a < b ? -1 : a > b ? 1 : 0);
    column.ascending = everyRow.filter((row) => values[row] !== null).sort((a, b) => compare(keys[a], keys[b]));
  }
  const known = descending ? column.ascending.toReversed() : column.ascending;
  return known.concat(everyRow.filter((row) => values[row] === null));
}

function matcher(text, column) {
  const [, sign, operand] = text.trim().match(/^([<>]=?|=)\s*(\S+)$/) ?? [];
  if (sign && column && column.kind !== "text") {
    const bound = comparable(column, operand);
    // A year or a month stands for all its days.
    const cell = (value) => comparable(column, column.kind === "date" ? value.slice(0, operand.length) : value);
    return (row) => column.values[row] !== null && COMPARISONS[sign](cell(column.values[row]), bound);
  }
  const words = fold(text).split(/\s+/).filter(Boolean);
  if (!words.length) return () => true;
  const searched = (column ? [column] : columns).map((each) => (each.folded ??= each.values.map((v) => fold(v ?? ""))));
  return (row) => words.every((word) => searched.some((texts) => texts[row].includes(word)));
}

function visibleRows({ sortBy, descending, text, scope, only }) {
  const matches = matcher(text, scope);
  const searched = scope ? [scope] : columns;
  const wanted = only ? (row) => searched.some((column) => only(column, row)) : () => true;
  return ordered(sortBy, descending).filter((row) => wanted(row) && matches(row));
}
