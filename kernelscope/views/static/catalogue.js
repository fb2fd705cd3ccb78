// Every row of a report, and its listing: from the output if that holds it, and else from the kernel.

const NOT_HELD = "This output had no room for this listing.";
const WITHOUT_KERNEL = {
  "no-host": "This page cannot ask a Python kernel: that takes JupyterLab, with kernelscope installed beside it.",
  "no-kernel": "The notebook's kernel is not running. Start it, and run the cell again.",
  "no-answer": "The kernel that made this output is gone. Run the cell again.",
};
const INSTEAD = {
  listing: " Or narrow --kernel, --devices or --sweep, so that it fits.",
  diff: " In Python, report.compare(baseline).isa_diff(kernel, device, variant) gives a diff too.",
};

class Catalogue {
  // host is an element of the output.
  constructor(host, { archive, held, key }) {
    Object.assign(this, { host, held, key, archive: new Archive(archive), fetched: new Map() });
    this.rows = new Map(this.archive.read(0).map((entry) => [entry.row, entry]));
  }

  // Whether the listing is here, with no need to ask.
  has(row) {
    return row in this.held || this.fetched.has(row);
  }

  // Its facts, tabs and files. Rejects with an error that says why not, and what to do.
  async listing(row) {
    if (!this.has(row)) {
      const answer = await this.ask({ row }, `${NOT_HELD} `, INSTEAD.listing);
      this.fetched.set(row, answer);
    }
    const answer = this.fetched.get(row);
    const archive = answer ? new Archive(answer.archive) : this.archive;
    const [listing, ...files] = (answer ?? this).held[row].map((number) => archive.read(number));
    return { ...listing, files };
  }

  // The elements of the ISA diff from one row to another.
  async diff(row, other) {
    const { diff } = await this.ask({ row, other }, "A diff is worked out in Python. ", INSTEAD.diff);
    return [...element("template", { innerHTML: diff }).content.querySelector(".ks").children];
  }

  async ask(request, before, instead) {
    const answer = await askKernel(this.host, { report: this.key, ...request }).catch((error) => (
      { error: (WITHOUT_KERNEL[error.reason] ?? error.message) + (error.reason === "no-host" ? instead : "") }));
    if (answer.error) throw new Error(before + answer.error);
    return answer;
  }

  // The row that has the most in common with one of another report, if any has its kernel.
  nearest({ kernel, device, variant }) {
    const values = new Set(variant.split(/,? /));
    const likeness = (entry) => 4 * (entry.device === device) + 2 * (entry.variant === variant) + 0.01 * this.has(entry.row)
      + entry.variant.split(/,? /).filter((value) => values.has(value)).length / values.size;
    const own = [...this.rows.values()].filter((entry) => entry.kernel === kernel);
    return own.reduce((best, entry) => (likeness(entry) > likeness(best) ? entry : best), own[0])?.row;
  }
}
