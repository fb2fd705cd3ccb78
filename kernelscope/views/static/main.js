// Bring to life each report on the page that is not yet. If this fails, the plain listings stay.

function mount(report) {
  for (const control of report.querySelectorAll("[data-press]")) mountButton(control);
  const table = report.querySelector(".ks-statistics table");
  if (table) makeSortable(table);
  if (table) offerMoreColumns(table.parentElement);
  const payload = report.querySelector("script.ks-payload");
  if (!payload) return;
  const data = JSON.parse(payload.textContent);
  const explorer = new Explorer(payload.parentElement, data, (row) => {
    for (const each of table?.tBodies[0].rows ?? []) each.classList.toggle("ks-open", Number(each.dataset.row) === row);
  });
  for (const link of report.querySelectorAll("[data-row]")) {
    const row = Number(link.dataset.row);
    if (!explorer.has(row)) continue;
    link.classList.add("ks-opens");
    link.onclick = async () => {
      await explorer.open(row, Number(link.dataset.line) || null);
      if (link.dataset.line) explorer.node.scrollIntoView({ block: "nearest" });
    };
  }
  explorer.open(data.listings[0].row);
}

// A notebook runs this once for each output; not every host says which script is running.
const scope = document.currentScript?.parentElement ?? document;
for (const report of scope.querySelectorAll(".ks")) {
  if (!report.isMounted) mount(Object.assign(report, { isMounted: true }));
}
