// The JSON values that views/explorer/packing.py packed. No browser reads LZMA by itself.

class Archive {
  constructor({ text, offsets }) {
    Object.assign(this, { offsets, done: 0, bytes: new Uint8Array(offsets.at(-1)) });
    this.decoder = decodeLzma(atob(text), this.bytes);
  }

  read(number) {
    const [start, end] = this.offsets.slice(number, number + 2);
    while (this.done < end) this.done = this.decoder.next().value;
    return JSON.parse(new TextDecoder().decode(this.bytes.subarray(start, end)));
  }
}

// Fills output from a raw stream with lc=3, lp=0 and pb=0, and now and then yields how far it has got.
// The names are those of the LZMA specification.
function* decodeLzma(input, output) {
  const model = (size) => new Uint16Array(size).fill(1024);
  const [isMatch, isRep, isRepG0, isRepG1, isRepG2, isRep0Long] = Array.from({ length: 6 }, () => model(12));
  const [literals, slots, special, align, matchLengths, repLengths] = [0x1800, 256, 128, 16, 288, 288].map(model);
  const coder = { range: 2 ** 32 - 1, code: 0, read: 0 };
  const shiftIn = () => (coder.code = coder.code * 256 + input.charCodeAt(coder.read++));
  const normalise = () => {
    if (coder.range >= 1 << 24) return;
    coder.range *= 256;
    shiftIn();
  };
  const bit = (odds, at) => {
    const bound = (coder.range >>> 11) * odds[at];
    const isOne = coder.code >= bound;
    coder.range = isOne ? coder.range - bound : bound;
    if (isOne) coder.code -= bound;
    odds[at] += isOne ? -(odds[at] >> 5) : (2048 - odds[at]) >> 5;
    normalise();
    return Number(isOne);
  };
  const directBit = () => {
    coder.range >>>= 1;
    const isOne = coder.code >= coder.range;
    if (isOne) coder.code -= coder.range;
    normalise();
    return Number(isOne);
  };
  const tree = (odds, base, bits, node = 1) => {
    while (node < 1 << bits) node = 2 * node + bit(odds, base + node);
    return node - (1 << bits);
  };
  const reverseTree = (odds, base, bits) => {
    let value = 0;
    for (let place = 0, node = 1; place < bits; place++) {
      node = 2 * node + bit(odds, base + node);
      value |= (node & 1) << place;
    }
    return value;
  };
  const length = (odds) => (!bit(odds, 0) ? 2 + tree(odds, 8, 3) : !bit(odds, 1) ? 10 + tree(odds, 16, 3) : 18 + tree(odds, 32, 8));
  const distance = (count) => {
    const slot = tree(slots, 64 * Math.min(count - 2, 3), 6);
    if (slot < 4) return slot;
    const bits = (slot >> 1) - 1;
    const base = (2 | (slot & 1)) << bits;
    if (slot < 14) return base + reverseTree(special, base - slot, bits);
    let high = 0;
    for (let place = 4; place < bits; place++) high = 2 * high + directBit();
    return base + 16 * high + reverseTree(align, 0, 4);
  };
  const literal = (before, expected) => {
    const base = 0x300 * (before >> 5);
    let node = 1;
    for (let place = 7; expected !== null && place >= 0; place--) {
      const guess = (expected >> place) & 1;
      node = 2 * node + bit(literals, base + 256 * (1 + guess) + node);
      if ((node & 1) !== guess) break;
    }
    return tree(literals, base, 8, node);
  };

  while (coder.read < 5) shiftIn();
  const reps = [0, 0, 0, 0];
  for (let at = 0, state = 0, pause = 0; at < output.length;) {
    let count = 0;
    if (!bit(isMatch, state)) {
      output[at] = literal(at && output[at - 1], state < 7 ? null : output[at - reps[0] - 1]);
      at++;
      state = state < 4 ? 0 : state - (state < 10 ? 3 : 6);
    } else if (!bit(isRep, state)) {
      count = length(matchLengths);
      reps.copyWithin(1, 0)[0] = distance(count);
      state = state < 7 ? 7 : 10;
    } else {
      const which = bit(isRepG0, state) && 1 + (bit(isRepG1, state) && 1 + bit(isRepG2, state));
      const isShort = !which && !bit(isRep0Long, state);
      reps.unshift(...reps.splice(which, 1));
      count = isShort ? 1 : length(repLengths);
      state = state >= 7 ? 11 : isShort ? 9 : 8;
    }
    for (const back = reps[0] + 1; count > 0; count--, at++) output[at] = output[at - back];
    if (at < pause) continue;
    pause = at + 16384;
    yield at;
  }
  yield output.length;
}
