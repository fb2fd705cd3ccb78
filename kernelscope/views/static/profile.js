// The table of a run's accesses. The picture under it is that of the chosen row.

class ProfilePane {
  // onPlace(line) is called when the user picks an access, with its source line or null.
  constructor(node, onPlace) {
    Object.assign(this, { node, onPlace, place: null, cursor: 0 });
    this.rows = [...node.querySelectorAll("tbody tr")];
    this.pictures = [...node.querySelectorAll(".ks-request")];
    this.box = node.querySelector(".ks-figures");
    this.box.tabIndex = 0;
    this.box.onkeydown = (event) => {
      const index = this.cursor + { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (!(index in this.rows)) return;
      event.preventDefault();
      this.go(index);
    };
    this.rows.forEach((row, index) => (row.onclick = () => this.go(index)));
    const { first, notable } = node.querySelector(".ks-profile").dataset;
    this.isNotable = notable !== undefined;
    this.choose(Number(first));
  }

  // Whether it has something to show of a source line or, with none, of the kernel.
  bearsOn(line) {
    return line ? this.rows.some((row) => Number(row.dataset.line) === line) : this.isNotable;
  }

  go(index) {
    this.choose(index);
    this.place = Number(this.rows[index].dataset.line) || null;
    this.onPlace(this.place);
  }

  // Choose the worst access of a source line. Asked for the same line again, go to its next one.
  showPlace(line) {
    const indexes = [...this.rows.keys()].filter((index) => Number(this.rows[index].dataset.line) === line);
    if (indexes.length) this.choose((line === this.place && indexes.find((index) => index > this.cursor)) || indexes[0]);
    this.place = line;
  }

  choose(index) {
    this.cursor = index;
    this.rows.forEach((row, at) => row.classList.toggle("ks-open", at === index));
    this.pictures.forEach((picture, at) => (picture.hidden = at !== index));
    // scrollIntoView would move the whole notebook too. The titles cover one row's height.
    const { offsetTop: top, offsetHeight: height } = this.rows[index];
    this.box.scrollTop = Math.min(Math.max(this.box.scrollTop, top + height - this.box.clientHeight), top - height);
  }
}
