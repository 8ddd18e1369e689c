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

function meansOf(seeds) {
  const groups = new Map();
  for (const point of seeds) {
    const key = JSON.stringify([point.slot, point.stage, point.epoch]);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(point);
  }
  return [...groups.values()].map((group) => ({ ...group[0], n: group.length, value: group.reduce((sum, one) => sum + one.value / group.length, 0) }));
}

function startCurves() {
  if (!byId("curves-data")) return;
  const { metrics, lines, colours, dashes, spec } = dataOf("curves-data");
  const cells = dataOf("cells-data");
  const alone = byId("curves-alone");

  function legendEntry({ name }, slot) {
    const button = make("button", { id: `curves-line-${slot}`, "aria-pressed": alone.value === name }, name);
    button.insertAdjacentHTML("afterbegin", `<svg aria-hidden="true"><path d="M0 4H28" stroke-width="3" stroke="${colours[slot]}" stroke-dasharray="${dashes[slot]}"/></svg>`);
    button.onclick = () => {
      alone.value = alone.value === name ? "" : name;
      draw();
    };
    return button;
  }

  async function drawChart(shown, metric) {
    const isolated = shown.some((line) => line.name === alone.value);
    const slots = new Map(shown.flatMap((line, slot) => (isolated && line.name !== alone.value ? [] : [[line.place, slot]])));
    const seeds = (await runsIn(metric.file)).filter(([place]) => slots.has(place)).flatMap(([place, seed, stage, epochs, values, lost]) =>
      epochs.map((epoch, at) => ({ line: lines[place].name, slot: slots.get(place), seed, stage, epoch, value: values[at], whole: !lost.includes(epoch) })));
    const target = byId("curves-chart");
    const drawn = make("div", {});
    const view = await embed(drawn, { ...spec, title: metric.name, width: target.clientWidth, datasets: { seeds, means: meansOf(seeds.filter((point) => point.whole)) } });
    target.replaceChildren(drawn);
    curveView?.finalize();
    curveView = view;
  }

  function draw() {
    const hasLevels = levelFilter("curves");
    const matching = lines.map((line, place) => ({ ...line, place })).filter((line) => line.cells.some((cell) => hasLevels(cells[cell])));
    const shown = paged("curves", matching, colours.length, "Lines", draw);
    const metric = metrics.find((entry) => entry.name === byId("curves-metric").value);
    keepingFocus(() => byId("curves-legend").replaceChildren(...shown.map(legendEntry)));
    // One after another, so that the last choice is the one that stays.
    const next = () => drawChart(shown, metric);
    return (lastDrawing = lastDrawing.then(next, next));
  }

  for (const select of document.querySelectorAll("#curves .controls select")) {
    select.oninput = () => {
      if (select.dataset.factor) byId("curves-page").value = 0;
      draw();
    };
  }
  window.onresize = draw;
  return draw();
}
