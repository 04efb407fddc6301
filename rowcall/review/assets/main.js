// Ties the controls to the table and the panels.

const PANELS = ["story", "evidence"];
const view = { sortBy: null, descending: false, text: "", scope: null, only: null };

function openPanel(opened) {
  for (const name of PANELS) {
    byId(name).hidden = name !== opened;
    byId(`tab-${name}`).setAttribute("aria-selected", name === opened);
    byId(`tab-${name}`).tabIndex = name === opened ? 0 : -1;
  }
}

const grid = new Grid({
  onChoose(row, column) {
    openPanel("evidence");
    showEvidence(row, column);
  },
  onEnter: () => byId("evidence").focus(),
  onSort(column) {
    const again = view.sortBy === column;
    update({ sortBy: again && view.descending ? null : column, descending: again && !view.descending });
  },
});

function update(changes) {
  const rows = visibleRows(Object.assign(view, changes));
  grid.show(rows, view.sortBy, view.descending);
  byId("count").value = (rows.length < run.rows ? `${number(rows.length)} of ` : "") + counted(run.rows, "row");
  byId("none").hidden = rows.length > 0;
  byId("none").textContent = run.rows ? "No row matches." : "The table has no rows.";
}

function addToggles() {
  const kinds = [
    ...FLAGS.filter(({ bit }) => bit !== COMPUTED).map((flag) => ({ ...flag, test: (column, row) => column.flags[row] & flag.bit })),
    { name: "gap", label: "Empty", test: (column, row) => column.values[row] === null },
  ];
  for (const { name, label, test } of kinds) {
    const cells = columns.reduce((sum, column) => sum + everyRow.filter((row) => test(column, row)).length, 0);
    if (!cells) continue;
    const attributes = { type: "button", class: `badge ${name}`, "aria-pressed": false, title: `${counted(cells, "cell")}. Show only their rows.` };
    const button = byId("only").appendChild(el("button", attributes, `${label} `, el("b", {}, number(cells))));
    button.addEventListener("click", () => {
      update({ only: view.only === test ? null : test });
      for (const each of byId("only").children) each.setAttribute("aria-pressed", each === button && view.only === test);
    });
  }
}

byId("scope").append(...columns.map(({ name }, index) => el("option", { value: index }, name)));
byId("scope").addEventListener("change", ({ target }) => {
  const scope = columns[target.value] ?? null;
  byId("filter").placeholder = { number: "Filter, as in > 10", date: "Filter, as in < 2020-06" }[scope?.kind] ?? "Filter rows";
  update({ scope });
});
byId("filter").addEventListener("input", ({ target }) => update({ text: target.value }));
byId("filter").addEventListener("keydown", ({ key }) => key === "Enter" && byId("grid").focus());

PANELS.forEach((name, index) => {
  byId(`tab-${name}`).addEventListener("click", () => openPanel(name));
  byId(`tab-${name}`).addEventListener("keydown", ({ key }) => {
    if (key !== "ArrowLeft" && key !== "ArrowRight") return;
    openPanel(PANELS[1 - index]);
    byId(`tab-${PANELS[1 - index]}`).focus();
  });
});

document.addEventListener("keydown", (event) => {
  if (event.target.matches("input, select")) return;
  if (event.key === "Escape") byId("grid").focus();
  if (event.key === "/") {
    event.preventDefault();
    byId("filter").focus();
  }
});

byId("theme").addEventListener("click", () => {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
});

showHeading();
showStory();
addToggles();
openPanel("story");
update({});
