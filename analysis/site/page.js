// What every page does: it starts its parts, and under --watch replaces itself as results arrive.
// All of a reader's choices live in form controls with ids, so that they can be carried over,
// and be kept in the address.
"use strict";

const POLL_MILLISECONDS = 1000;
const byId = (id) => document.getElementById(id);
const dataOf = (id) => JSON.parse(byId(id).textContent);

// Children that are text become text nodes, so that a user's text is never read as markup.
function make(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else if (value !== null) element.setAttribute(name, value);
  }
  element.append(...children);
  return element;
}

function matcher(search) {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  // So that seed=1 does not find seed=10.
  const has = (text, word) => text.includes(/.=./.test(word) ? ` ${word} ` : word);
  return (text) => words.every((word) => has(` ${text.toLowerCase()} `, word));
}

// Draws again without losing the keyboard's place.
function keepingFocus(draw) {
  const id = document.activeElement?.id;
  draw();
  if (id && document.activeElement?.id !== id) byId(id)?.focus({ preventScroll: true });
}

// The items on the current page of `prefix`, whose buttons call `draw`.
function paged(prefix, items, size, noun, draw) {
  const last = Math.max(0, Math.ceil(items.length / size) - 1);
  const page = Math.min(Number(byId(`${prefix}-page`).value) || 0, last);
  for (const [name, to] of [["previous", page - 1], ["next", page + 1]]) {
    const button = byId(`${prefix}-${name}`);
    button.hidden = last === 0;
    button.setAttribute("aria-disabled", to < 0 || to > last);
    button.onclick = () => {
      byId(`${prefix}-page`).value = Math.max(0, Math.min(to, last)) || "";
      draw();
    };
  }
  const shown = items.slice(page * size, (page + 1) * size);
  const [from, to, all] = [page * size + 1, page * size + shown.length, items.length].map((n) => n.toLocaleString("en"));
  byId(`${prefix}-count`).textContent = last ? `${noun} ${from} to ${to} of ${all}` : `${noun}: ${all}`;
  return shown;
}

async function start() {
  const parts = [window.startClaims, window.startTables, window.startTrials];
  // Vega is missing where the figure engine could not start.
  if (window.vegaEmbed) parts.push(window.startCharts, window.startCurves);
  await Promise.all(parts.map((part) => part?.()));
  document.body.classList.add("drawn");
}

function replacePage(fresh) {
  const old = byId("page");
  const active = document.activeElement;
  const caret = active?.type === "search" ? [active.selectionStart, active.selectionEnd] : null;
  const visible = [...old.querySelectorAll("main [id]")].filter((element) => element.offsetHeight && element.getBoundingClientRect().top >= 0);
  const places = visible.slice(0, 20).map((element) => [element.id, element.getBoundingClientRect().top]);
  const sideways = [...old.querySelectorAll(".wide")].map((element) => [element.id, element.scrollLeft]);
  const atTop = scrollY === 0;
  old.replaceWith(fresh);
  for (const element of old.querySelectorAll("input[id], select[id], details[id], .chart, #curves-chart, #trial")) {
    const twin = byId(element.id);
    if (!twin) continue;
    if (element.matches("details")) twin.open = element.open;
    else if (element.matches("input, select")) setControl(twin, element.value);
    else if (element.dataset.version === twin.dataset.version || !element.matches(".chart")) twin.replaceWith(element);
  }
  const started = start();
  for (const [id, left] of sideways) if (byId(id)) byId(id).scrollLeft = left;
  const [id, top] = places.find(([name]) => byId(name)?.offsetHeight) ?? [];
  if (id && !atTop) scrollBy(0, byId(id).getBoundingClientRect().top - top);
  const again = active?.id ? byId(active.id) : [...fresh.querySelectorAll("a")].find((link) => link.href === active?.href);
  again?.focus({ preventScroll: true });
  if (caret) again?.setSelectionRange(...caret);
  return started;
}

function setControl(control, value) {
  if (!control.options || [...control.options].some((option) => option.value === value)) control.value = value;
}

function keepInAddress() {
  const chosen = [...document.querySelectorAll("input[id], select[id]")].filter((control) => control.value && control.selectedIndex !== 0);
  const address = new URL(location);
  address.search = new URLSearchParams(chosen.map((control) => [control.id, control.value]));
  if (address.href !== location.href) history.replaceState(null, "", address);
}

// Only the server of --watch says when a page last changed.
const lastChange = () => fetch(location.pathname, { method: "HEAD", cache: "no-store" }).then((answer) => answer.headers.get("Watched"), () => null);

async function follow(source) {
  if (!(await lastChange())) return;
  byId("live").hidden = false;
  for (let seen; ; await new Promise((resume) => setTimeout(resume, POLL_MILLISECONDS))) {
    const mark = await lastChange();
    // Replacing the page would close an open list, or drop what the reader has selected.
    const busy = getSelection().isCollapsed ? CSS.supports("selector(:open)") && document.querySelector("select:open") && "a list is open" : "text is selected";
    const state = !mark ? "Not live: waiting for --watch" : busy ? `Paused while ${busy}` : "Live";
    if (byId("live").textContent !== state) byId("live").textContent = state;
    if (state !== "Live" || mark === seen) continue;
    const text = await fetch(location.pathname, { cache: "no-store" }).then((answer) => answer.text()).catch(() => "");
    const fresh = new DOMParser().parseFromString(text, "text/html").getElementById("page");
    if (fresh) seen = mark;
    if (fresh && fresh.innerHTML !== source) {
      source = fresh.innerHTML;
      await replacePage(document.adoptNode(fresh)).catch(reportError);
    }
  }
}

addEventListener("DOMContentLoaded", async () => {
  const source = location.protocol === "http:" && byId("page").innerHTML;
  for (const [id, value] of new URLSearchParams(location.search)) {
    if (byId(id)?.matches("input, select")) setControl(byId(id), value);
  }
  for (const kind of ["input", "click"]) addEventListener(kind, keepInAddress);
  const started = start();
  // The tables have only now taken their room.
  if (performance.getEntriesByType("navigation")[0]?.type === "navigate") byId(location.hash.slice(1))?.scrollIntoView();
  await started;
  if (source) follow(source);
});

// Going back restores the controls after the parts have started.
addEventListener("pageshow", () => performance.getEntriesByType("navigation")[0]?.type === "back_forward" && setTimeout(start));
