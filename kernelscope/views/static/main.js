// Bring to life each report on the page that is not yet. If this fails, the plain listings stay.

function mount(report) {
  for (const control of report.querySelectorAll("[data-press]")) mountButton(control);
  const table = report.querySelector(".ks-statistics table");
  if (table) makeSortable(table);
  if (table) offerMore(table.parentElement);
  const payload = report.querySelector("script.ks-payload");
  if (payload) mountExplorer(report, payload.parentElement, JSON.parse(payload.textContent));
}

function mountExplorer(report, host, data) {
  const catalogue = new Catalogue(host, data);
  const explorer = new Explorer(catalogue, (row, other) => {
    for (const each of report.querySelectorAll(".ks-statistics tr[data-row]")) {
      each.classList.toggle("ks-open", Number(each.dataset.row) === row);
      each.classList.toggle("ks-compared", Number(each.dataset.row) === other);
    }
  });
  for (const link of report.querySelectorAll("[data-row]")) {
    const row = Number(link.dataset.row);
    if (!catalogue.rows.has(row)) continue;
    link.classList.add("ks-opens");
    link.addEventListener("mousedown", (event) => event.shiftKey && event.preventDefault()); // or it would select text
    link.onclick = async (event) => {
      const aim = { place: Number(link.dataset.line) || null, flag: link.dataset.flag };
      const shown = event.shiftKey && explorer.row !== null ? explorer.compare(row) : explorer.open(row, aim);
      explorer.attract();
      await shown;
      if (row === explorer.row || row === explorer.other) explorer.attract();
    };
  }
  // The controls replace an output inside this element. Running the cell makes a new one.
  const output = report.closest(".jp-OutputArea-child") ?? report;
  const view = output.ksExplorer?.view;
  output.ksExplorer = explorer;
  const row = (view && catalogue.nearest(view.entry)) ?? data.first;
  if (view) Object.assign(explorer, { isChosen: true, tab: view.tab });
  if (row !== null) explorer.open(row, { kept: catalogue.rows.get(row).kernel === view?.entry.kernel && view.kept });
}

// A notebook runs this once for each output; not every host says which script is running.
const scope = document.currentScript?.parentElement ?? document;
for (const report of scope.querySelectorAll(".ks")) {
  if (!report.isMounted) mount(Object.assign(report, { isMounted: true }));
}
