// Tables that can be searched, sorted and paged, so that any number of rows stays quick.
"use strict";

const ROWS_ON_A_PAGE = 25;
const inNaturalOrder = new Intl.Collator("en", { numeric: true }).compare;

// A text such as "−1,200.5 [1, 2]" sorts by the number that it starts with.
function sortKey(value) {
  if (typeof value !== "string") return value ?? "";
  const number = value.replace("−", "-").replaceAll(",", "").match(/^[+-]?\d+(\.\d+)?(e[+-]?\d+)?(?= |$)/);
  return number ? Number(number[0]) : value;
}

function sorted(rows, value, direction) {
  const rank = (key) => (typeof key === "number" ? 0 : key === "" ? 2 : 1);
  const order = ([a], [b]) => rank(a) - rank(b) || direction * (rank(a) ? inNaturalOrder(a, b) : a - b);
  return rows.map((row) => [sortKey(value(row)), row]).sort(order).map(([, row]) => row);
}

// So that a long name of a metric wraps at its underscores.
const breakable = (name) => name.split(/(?<=_)/).flatMap((part) => [part, make("wbr", {})]);

// Each column has a `name`, a `value` of a row, and perhaps a way to `show` it. Returns `draw`.
function listing(prefix, columns, matching, noun) {
  const sort = byId(`${prefix}-sort`);

  function heading({ name }, place) {
    const direction = { [place + 1]: "ascending", [-place - 1]: "descending" }[sort.value] ?? null;
    const onclick = () => {
      sort.value = direction === "ascending" ? -place - 1 : place + 1;
      fromTheStart();
    };
    return make("th", { scope: "col", "aria-sort": direction }, make("button", { id: `${prefix}-by-${place}`, onclick }, ...breakable(name)));
  }

  function cell(row, { value, show }) {
    const content = show ? show(row) : String(value(row) ?? "");
    return make("td", { class: content.length > 32 ? "long" : "short" }, content);
  }

  function draw() {
    const column = columns[Math.abs(sort.value) - 1];
    const rows = column ? sorted(matching(), column.value, Math.sign(sort.value)) : matching();
    const shown = paged(prefix, rows, ROWS_ON_A_PAGE, noun, draw);
    const body = shown.map((row) => make("tr", {}, ...columns.map((column) => cell(row, column))));
    const table = make("table", {}, make("thead", {}, make("tr", {}, ...columns.map(heading))), make("tbody", {}, ...body));
    keepingFocus(() => byId(`${prefix}-rows`).replaceChildren(table));
  }

  function fromTheStart() {
    byId(`${prefix}-page`).value = "";
    draw();
  }

  draw();
  return { draw, fromTheStart };
}

function startTables() {
  for (const { id } of document.querySelectorAll(".table")) {
    const { headings, rows } = dataOf(`${id}-data`);
    const search = byId(`${id}-search`);
    const columns = headings.map((name, place) => ({ name, value: (row) => row[place] }));
    const matching = () => {
      const found = matcher(search?.value ?? "");
      return search?.value ? rows.filter((row) => found(row.join(" "))) : rows;
    };
    const { fromTheStart } = listing(id, columns, matching, "Rows");
    if (search) search.oninput = fromTheStart;
    else byId(`${id}-pager`).hidden = true;
  }
}

// Whether a cell has the levels that a section's lists ask for.
function levelFilter(section) {
  const chosen = [...document.querySelectorAll(`#${section} select[data-factor]`)].filter((select) => select.value);
  const pairs = chosen.map((select) => [JSON.parse(select.dataset.factor), JSON.parse(select.value)]);
  return (levels) => pairs.every(([factor, level]) => levels[factor] === level);
}
