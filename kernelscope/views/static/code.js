// The ISA, or an earlier stage, with search and jumps.

// By shape alone, since no view knows a vendor: a comment, a string, a register or name, a number.
const TOKEN = /(\/\/.*|(?<=^|\s); .*)|("[^"]*")|([%@$!][\w.$]+|\b[A-Za-z]{1,2}(?:\d+|\[\d+:\d+\])(?:\.\w+)?(?!\w))|((?<![\w.])-?(?:0x[\da-f]+|\d[\d.]*(?:e[-+]?\d+)?)(?!\w))/gi;
const TOKEN_CLASSES = ["ks-comment", "ks-string", "ks-register", "ks-number"];
const STAGE_OPCODE = /^(\s+(?:\S+ = |@\S+\s+)?)([a-z][\w.]*)/;

function colourOperands(text) {
  let html = "";
  let end = 0;
  for (const match of text.matchAll(TOKEN)) {
    const style = TOKEN_CLASSES[match.slice(1).findIndex(Boolean)];
    html += `${escapeHtml(text.slice(end, match.index))}<span class="${style}">${escapeHtml(match[0])}</span>`;
    end = match.index + match[0].length;
  }
  return html + escapeHtml(text.slice(end));
}

class CodePane {
  // onPlace(place, callers) is called when the user picks an instruction, with its place in the source or null.
  constructor(tab, files, onPlace) {
    Object.assign(this, { tab, files, onPlace, cursor: -1, place: null, cycling: null });
    this.hasPlaces = tab.places.some((places) => places.length);
    this.found = new Set();
    this.flagged = Object.keys(tab.flags ?? {}).map(Number);
    this.hottest = largest(tab.heat ?? []);
    this.position = element("span", { className: "ks-dim ks-position", role: "status" });
    this.map = element("canvas", { className: "ks-map", width: 1, height: 300, title: "Scratch accesses and matches" });
    this.map.onclick = (event) => this.scroller.reveal(Math.floor((event.offsetY / this.map.clientHeight) * tab.text.length));
    this.scroller = new Scroller(tab.text.length, tab.title, (index) => this.row(index), (...click) => this.click(...click));
    this.scroller.node.onkeydown = (event) => this.press(event);
    const gauges = [tab.heat && "ran", tab.heat && "active", tab.live && "live"].filter(Boolean);
    const titles = captions(gauges, this.hasPlaces ? "line" : "");
    const body = element("div", { className: "ks-mapped" }, this.scroller.node, this.map);
    this.node = element("div", { className: "ks-pane ks-listing" }, this.toolbar(), titles, body);
    this.paintMap();
  }

  toolbar() {
    const { live, heat, text } = this.tab;
    const search = element("input", { type: "search", placeholder: "Search", ariaLabel: "Search the code" });
    search.oninput = () => this.search(search.value);
    search.addEventListener("keydown", (event) => event.key === "Enter" && this.step([...this.found], "match", event.shiftKey));
    const tools = [search];
    const stepper = (label, noun, indexes) => {
      const onclick = (event) => this.step(indexes, noun, event.shiftKey);
      if (indexes.length) tools.push(button(`${label} (${indexes.length})`, "Shift-click goes back", onclick, "ks-urgent"));
    };
    const flagged = (...kinds) => this.flagged.filter((index) => kinds.includes(this.tab.flags[index].split(":")[0]));
    stepper("Next spill", "spill or reload", flagged("spill", "reload"));
    stepper("Next array access", "array access", flagged("array"));
    stepper("Next save", "save or restore", flagged("save", "restore"));
    if (live) tools.push(button(`Peak: ${live.peak} live`, `Go to where the most ${live.name} are live`, () => this.go(live.at)));
    if (heat) tools.push(button("Hottest", "Go to the instruction that ran most often", () => this.go(heat.indexOf(this.hottest))));
    const { gutter, jumps, flags } = this.tab;
    const copied = (line, index) => (gutter?.[index] ?? "") + line + (jumps?.[index] ?? "") + (flags?.[index] ? ` <-- ${flags[index]}` : "");
    const copy = () => navigator.clipboard.writeText(text.map(copied).join("\n"));
    tools.push(this.position);
    if (navigator.clipboard) tools.push(button("Copy", "Copy the whole listing", copy));
    return element("div", { className: "ks-toolbar" }, ...tools);
  }

  bearsOn(place) {
    return this.tab.places.some((places) => places.includes(place));
  }

  // Pick an instruction, and with it one of its places: by default the innermost whose text is shown.
  go(index, place = null) {
    const places = this.tab.places[index] ?? [];
    this.cursor = index;
    this.cycling = null;
    this.place = place ?? places.find((each) => !this.files[fileOf(each)].absence) ?? places[0] ?? null;
    this.position.textContent = "";
    this.scroller.reveal(index);
    this.paintMap();
    this.onPlace(this.place, places.slice(places.indexOf(this.place) + 1));
  }

  // Go to the first of the instructions that a label counts. Asked for the same again, go to the next.
  cycle(indexes, flag, place) {
    const at = this.cycling === indexes[0] ? (indexes.indexOf(this.cursor) + 1) % indexes.length : 0;
    this.go(indexes[at], place);
    this.cycling = indexes[0];
    this.position.textContent = `${flag} ${at + 1} of ${indexes.length}`;
  }

