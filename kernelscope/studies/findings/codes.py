"""The code of every finding, with what it means."""

CODES: dict[str, str] = {
    "invalid-launch": "The launch would fail",
    "divergent-barrier": "Some work-items of a group may not reach a barrier",
    "byte-store": "The kernel stores fewer than 32 bits on a card that cannot",
    "barrier-limits-group": "The card has no hardware barrier, so a group is one wavefront",
    "irreducible-flow": "A loop has more than one entry",
    "not-profiled": "The kernel was to be profiled, and did not run",
    "facts-unknown": "Loops, branches and accesses could not be read, so other findings are missing",
    "spill": "Registers are spilled to memory",
    "saved-registers": "A function that stays a call keeps its caller's registers in scratch memory",
    "not-inlined": "A helper stays a call, which costs time",
    "private-array": "Private arrays, structs or variables are in scratch memory",
    "low-occupancy": "Few wavefronts are resident to hide waiting",
    "small-launch": "The launch has too few work-groups to fill the card, or a costly last round",
    "small-group": "Work-groups are too small, or do too little, for what each one costs",
    "precise-math": "A float builtin takes many more instructions than its native twin",
    "double-literal": "A literal or a function makes arithmetic on floats run in double precision",
    "integer-division": "An integer is divided by a value that the compiler does not know",
    "uncoalesced": "Neighbouring work-items use little of the global memory that they span",
    "narrow-access": "Work-items move too few bytes at a time to use the memory's bandwidth",
    "no-reuse": "A work-group fetches the same data from global memory many times",
    "accumulate-in-memory": "A loop updates one element in global memory in each trip, as pointers may alias",
    "bank-conflict": "The lanes of a wavefront use different words of one bank of local memory",
    "local-traffic": "Loads from local memory take most of the time, with no conflict to blame",
    "channel-conflict": "A pitch sends the resident work-groups to a few of the memory's channels",
    "atomic-contention": "Atomics take turns at a few addresses",
    "divergent-branch": "Lanes of a wavefront sit idle after a branch or in a loop",
    "uneven-work": "A few work-groups run far longer than the rest",
    "code-growth": "Inlining, unrolling or an option multiplied the code",
    "cliff": "A figure jumps along a numeric sweep",
    "near-roofline": "The kernel is near the card's peak bandwidth or arithmetic rate",
    "build-log": "An imported build log has an error, or a message that has no other code",
    "missing-kernel": "An imported log names a kernel that its table lacks",
    "partial-listing": "An imported listing is cut off or has gaps",
}

ALIASES: dict[str, str] = {"atomic-collisions": "atomic-contention"}
"""Other names that users may give for a code."""

FAULTS = ("invalid-launch", "divergent-barrier", "byte-store", "barrier-limits-group", "irreducible-flow")
"""These make a kernel wrong, or keep it from building or launching, so they come before any gain in speed."""

GAPS = ("not-profiled", "facts-unknown")
"""These say that other findings are missing."""

NEAR_ROOFLINE = "near-roofline"
"""The one finding that is good news."""
