// One metric's curves, for the cells that the reader picks.
"use strict";

const curveFiles = new Map();
let curveView;
let lastDrawing = Promise.resolve();

function curvesLoaded(script, runs) {
  script.deliver(runs);
  script.remove();
}

// Each run is a line's number, a seed, a stage, its epochs and values, and the epochs that have no mean.
function runsIn(file) {
  if (!curveFiles.has(file)) {
    if (curveFiles.size > 8) curveFiles.clear();
    curveFiles.set(file, new Promise((deliver, onerror) => {
      document.head.append(Object.assign(make("script", { src: file }), { deliver, onerror }));
    }));
  }
  return curveFiles.get(file);
}

function startCurves() {
  if (!byId("curves-data")) return;
  const { metrics, lines, colours, dashes, spec } = dataOf("curves-data");
  const cells = dataOf("cells-data");
  const choice = byId("curves-picked");
  const ON_A_PAGE = new Set(colours).size;

  // A slot is a colour with its dashes. A line has its usual one, or the first that is free.
  function seat(slots, line, usual = line.place % ON_A_PAGE) {
    const slot = [usual, ...colours.keys()].find((slot) => !slots[slot]);
    if (slot !== undefined) slots[slot] = line;
  }

  // The chosen lines by slot. They are stored by name, which outlasts a change of the study.
  function picked() {
    try {
      const names = JSON.parse(choice.value);
      return colours.map((_, slot) => lines.find((line) => line.id === names[slot]));
    } catch {
      return [];
    }
  }

  function choose(slots) {
    const names = slots.flatMap((line, slot) => (line ? [[slot, line.id]] : []));
    choice.value = names.length ? JSON.stringify(Object.fromEntries(names)) : "";
    draw();
  }

  function legendEntry(line, slots) {
    const [slot, chosen] = [slots.indexOf(line), picked()];
    const button = make("button", { id: `curves-line-${line.place}`, "aria-pressed": chosen.includes(line) }, line.name);
    const stroke = slot < 0 ? "" : `<path d="M0 4H28" stroke-width="3" stroke="${colours[slot]}" stroke-dasharray="${dashes[slot]}"/>`;
    button.insertAdjacentHTML("afterbegin", `<svg aria-hidden="true">${stroke}</svg>`);
    button.onclick = () => {
      if (chosen.includes(line)) chosen[slot] = undefined;
      else seat(chosen, line, slot < 0 ? undefined : slot);
      choose(chosen);
    };
    return button;
  }

  async function drawChart(slots, metric, log) {
    const drawnAt = new Map(slots.flatMap((line, slot) => (line ? [[line.place, slot]] : [])));
    const points = (await runsIn(metric.file)).filter(([place]) => drawnAt.has(place)).flatMap(([place, seed, stage, epochs, values, lost]) =>
      epochs.map((epoch, at) => ({ line: slots[drawnAt.get(place)].name, slot: drawnAt.get(place), seed, stage, epoch, value: values[at], whole: !lost.includes(epoch) })));
    const title = { text: metric.name, subtitle: log && points.some((point) => point.value <= 0) ? "Values of 0 or less are not drawn." : [] };
    const chart = { ...structuredClone(spec), title, width: byId("curves-chart").clientWidth, datasets: { points } };
    for (const layer of chart.layer.filter(({ encoding }) => log && encoding.y)) {
      layer.encoding.y.scale = { type: "log", nice: false, padding: 8 };
      layer.transform = [...(layer.transform ?? []), { filter: "datum.value > 0" }];
    }
    const drawn = make("div", {});
    const view = await embed(drawn, chart);
    byId("curves-chart").replaceChildren(drawn);
    curveView?.finalize();
    curveView = view;
  }

  function draw() {
    const hasLevels = levelFilter("curves");
    const listed = paged("curves", lines.filter((line) => line.cells.some((cell) => hasLevels(cells[cell]))), ON_A_PAGE, "Lines", draw);
    const slots = picked();
    const chosen = slots.filter(Boolean);
    if (!chosen.length) {
      for (const line of listed) slots[line.place % ON_A_PAGE] ??= line;
      for (const line of listed) if (!slots.includes(line)) seat(slots, line);
    }
    byId("curves-clear").setAttribute("aria-disabled", !chosen.length);
    keepingFocus(() => byId("curves-legend").replaceChildren(...[...new Set([...listed, ...chosen])].map((line) => legendEntry(line, slots))));
    const [metric, log] = [metrics.find((entry) => entry.name === byId("curves-metric").value), byId("curves-scale").value === "log"];
    // One after another, so that the last choice is the one that stays.
    const next = () => drawChart(slots, metric, log);
    return (lastDrawing = lastDrawing.then(next, next));
  }

  for (const line of lines) line.id = line.name.replace(/ \(† \d+ diverged\)$/, "");
  for (const select of document.querySelectorAll("#curves .controls select")) {
    select.oninput = () => {
      if (select.dataset.factor) byId("curves-page").value = "";
      draw();
    };
  }
  byId("curves-clear").onclick = () => choose([]);
  window.onresize = draw;
  return draw();
}
