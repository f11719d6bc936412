// Paper cannot unfold, so open the folded verdicts for printing, and close them again after it.
const folded = [];
addEventListener("beforeprint", () => {
  folded.push(...document.querySelectorAll("details.claims:not([open])"));
  folded.forEach((details) => (details.open = true));
});
addEventListener("afterprint", () => folded.splice(0).forEach((details) => (details.open = false)));

// The search names a hit by its chapter alone, so say which exhibit it is.
addEventListener("DOMContentLoaded", () => {
  if (typeof Scorer === "undefined") return;
  Scorer.score = (hit) => {
    const [, chapter, anchor, , score] = hit;
    const [, kind, number] = anchor.match(/-(table|figure)-(s?\d+)$/) ?? [];
    if (kind) hit[1] = `${kind[0].toUpperCase()}${kind.slice(1)} ${number.toUpperCase()} in “${chapter}”`;
    return score;
  };
}, { capture: true });
