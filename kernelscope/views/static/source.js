// The source, one file at a time, with what each line cost in its margin.

class SourcePane {
  // faults has a line and a code for each place that the sanitizer named.
  // onPlace(place) is told of a click on a line, and onLabel(indexes, flag, place) of one on a label of scratch accesses.
  constructor(files, isa, faults, onPlace, onLabel) {
    Object.assign(this, { files, isa, faults, onPlace, onLabel, place: null, views: new Map() });
    this.hasCode = files.length > 1 || (files[0].lines.length > 0 && isa.places.some((places) => places.length));
    const options = files.map(({ name }, file) => {
      const count = isa.places.filter((places) => placeIn(file, places)).length;
      return element("option", { value: file }, file ? `${name} (${count ? `${count} instr.` : "no code"})` : name);
    });
    this.picker = element("select", { ariaLabel: "File", onchange: () => this.showFile(Number(this.picker.value)) }, ...options);
    this.hint = element("span", { className: "ks-dim" });
    this.toolbar = element("div", { className: "ks-toolbar" }, files.length > 1 ? this.picker : element("b", {}, files[0].name), this.hint);
    this.node = element("div", { className: "ks-pane ks-source" }, this.toolbar);
    this.showFile(0);
    this.select(null);
  }

  showFile(file) {
    if (file === this.file) return;
    if (!this.views.has(file)) this.views.set(file, this.view(file));
    const view = this.views.get(file);
    Object.assign(this, { file, scroller: view.scroller });
    this.picker.value = file;
    while (this.toolbar.nextSibling) this.toolbar.nextSibling.remove();
    this.node.append(...view.nodes);
    this.scroller.scrollTo(this.scroller.top);
  }

  // callers are the places into which it was inlined.
  select(place, callers = []) {
    this.place = place;
    if (place) this.reveal(place);
    else this.scroller.draw();
    const caller = callers.find((each) => fileOf(each) !== this.file);
    const link = caller && element("a", { className: "ks-link", onclick: () => this.select(caller, callers.slice(callers.indexOf(caller))) }, placeName(caller, this.files));
    this.hint.replaceChildren(...(link ? ["inlined at ", link] : ["Click a line to find its instructions"]));
  }

  reveal(place) {
    this.showFile(fileOf(place));
    this.scroller.reveal(lineOf(place) - this.files[this.file].first);
  }

  has(place) {
    const { first, lines } = this.files[fileOf(place)] ?? {};
    return lineOf(place) - first in (lines ?? []);
  }

  view(file) {
    const { first, lines, absence } = this.files[file];
    const { costs, elsewhere } = this.charge(file);
    const most = largest([...costs.values()].map((cost) => cost.count)) || 1;
    const placeOf = (index) => placeAt(file, index + first);
    const onClick = (index, { dataset: { label } }) =>
      (label ? this.onLabel(costs.get(placeOf(index)).flags.get(label), label, placeOf(index)) : this.onPlace(placeOf(index)));
    const row = (index) => this.row(index, lines[index], placeOf(index), costs.get(placeOf(index)), most);
    const scroller = new Scroller(lines.length, "Source", row, onClick);
    const text = absence
      ? [notice(`The text of this file is not shown. ${absence}`)]
      : [captions(this.isa.heat ? ["ran", "active"] : ["instr."], ""), scroller.node];
    return { scroller, nodes: [...text, ...[...elsewhere].map(([where, flags]) => this.footer(where, flags))] };
  }

  // The cost of each line of a file, and the scratch accesses that none of its lines has: all are counted once.
  charge(file) {
    const { places, flags, heat, active } = this.isa;
    const [costs, elsewhere] = [new Map(), new Map()];
    const entry = (map, key, empty) => map.get(key) ?? map.set(key, empty).get(key);
    places.forEach((own, index) => {
      const place = placeIn(file, own);
      if (place && this.has(place)) {
        const cost = entry(costs, place, { count: 0, lanes: 0, flags: new Map() });
        cost.count += heat ? heat[index] : 1;
        if (heat) cost.lanes += heat[index] * active[index];
        if (flags[index]) entry(cost.flags, flags[index], []).push(index);
      } else if (flags[index]) {
        const where = own.length && !place ? "In other files" : "With no source line";
        entry(entry(elsewhere, where, new Map()), flags[index], []).push(index);
      }
    });
    return { costs, elsewhere };
  }

  footer(where, flags) {
    const node = element("div", { className: "ks-elsewhere", innerHTML: `${where}: ${this.labels(flags)}` });
    node.onclick = ({ target: { dataset: { label } } }) => label && this.onLabel(flags.get(label), label);
    return node;
  }

  labels(flags) {
    const label = (flag, count) => `<a class="ks-flag" data-label="${flag}" title="Go to the first, and then the next">${flag} ×${count}</a>`;
    return [...flags].map(([flag, indexes]) => label(escapeHtml(flag), indexes.length)).join("");
  }

  row(index, html, place, cost, most) {
    const { heat } = this.isa;
    const title = cost ? `${brief(cost.count)} instructions${heat ? " run by a wavefront" : ""}` : "";
    const faults = escapeHtml(this.faults.filter(([at]) => at === place).map(([, code]) => code).join(", "));
    const labels = (faults && `<span class="ks-flag ks-faulty">${faults}</span>`) + this.labels(cost?.flags ?? []);
    return `<div class="ks-row${place === this.place ? " ks-linked" : ""}${cost?.flags.size ? " ks-flagged" : ""}" data-index="${index}">`
      + `<span class="ks-gauge${heat ? " ks-heat" : ""}" style="--share:${(100 * (cost?.count ?? 0)) / most}%" title="${title}">${cost ? brief(cost.count) : ""}</span>`
      + (heat ? activeGauge(cost?.count, cost?.lanes / cost?.count) : "")
      + `<span class="ks-place">${lineOf(place)}</span><span class="ks-code">${html}</span>`
      + (labels && `<span class="ks-margin">${labels}</span>`)
      + "</div>";
  }
}
