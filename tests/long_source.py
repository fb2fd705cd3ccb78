"""A long, ordinary OpenCL program with room for one failing construct."""

import random

_HEAD = """\
// Pricing model. Confidential.
#define SECRET_RATE 0.0371f
#define BLEND(a, b) ((a) * SECRET_RATE + (b))
#ifdef USE_TABLE
#define LOOKUP(i) table[i]
#else
#define LOOKUP(i) table[(i) & 15]
#endif

typedef struct {
    float premium;
    int tier;
} Contract;

constant float table[16] = {1, 2, 3, 5, 8, 13, 21, 34, 55, 89, 144, 233, 377, 610, 987, 1597};
"""
_HELPER = """
/* Stage {n} of the model. */
float stage{n}(float price, int tier)
{{
    float margin = price * {a} + LOOKUP(tier);
    if (margin > {b}) {{
        margin = BLEND(margin, price);
    }} else {{
        margin -= {a};
    }}
    return {rest};
}}
"""
_KERNEL = """
kernel void audit{n}(global float *ledger, int count)
{{
    int id = get_global_id(0);
    for (int i = 0; i < count; i++)
        ledger[id] += stage{n}(ledger[id + i], i);
}}
"""


def long_source(construct, helpers=13, steps=105):
    """``construct`` is a statement that uses and sets ``deep``. Long chains of values lead to it and from it."""
    chance = random.Random(7)

    def number():
        return f"{chance.uniform(0.1, 9):.3f}f"

    parts = [_HEAD]
    for n in range(helpers):
        rest = f"stage{n - 1}(margin, tier + 1)" if n % 4 else "margin"
        parts.append(_HELPER.format(n=n, a=number(), b=number(), rest=rest))
    parts += [_KERNEL.format(n=n) for n in range(2)]
    body = ["int id = get_global_id(0);", "Contract contract = contracts[id];", "float value0 = contract.premium;"]
    for n in range(1, steps):
        last = f"value{n - 1}"
        if n == steps * 2 // 3:
            body += [f"float deep = {last};", "for (int i = 0; i < count; i++) {", "    if (deep > ledger[i]) {"]
            body += [f"        {construct}", "    }", "    deep += ledger[id + i];", "}", f"float value{n} = deep;"]
        elif n % 9 == 0:
            body.append(f"float value{n} = stage{chance.randrange(helpers)}({last}, contract.tier);")
        else:
            body.append(f"float value{n} = {last} * {number()} + value{chance.randrange(n)};")
    body.append(f"ledger[id] = value{steps - 1};")
    parts.append("\nkernel void settle(global float *ledger, global const Contract *contracts, int count)\n{\n")
    return "".join([*parts, *(f"    {line}\n" for line in body), "}\n"])
