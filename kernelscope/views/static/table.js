// Sort the statistics by a click on a column's title.

function makeSortable(table) {
  const titles = [...table.querySelectorAll(".ks-titles th")];
  const body = table.tBodies[0];
  const rows = [...body.rows];
  const collator = new Intl.Collator("en", { numeric: true });
  titles.forEach((title, column) => {
    const isText = title.matches(".ks-text");
    const text = (row) => (row.cells[column]?.matches(".ks-dim, [colspan]") ? "" : (row.cells[column]?.textContent ?? ""));
    const number = (row) => parseFloat(row.cells[column].dataset.value ?? text(row).replace(/[≤,]/g, ""));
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

// Many systems hide scroll bars, and with them the fact that the table goes on to the right.
function offerMoreColumns(box) {
  const isAtEnd = () => box.scrollLeft + box.clientWidth >= box.scrollWidth - 2;
  const turn = () => box.scrollTo({ left: isAtEnd() ? 0 : box.scrollLeft + 0.7 * box.clientWidth, behavior: "smooth" });
  const more = button("", "Scroll the table", turn, "ks-more");
  box.onscroll = () => {
    more.hidden = box.scrollWidth <= box.clientWidth;
    more.textContent = isAtEnd() ? "‹ First columns" : "More columns ›";
  };
  new ResizeObserver(box.onscroll).observe(box);
  box.before(more);
}
