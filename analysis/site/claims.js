// Filtering the overview's claims.
"use strict";

function startClaims() {
  const controls = ["search", "verdict", "study"].map((name) => byId(`claims-${name}`));
  if (!controls[0]) return;
  const claims = [...document.querySelectorAll(".claim")];

  function draw() {
    const [search, verdict, study] = controls.map((control) => control.value);
    const found = matcher(search);
    for (const claim of claims) {
      const wanted = [[verdict, claim.dataset.verdict], [study, claim.dataset.study]].every(([chosen, has]) => !chosen || chosen === has);
      claim.hidden = !(wanted && found(claim.textContent.replace(/[\s:,]+/g, " ")));
    }
    const filtered = Boolean(search || verdict || study);
    for (const paper of document.querySelectorAll(".paper")) {
      paper.hidden = filtered && !paper.querySelector(".claim:not([hidden])");
      paper.querySelector(".studies").hidden = filtered;
    }
    byId("claims-count").textContent = `${claims.filter((claim) => !claim.hidden).length} of ${claims.length} shown`;
  }

  for (const control of controls) control.oninput = draw;
  draw();
}
