// The list of trials, and all that is known of the one that is open.
"use strict";

const ABOUT_DIR = "A report names no folders. After --data, DIR stands for your data folder. Elsewhere it stands for the folders " +
  "that lead to a file, and two paths with the same mark after DIR- are in the same folder. Put yours in its place to run a command.";

function figures(value) {
  if (typeof value !== "number") return value ?? "";
  const size = Math.abs(value);
  return size >= 1e9 ? value.toExponential(3) : String(Number(size >= 1000 ? value.toFixed(0) : value.toPrecision(4)));
}

function startTrials() {
  const { rows, configs, units, columns: metrics, claims, replay, retry } = dataOf("trials-data");
  const cells = dataOf("cells-data");
  const open = byId("trials-open");
  const levelsOf = (row) => (row.stage ? {} : cells[row.cell]);
  for (const row of rows) {
    row.key = `${row.id}-${row.cell}`;
    row.name = [row.stage ? `stage=${row.stage}` : "", ...Object.entries(levelsOf(row)).map((pair) => pair.join("=")), `seed=${row.seed}`].join(" ").trim();
  }

  function opener(row) {
    const onclick = () => {
      open.value = open.value === row.key ? "" : row.key;
      table.draw();
      drawTrial();
      history.replaceState(null, "", open.value ? "#trial" : "#trials");
      if (open.value) byId("trial").focus();
    };
    return make("button", { id: `open-${row.key}`, "aria-expanded": open.value === row.key, "aria-controls": "trial", onclick }, row.id.slice(0, 8));
  }

  function drawTrial() {
    const panel = byId("trial");
    const row = rows.find((trial) => trial.key === open.value);
    const config = row && configs[row.config];
    // Left alone while it stands still, so that its log keeps its place.
    const version = JSON.stringify([row, config]);
    if (panel.dataset.version === version) return;
    panel.dataset.version = version;
    if (!row) return panel.replaceChildren();
    const part = (name, ...content) => [make("h4", {}, name), ...content];
    const text = (content) => make("pre", { tabindex: 0 }, content);
    const numbers = Object.entries(row.numbers).flatMap(([name, value]) => [make("dt", {}, units[name]), make("dd", {}, String(Number.isFinite(value) ? Number(value.toPrecision(14)) : value))]);
    panel.replaceChildren(
      make("h3", {}, `${row.name}: ${row.state}`),
      make("p", { class: "faint" }, `Trial ${row.id}`),
      ...(row.diverged === null ? [] : [make("p", { class: "warning" }, `It diverged at epoch ${row.diverged}, so no epoch is selected.`)]),
      ...(row.failure ? part("Failure", text(row.failure), make("p", {}, "To try the failed trials again:"), text(retry)) : []),
      ...part("Run it again", text(replay.replace("THE_TRIAL", row.id)), make("p", { class: "faint" }, "This compares its numbers with the stored ones, and stores nothing.")),
      ...(/\bDIR\b/.test(JSON.stringify([replay, row, config])) || row.log ? [make("p", { class: "faint" }, ABOUT_DIR)] : []),
      ...part(row.epoch === null ? "Numbers" : `Numbers at the selected epoch, ${row.epoch}`, numbers.length ? make("dl", { tabindex: 0 }, ...numbers) : make("p", {}, "There are none.")),
      ...part("Config", config === undefined ? make("p", {}, "It is stored when a trial of the cell ends.") : text(JSON.stringify(config, null, 2))),
      ...part("Log", row.log ? make("iframe", { src: row.log, title: "The trial's log" }) : make("p", {}, "It printed nothing.")),
    );
  }

  function matching() {
    const [found, hasLevels] = [matcher(byId("trials-search").value), levelFilter("trials")];
    const claim = byId("trials-claim")?.value;
    const needed = claim ? new Set(claims[claim]) : null;
    return rows.filter((row) => (!needed || needed.has(row.cell)) && hasLevels(cells[row.cell]) && found(`${row.id} ${row.state} ${row.name}`));
  }

  const number = (name, value) => ({ name, value, show: (row) => figures(value(row)) });
  const table = listing("trials", [
    { name: "trial", value: (row) => row.id, show: opener },
    { name: "state", value: (row) => row.state },
    ...(rows.some((row) => row.stage) ? [{ name: "stage", value: (row) => row.stage }] : []),
    ...[...new Set(cells.flatMap(Object.keys))].map((name) => ({ name, value: (row) => levelsOf(row)[name] })),
    { name: "seed", value: (row) => row.seed },
    ...metrics.map((name) => number(units[name] ?? name, (row) => row.numbers[name])),
    number("seconds", (row) => row.seconds),
  ], matching, "Trials");
  for (const control of document.querySelectorAll("#trials .controls :is(input, select)")) control.oninput = table.fromTheStart;
  byId("trial").onkeydown = (event) => {
    if (event.key === "Escape") byId(`open-${open.value}`)?.focus();
  };
  drawTrial();
}
