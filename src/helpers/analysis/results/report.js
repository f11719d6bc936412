// Sorts and filters each list. It reads text and moves elements, and never makes HTML.
const collator = new Intl.Collator("en", { numeric: true });
const TERM = /(-?)(?:([^\s="]+|"[^"]*")=)?("[^"]*"|\S+)/g;
const bare = (text) => text.replaceAll('"', "");

// A term fits a whole value, or its start or end with a *. Only a word is sought in the reason too.
function fits({ fields, words }, column, term) {
  const values = column ? [fields.get(column)] : [...fields.values(), ...(/^\d/.test(term) ? [] : words)];
  const [start, end] = term.split("*");
  const matches = (value) => (end === undefined ? value === term : value.startsWith(start) && value.endsWith(end));
  return values.some((value) => value !== undefined && matches(value));
}

for (const list of document.querySelectorAll(".list")) {
  const table = list.querySelector("table");
  const search = list.querySelector("input");
  const kind = list.querySelector("select") ?? { value: "" };
  const entries = [...table.tBodies].map((body) => ({
    body,
    kinds: body.dataset.kinds?.split("|") ?? [],
    fields: new Map(JSON.parse(body.dataset.fields).map((pair) => pair.map((text) => text.toLowerCase()))),
    words: body.querySelector(".why").textContent.toLowerCase().split(/[\s,;()']+/),
  }));
  // The history keeps the view, so that it is the same after Back or a reload.
  const view = { search: "", kind: "", column: null, descending: false, ...history.state?.[list.id] };

  function filter() {
    const terms = [...view.search.toLowerCase().matchAll(TERM)].filter(([whole]) => whole !== "-");
    for (const entry of entries) {
      const wanted = terms.every(([, not, column = "", term]) => fits(entry, bare(column), bare(term)) === !not);
      entry.body.hidden = !wanted || Boolean(view.kind && !entry.kinds.includes(view.kind));
    }
    const shown = entries.filter(({ body }) => !body.hidden).length;
    list.querySelector("output").textContent = shown < entries.length ? `${shown} of ${entries.length} shown` : "";
  }

  function sort() {
    const headings = table.tHead.rows[0].cells;
    for (const heading of headings) heading.removeAttribute("aria-sort");
    headings[view.column].setAttribute("aria-sort", view.descending ? "descending" : "ascending");
    const compare = (...pair) => {
      const [a, b] = pair.map((body) => body.rows[0].cells[view.column]);
      if ("value" in a.dataset) return a.dataset.value - b.dataset.value;
      return collator.compare(a.textContent.trim(), b.textContent.trim());
    };
    table.append(...entries.map(({ body }) => body).sort((a, b) => (view.descending ? compare(b, a) : compare(a, b))));
  }

  function change(changes, show) {
    history.replaceState({ ...history.state, [list.id]: Object.assign(view, changes) }, "");
    show();
  }

  list.querySelector(".tools").hidden = false;
  list.addEventListener("input", () => change({ search: search.value, kind: kind.value }, filter));
  for (const button of table.tHead.querySelectorAll("button")) {
    button.addEventListener("click", () => {
      const heading = button.parentElement;
      const before = heading.getAttribute("aria-sort");
      const descending = before ? before === "ascending" : "largestFirst" in heading.dataset;
      change({ column: heading.cellIndex, descending }, sort);
    });
  }
  [search.value, kind.value] = [view.search, view.kind];
  filter();
  if (view.column !== null) sort();
}
