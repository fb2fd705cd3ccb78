// One listing: its source on the left, and a tab on the right.

class Workbench {
  // onTab(title) is told which tab is on show.
  constructor({ tabs, files }, faults, onTab) {
    Object.assign(this, { tabs, files, faults, onTab, isa: tabs[0], panes: new Map() });
    this.source = new SourcePane(files, this.isa, faults, (place) => this.showPlace(place), (...label) => this.showLabel(...label));
    this.node = element("div", { className: "ks-body" }, this.source.node);
    this.node.classList.toggle("ks-profiled", Boolean(this.isa.heat));
  }

  // A link has a place, a flag or both. Else a tab that the user chose stays, with the place that they picked.
  start({ place, flag, tab, kept }) {
    const profile = this.tabs.find(({ title }) => title === "Profile");
    const first = profile && !flag && this.pane(profile).bearsOn?.(place) ? "Profile" : "ISA";
    this.showTab(place || flag ? first : (tab ?? first));
    const keptPlace = kept && placeAt(kept.file === null ? 0 : this.files.findIndex(({ name }) => name === kept.file), kept.line);
    if (flag && this.showFirst(flag, place)) return;
    if (place) this.showPlace(place);
    else if (kept && this.source.has(keptPlace)) this.mark(keptPlace);
    else if (this.faults.length) this.mark(this.faults[0][0]);
    else this.showWorst();
  }

  // The picked place, in terms that hold for another listing.
  get kept() {
    const { place } = this.source;
    return place && { file: fileOf(place) ? this.files[fileOf(place)].name : null, line: lineOf(place) };
  }

  // What most needs a look: the worst access, the hottest code, the first scratch access, or the kernel's first line.
  showWorst() {
    if (this.current instanceof ProfilePane) return this.current.go(this.current.cursor);
    const { heat, places } = this.isa;
    const pane = this.pane(this.isa);
    if (heat) return pane.go(heat.indexOf(pane.hottest));
    if (pane.flagged.length) pane.scroller.reveal(pane.flagged[0]);
    const own = [...pane.flagged.map((index) => places[index]), ...places].find((each) => each.length);
    if (own) this.source.reveal(placeIn(0, own) ?? own.at(-1));
  }

  // Go to a line's first spill, say. If it has only reloads then to those, and if neither, to the listing's first.
  showFirst(flag, place) {
    const { flags, places } = this.isa;
    const { flagged } = this.pane(this.isa);
    const here = flagged.filter((index) => placeIn(0, places[index]) === place);
    const back = { spill: "reload", save: "restore" }[flag];
    for (const [among, label] of [[here, flag], [here, back], [flagged, flag], [flagged, back]]) {
      const indexes = among.filter((index) => flags[index] === label);
      if (!indexes.length) continue;
      this.showLabel(indexes, label, among === here ? place : null);
      return true;
    }
    return false;
  }

  showLabel(indexes, flag, place = null) {
    this.showTab("ISA").cycle(indexes, flag, place);
  }

  // A tab that has nothing of this place gives way to the ISA.
  showPlace(place) {
    const isHere = !this.source.node.hidden && this.current.bearsOn?.(place);
    if (!isHere && (this.pane(this.isa).bearsOn(place) || !(this.current instanceof CodePane))) this.showTab("ISA");
    this.mark(place);
  }

  mark(place) {
    this.source.select(place);
    this.current.showPlace?.(place);
  }

  showTab(title) {
    const tab = this.tabs.find((each) => each.title === title) ?? this.isa;
    const pane = this.pane(tab);
    this.onTab((this.title = tab.title));
    if (pane === this.current) return pane;
    this.current?.node.remove();
    this.current = pane;
    this.source.node.hidden = Boolean(tab.wide) || !this.source.hasCode || pane.hasPlaces === false;
    this.node.append(pane.node);
    pane.scroller?.scrollTo(pane.scroller.top);
    if (this.source.place) this.source.reveal(this.source.place); // its height may have changed
    if (this.source.place && pane.place !== this.source.place) pane.showPlace?.(this.source.place);
    return pane;
  }

  pane(tab) {
    const select = (...place) => this.source.select(...place);
    if (!this.panes.has(tab)) this.panes.set(tab, tab.html ? this.drawn(tab, select) : new CodePane(tab, this.files, select));
    return this.panes.get(tab);
  }

  drawn(tab, select) {
    const node = element("div", { className: "ks-pane ks-drawn", innerHTML: tab.html });
    if (node.querySelector(".ks-profile")) return new ProfilePane(node, select);
    node.onclick = (event) => {
      const { instruction, line } = event.target.closest("[data-instruction], [data-line]")?.dataset ?? {};
      if (instruction) this.showTab("ISA").go(Number(instruction));
      else if (line) this.showPlace(Number(line));
    };
    return { node };
  }
}
