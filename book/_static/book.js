// Paper cannot unfold, so open the folded verdicts for printing, and close them again after it.
const folded = [];
addEventListener("beforeprint", () => {
  folded.push(...document.querySelectorAll("details.claims:not([open])"));
  folded.forEach((details) => (details.open = true));
});
addEventListener("afterprint", () => folded.splice(0).forEach((details) => (details.open = false)));
