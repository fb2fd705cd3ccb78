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

// Many systems hide scroll bars, and with them the fact that the table goes on to the right and below.
function offerMore(box) {
  box.before(pager(box, "Left", "Width", ["More columns ›", "‹ First columns"], "ks-more"));
  box.after(pager(box, "Top", "Height", ["More rows ↓", "First rows ↑"], "ks-more ks-below"));
}

function pager(box, side, extent, [onward, back], className) {
  const measure = () => [box[`scroll${side}`], box[`client${extent}`], box[`scroll${extent}`]];
  const isAtEnd = ([start, shown, whole]) => start + shown >= whole - 2;
  const turn = () => {
    const [start, shown] = measure();
    box.scrollTo({ [side.toLowerCase()]: isAtEnd(measure()) ? 0 : start + 0.7 * shown, behavior: "smooth" });
  };
  const control = button("", "Scroll the table", turn, className);
  const update = () => {
    const [, shown, whole] = measure();
    control.hidden = whole <= shown;
    control.textContent = isAtEnd(measure()) ? back : onward;
  };
  box.addEventListener("scroll", update);
  new ResizeObserver(update).observe(box);
  return control;
}
