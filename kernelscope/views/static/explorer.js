// The frame around a listing: which row is open, which it is compared with, and why one cannot be shown.

const DIFF = "Diff";
const ASKING = "Asking the kernel. If it is busy, this may wait for the running cell.";

class Explorer {
  // onOpen(row, other) is told which rows are on show.
  constructor(catalogue, onOpen) {
    Object.assign(this, { catalogue, onOpen, row: null, other: null, bench: null, tab: null, isChosen: false });
    const entries = [...catalogue.rows.values()];
    const option = ({ row, title, verdict }) => new Option(verdict === "ok" ? title : `${title} (${verdict})`, row);
    const withCode = entries.filter((entry) => !entry.absence);
    this.picker = element("select", { ariaLabel: "Listing", onchange: () => this.open(Number(this.picker.value)) });
    this.rival = element("select", { ariaLabel: "Compare with", title: "Or shift-click a row", hidden: withCode.length < 2 });
    this.rival.onchange = () => this.compare(this.rival.value ? Number(this.rival.value) : null);
    this.rival.append(new Option("Compare with…", ""));
    for (const entry of entries) this.picker.append(option(entry));
    for (const entry of withCode) this.rival.append(option(entry));
    this.tabBar = element("div", { className: "ks-tabs", role: "tablist" });
    this.facts = element("div", { className: "ks-facts" });
    this.stage = element("div");
    this.diff = element("div", { className: "ks-diff", hidden: true });
    const head = element("div", { className: "ks-head" }, element("div", { className: "ks-pickers" }, this.picker, this.rival), this.tabBar);
    this.node = element("div", { className: "ks-frame" }, head, this.facts, this.stage, this.diff);
    claimOwnKeys(this.node);
    for (const type of ["click", "change"]) this.node.addEventListener(type, () => (this.isChosen = true));
  }

  // What another explorer needs to carry on from here, if the user has done anything.
  get view() {
    return this.isChosen ? { entry: this.catalogue.rows.get(this.row), tab: this.tab, kept: this.bench?.kept } : null;
  }

  // aim has the place and flag of a link, or what was kept of another explorer.
  async open(row, aim = {}) {
    const { absence, verdict, faults = [] } = this.catalogue.rows.get(row);
    const turn = (this.turn = {});
    Object.assign(this, { row, other: null });
    this.picker.value = row;
    this.rival.value = "";
    this.rival.disabled = Boolean(absence);
    if (!this.node.isConnected) this.catalogue.host.replaceChildren(this.node);
    this.onOpen(row, null);
    if (absence) return this.say(notice(`There is no listing${verdict === "ok" ? "" : `: the build's status is ${verdict}`}.`, element("pre", {}, absence)));
    if (!this.catalogue.has(row)) this.say(notice(ASKING), true);
    const listing = await this.catalogue.listing(row).catch((error) => error);
    if (turn !== this.turn) return;
    if (listing instanceof Error) return this.say(notice(listing.message, " ", button("Try again", "", () => this.open(row, aim))));
    this.bench = new Workbench(listing, faults, (title) => this.markTab(title));
    this.facts.innerHTML = listing.facts;
    this.stage.replaceChildren(this.bench.node);
    this.fillTabs();
    this.bench.start({ tab: this.tab, ...aim });
    if (this.other !== null) this.markTab(DIFF);
  }

  // In place of a listing. While one is on its way the room is kept, so that the page does not jump.
  say(node, keepsRoom = false) {
    if (keepsRoom) node.style.minHeight = `${this.stage.offsetHeight + this.facts.offsetHeight}px`;
    this.bench = null;
    this.facts.replaceChildren();
    this.stage.replaceChildren(node);
    this.fillTabs();
    this.markTab(this.other === null ? null : DIFF);
  }

  async compare(other) {
    const { row, catalogue } = this;
    this.other = other = other === row ? null : other;
    const lacking = other !== null && [row, other].map((each) => catalogue.rows.get(each)).find((entry) => entry.absence);
    this.rival.value = lacking ? "" : (other ?? "");
    this.onOpen(row, other);
    this.fillTabs();
    if (other === null) return this.markTab(this.bench?.title);
    this.markTab(DIFF);
    if (lacking) return this.diff.replaceChildren(notice(`${lacking.title} has no listing to compare.`, element("pre", {}, lacking.absence)));
    this.diff.replaceChildren(notice(ASKING));
    const nodes = await catalogue.diff(row, other).catch((error) => [notice(error.message)]);
    if (row === this.row && other === this.other) this.diff.replaceChildren(...nodes);
  }

  fillTabs() {
    const titles = [...(this.bench?.tabs ?? []).map(({ title }) => title), ...(this.other === null ? [] : [DIFF])];
    const choose = (title) => (title === DIFF ? this.markTab(DIFF) : this.bench.showTab((this.tab = title)));
    this.tabBar.replaceChildren(...titles.map((title) => element("button", { type: "button", role: "tab", onclick: () => choose(title) }, title)));
  }

  markTab(title) {
    for (const each of this.tabBar.children) each.ariaSelected = each.textContent === title;
    // The chosen tab follows a link to another, but outlasts a listing that lacks it.
    if (title !== DIFF && this.bench?.tabs.some((tab) => tab.title === this.tab)) this.tab = title;
    this.diff.hidden = title !== DIFF;
    this.stage.hidden = this.facts.hidden = title === DIFF;
  }

  // The explorer may be folded away, or far below what was clicked.
  attract() {
    this.isChosen = true;
    for (let node = this.node; (node = node.parentElement?.closest("details"));) node.open = true;
    const isCalm = matchMedia("(prefers-reduced-motion)").matches;
    this.node.scrollIntoView({ block: "nearest", behavior: isCalm ? "instant" : "smooth" });
    this.node.animate({ boxShadow: ["0 0 0 3px #2f81f7", "0 0 0 3px transparent"] }, { duration: 1200, easing: "ease-in" });
  }
}
