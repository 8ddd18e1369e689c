// Filtering the overview's claims.
"use strict";

function startClaims() {
  const controls = ["search", "verdict", "study"].map((name) => byId(`claims-${name}`));
  if (!controls[0]) return;
  const claims = [...document.querySelectorAll(".claim")];

  function draw() {
    const [search, verdict, study] = controls.map((own) => own.value);
    const found = matcher(search);
    for (const own of claims) {
      const wanted = [[verdict, own.dataset.verdict], [study, own.dataset.study]].every(([chosen, has]) => !chosen || chosen === has);
      own.hidden = !(wanted && found(own.textContent.replace(/[\s:,]+/g, " ")));
    }
    const filtered = Boolean(search || verdict || study);
    for (const paper of document.querySelectorAll(".paper")) {
      paper.hidden = filtered && !paper.querySelector(".claim:not([hidden])");
      paper.querySelector(".studies").hidden = filtered;
    }
    byId("claims-count").textContent = `${claims.filter((own) => !own.hidden).length} of ${claims.length} shown`;
  }

  for (const own of controls) own.oninput = draw;
  draw();
}
