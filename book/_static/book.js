// Paper cannot unfold, so open the folded verdicts for printing, and close them again after it.
const folded = [];
addEventListener("beforeprint", () => {
  folded.push(...document.querySelectorAll("details.claims:not([open])"));
  folded.forEach((details) => (details.open = true));
});
addEventListener("afterprint", () => folded.splice(0).forEach((details) => (details.open = false)));

// The search names a hit by its chapter alone, so say which exhibit it is. A page that has the
// query in its title comes first, and so does the reference for an option.
addEventListener("DOMContentLoaded", () => {
  if (typeof Scorer === "undefined") return;
  const query = new URLSearchParams(location.search).get("q")?.trim().toLowerCase() ?? "";
  Scorer.score = (hit) => {
    const [page, chapter, anchor, , score] = hit;
    const [, kind, number] = anchor.match(/-(table|figure)-(s?\d+)$/) ?? [];
    if (kind) hit[1] = `${kind[0].toUpperCase()}${kind.slice(1)} ${number.toUpperCase()} in “${chapter}”`;
    const own = query.startsWith("--") ? page === "book/detect_reference" : chapter.toLowerCase().includes(query);
    return score + 100 * own;
  };
}, { capture: true });
