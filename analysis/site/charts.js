// A figure shows as its SVG file at once, and gets its tooltips when it comes into view.
"use strict";

const embed = (element, spec) => vegaEmbed(element, spec, { actions: false, renderer: "svg" });
let chartsInView;

function startCharts() {
  chartsInView?.disconnect();
  chartsInView = new IntersectionObserver(async (entries) => {
    for (const { target } of entries.filter((own) => own.isIntersecting)) {
      chartsInView.unobserve(target);
      if (!target.isConnected) continue;
      const drawn = make("div", {});
      await embed(drawn, dataOf(`${target.id}-spec`));
      target.replaceChildren(drawn);
    }
  });
  for (const picture of document.querySelectorAll(".chart > img")) chartsInView.observe(picture.parentElement);
}
