// Sorts and filters each list. It reads text and moves elements, and never makes HTML.
for (const list of document.querySelectorAll(".list")) {
  const table = list.querySelector("table");
  const entries = [...table.tBodies];
  const texts = entries.map((entry) => entry.rows[0].textContent.toLowerCase());
  const search = list.querySelector("input");
  const kind = list.querySelector("select");
  const count = list.querySelector("output");
  const collator = new Intl.Collator("en", { numeric: true });

  function filter() {
    const words = search.value.toLowerCase().split(/\s+/).filter((word) => word && word !== "-");
    entries.forEach((entry, n) => {
      const fits = (word) => (word[0] === "-" ? !texts[n].includes(word.slice(1)) : texts[n].includes(word));
      entry.hidden = !words.every(fits) || Boolean(kind?.value && entry.dataset.kind !== kind.value);
    });
    const shown = entries.filter((entry) => !entry.hidden).length;
    count.textContent = shown < entries.length ? `${shown} of ${entries.length} shown` : "";
  }

  function sort(heading) {
    const before = heading.getAttribute("aria-sort");
    const descending = before ? before === "ascending" : "largestFirst" in heading.dataset;
    for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
    const compare = (...pair) => {
      const [a, b] = pair.map((entry) => entry.rows[0].cells[heading.cellIndex]);
      if ("value" in a.dataset) return a.dataset.value - b.dataset.value;
      return collator.compare(a.textContent.trim(), b.textContent.trim());
    };
    table.append(...[...entries].sort((a, b) => (descending ? compare(b, a) : compare(a, b))));
  }

  list.querySelector(".tools").hidden = false;
  list.addEventListener("input", filter);
  for (const button of table.tHead.querySelectorAll("button")) {
    button.addEventListener("click", () => sort(button.parentElement));
  }
}
