// Sort the statistics by a click on a column's title.

function makeSortable(table) {
  const titles = [...table.querySelectorAll(".ks-titles th")];
  const body = table.tBodies[0];
  const rows = [...body.rows];
  const collator = new Intl.Collator("en", { numeric: true });
  titles.forEach((title, column) => {
    const isText = title.matches(".ks-text");
    const text = (row) => (row.cells[column]?.matches(".ks-dim, [colspan]") ? "" : (row.cells[column]?.textContent ?? ""));
    const number = (row) => parseFloat(text(row).replace("≤", ""));
    const compare = (a, b) => (isText ? collator.compare(text(a), text(b)) : number(a) - number(b));
    title.onclick = () => {
      // Largest first, then smallest first, then as it was. What is missing stays last.
      const order = { descending: "ascending", ascending: null }[title.ariaSort];
      const next = order === undefined ? "descending" : order;
      const sign = { ascending: 1, descending: -1 }[next];
      for (const each of titles) each.ariaSort = each === title ? next : null;
      const known = rows.filter(text).sort((a, b) => sign * compare(a, b));
      body.append(...(next ? [...known, ...rows.filter((row) => !text(row))] : rows));
    };
  });
}
