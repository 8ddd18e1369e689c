// Filtering the overview's claims.
"use strict";

function startClaims() {
  const controls = ["search", "verdict", "study"].map((name) => byId(`claims-${name}`));
  if (!controls[0]) return;
  const claims = [...document.querySelectorAll(".claim")];

  const words = (text) => text.replace(/[\s:,]+|\.(?!\S)/g, " ");

  function draw() {
    const [search, verdict, study] = controls.map((control) => control.value);
    const found = matcher(words(search));
    for (const claim of claims) {
      const wanted = [[verdict, claim.dataset.verdict], [study, claim.dataset.study]].every(([chosen, has]) => !chosen || chosen === has);
      claim.hidden = !(wanted && found(words(`${claim.dataset.study} ${claim.textContent}`)));
    }
    for (const card of document.querySelectorAll(".studies li")) {
      card.hidden = Boolean(verdict) || ![card.dataset.study, ""].includes(study) || !found(words(card.dataset.study));
    }
    for (const paper of document.querySelectorAll(".paper")) paper.hidden = !paper.querySelector(":is(.claim, .studies li):not([hidden])");
    byId("claims-count").textContent = `${claims.filter((claim) => !claim.hidden).length} of ${claims.length} shown`;
  }

  for (const control of controls) control.oninput = draw;
  draw();
}