  // Mark the instructions of a source line. Asked for the same line again, go to its next one.
  showPlace(place) {
    const indexes = this.where((index) => this.tab.places[index]?.includes(place));
    if (place !== this.place) this.cursor = -1;
    this.place = place;
    this.cycling = null;
    this.cursor = indexes.find((index) => index > this.cursor) ?? indexes[0] ?? -1;
    const which = indexes.length ? `${indexes.indexOf(this.cursor) + 1} of ${indexes.length}` : "no code";
    this.position.textContent = this.hasPlaces ? `${placeName(place, this.files)}: ${which}` : "";
    if (indexes.length) this.scroller.reveal(this.cursor);
    else this.scroller.draw();
    this.paintMap();
  }

  step(indexes, noun, backwards = false) {
    if (!indexes.length) return;
    const before = indexes.findLast((index) => index < this.cursor) ?? indexes.at(-1);
    const after = indexes.find((index) => index > this.cursor) ?? indexes[0];
    this.go(backwards ? before : after);
    this.position.textContent = `${indexes.indexOf(this.cursor) + 1} of ${indexes.length}`;
    this.position.title = `${noun} ${this.position.textContent}`;
  }

  search(query) {
    const wanted = query.trim().toLowerCase();
    const text = (index) => `${this.tab.text[index]} ${this.tab.flags?.[index] ?? ""}`.toLowerCase();
    this.found = new Set(wanted ? this.where((index) => text(index).includes(wanted)) : []);
    this.cursor = -1;
    this.position.textContent = wanted && "no match";
    this.step([...this.found], "match");
    this.scroller.draw();
    this.paintMap();
  }

  where(test) {
    return [...this.tab.text.keys()].filter(test);
  }

  click(index, target) {
    this.go(target.matches(".ks-jump") ? Math.min(this.tab.targets[index], this.tab.text.length - 1) : index);
  }

  press(event) {
    const index = this.cursor + { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!(index in this.tab.text)) return;
    event.preventDefault();
    this.go(index);
  }

  paintMap() {
    const context = this.map.getContext("2d");
    const scale = this.map.height / this.tab.text.length;
    const paint = (colour, indexes) => {
      context.fillStyle = colour;
      for (const index of indexes) context.fillRect(0, Math.floor(index * scale), 1, Math.max(1, Math.ceil(scale)));
    };
    context.clearRect(0, 0, 1, this.map.height);
    paint("#7aa7e0", this.where((index) => this.tab.places[index]?.includes(this.place)));
    paint("#e8853a", this.flagged);
    paint("#d4b92a", this.found);
  }

  row(index) {
    const { tab } = this;
    const places = tab.places[index] ?? [];
    const flag = tab.flags?.[index];
    const classes = [
      "ks-row",
      ["", "ks-bundle", "ks-clause"][tab.starts?.[index] ?? 0],
      places.includes(this.place) && "ks-linked",
      flag && "ks-flagged",
      this.found.has(index) && "ks-found",
      index === this.cursor && "ks-cursor",
    ];
    const names = places.map((place) => escapeHtml(placeName(place, this.files)));
    const calls = names.join(", inlined at ") || (this.hasPlaces ? "The compiler gave it no source line" : "");
    const place = fileOf(places[0]) ? names[0] : (places[0] ?? (flag && this.hasPlaces ? "none" : ""));
    return `<div class="${classes.filter(Boolean).join(" ")}" data-index="${index}">`
      + (tab.opcodes ? this.gauges(index) + this.instruction(index) : this.stageLine(index))
      + `<span class="ks-margin">${flag ? `<span class="ks-flag">${escapeHtml(flag)}</span>` : ""}`
      + `<span class="ks-place" title="${calls}">${place}</span></span></div>`;
  }

  gauges(index) {
    const { live, heat, active, depth } = this.tab;
    const gauge = (style, value, most, title) =>
      `<span class="ks-gauge ${style}" style="--share:${(100 * value) / (most || 1)}%" title="${brief(value)} ${title}">${brief(value)}</span>`;
    return (heat ? gauge("ks-heat", heat[index], this.hottest, "runs for each wavefront") + activeGauge(heat[index], active[index]) : "")
      + (live ? gauge("ks-live", live.counts[index], live.peak, `live ${escapeHtml(live.name)}`) : "")
      + `<span class="ks-loops" style="--depth:${depth[index]}" title="Loop depth ${depth[index]}"></span>`;
  }

  instruction(index) {
    const { tab } = this;
    const [name, unit, meaning] = tab.opcodes[tab.opcode[index]];
    const text = tab.text[index];
    const start = Math.max(text.indexOf(name), 0);
    const end = text.includes(name) ? start + name.length : 0;
    const target = tab.targets[index];
    const place = escapeHtml(tab.gutter[target]?.trim() ?? "end");
    const jump = target === undefined ? "" : ` <a class="ks-jump" title="Go to the target">${target > index ? "↓" : "↑"} ${place}</a>`;
    return `<span class="ks-code"><span class="ks-dim">${escapeHtml(tab.gutter[index])}</span>${colourOperands(text.slice(0, start))}`
      + `<span class="ks-opcode ks-${tab.kind[index]}" title="${escapeHtml(`${meaning} (unit: ${unit})`)}">${escapeHtml(text.slice(start, end))}</span>`
      + `${colourOperands(text.slice(end))}${jump}</span>`;
  }

  stageLine(index) {
    const text = this.tab.text[index];
    const [head = "", before = "", opcode = ""] = text.match(STAGE_OPCODE) ?? [];
    return `<span class="ks-code">${colourOperands(before)}<span class="ks-opcode ks-alu">${opcode}</span>${colourOperands(text.slice(head.length))}</span>`;
  }
}
