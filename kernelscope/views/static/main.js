// Bring to life each report on the page that is not yet. If this fails, the plain listings stay.

function mount(report) {
  const table = report.querySelector(".ks-statistics table");
  if (table) makeSortable(table);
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
    link.onclick = () => explorer.open(row, Number(link.dataset.line) || null);
  }
  explorer.open(data.listings[0].row);
}

const own = document.currentScript?.previousElementSibling?.previousElementSibling;
for (const report of own?.matches(".ks") && own.parentElement !== document.body ? [own] : document.querySelectorAll(".ks")) {
  if (!report.isMounted) mount(Object.assign(report, { isMounted: true }));
}
