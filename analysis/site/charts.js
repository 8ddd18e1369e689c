// A figure shows as its SVG file at once, and gets its tooltips when it comes into view.
"use strict";

// Vega warns of every layer without data, such as the ends of stages in a study that has none.
const VEGA_ERRORS = 1;
const embed = (element, spec) => vegaEmbed(element, spec, { actions: false, renderer: "svg", logLevel: VEGA_ERRORS });
let chartsInView;

function startCharts() {
  chartsInView?.disconnect();
  chartsInView = new IntersectionObserver(async (entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      chartsInView.unobserve(target);
      if (!target.isConnected) continue;
      const drawn = make("div", {});
      await embed(drawn, dataOf(`${target.id}-spec`));
      target.replaceChildren(drawn);
    }
  });
  for (const picture of document.querySelectorAll(".chart > img")) chartsInView.observe(picture.parentElement);
}
