// The functions of cl_amd_media_ops and cl_amd_media_ops2, which libclc lacks.

#define OVERLOAD __attribute__((overloadable))

// Defines a function for every vector width, from its scalar form.
#define EVERY_WIDTH(EACH, ...) EACH(2, __VA_ARGS__) EACH(3, __VA_ARGS__) EACH(4, __VA_ARGS__) \
                               EACH(8, __VA_ARGS__) EACH(16, __VA_ARGS__)
#define LANES(N, RESULT, CALL)                            \
    RESULT##N result;                                     \
    _Pragma("unroll") for (int i = 0; i < N; i++) result[i] = CALL; \
    return result;
#define UNARY(N, NAME, R, A) OVERLOAD R##N NAME(A##N a) { LANES(N, R, NAME(a[i])) }
#define BINARY(N, NAME, R, A, B) OVERLOAD R##N NAME(A##N a, B##N b) { LANES(N, R, NAME(a[i], b[i])) }
#define TERNARY(N, NAME, R, A, B, C) \
    OVERLOAD R##N NAME(A##N a, B##N b, C##N c) { LANES(N, R, NAME(a[i], b[i], c[i])) }

static uint byte(uint word, int index) { return (word >> (8 * index)) & 0xff; }
static uint gap(uint a, uint b) { return a > b ? a - b : b - a; }

static uint byte_gaps(uint a, uint b, bool skips_zeros) {
    uint sum = 0;
    for (int i = 0; i < 4; i++) sum += skips_zeros && !byte(b, i) ? 0 : gap(byte(a, i), byte(b, i));
    return sum;
}

static ulong sliding_gaps(ulong a, uint b, ulong c, bool skips_zeros) {
    ushort4 sums = as_ushort4(c);
    _Pragma("unroll") for (int i = 0; i < 4; i++) sums[i] += byte_gaps((uint)(a >> (8 * i)), b, skips_zeros);
    return as_ulong(sums);
}

OVERLOAD uint amd_pack(float4 a) {
    uint4 bytes = convert_uint4(a) & 0xff;
    return bytes.x | bytes.y << 8 | bytes.z << 16 | bytes.w << 24;
}

OVERLOAD float amd_unpack0(uint a) { return byte(a, 0); }
OVERLOAD float amd_unpack1(uint a) { return byte(a, 1); }
OVERLOAD float amd_unpack2(uint a) { return byte(a, 2); }
OVERLOAD float amd_unpack3(uint a) { return byte(a, 3); }

// A funnel shift is one BIT_ALIGN_INT.
uint funnel_shift(uint high, uint low, uint count) __asm("llvm.fshr.i32");
OVERLOAD uint amd_bitalign(uint a, uint b, uint c) { return funnel_shift(a, b, c); }
OVERLOAD uint amd_bytealign(uint a, uint b, uint c) { return amd_bitalign(a, b, 8 * c); }

// (a + b + c) / 2 in each byte, with no carry between them.
OVERLOAD uint amd_lerp(uint a, uint b, uint c) {
    return (a & b) + (((a ^ b) >> 1) & 0x7f7f7f7f) + ((a ^ b) & c & 0x01010101);
}

OVERLOAD uint amd_sad(uint a, uint b, uint c) { return c + byte_gaps(a, b, false); }
OVERLOAD uint amd_sadhi(uint a, uint b, uint c) { return c + (byte_gaps(a, b, false) << 16); }
OVERLOAD uint amd_msad(uint a, uint b, uint c) { return c + byte_gaps(a, b, true); }
OVERLOAD uint amd_sadw(uint a, uint b, uint c) { return c + gap(a & 0xffff, b & 0xffff) + gap(a >> 16, b >> 16); }
OVERLOAD uint amd_sadd(uint a, uint b, uint c) { return c + gap(a, b); }
OVERLOAD ulong amd_qsad(ulong a, uint b, ulong c) { return sliding_gaps(a, b, c, false); }
OVERLOAD ulong amd_mqsad(ulong a, uint b, ulong c) { return sliding_gaps(a, b, c, true); }

OVERLOAD uint amd_sad4(uint4 a, uint4 b, uint c) {
    return amd_sad(a.x, b.x, amd_sad(a.y, b.y, amd_sad(a.z, b.z, amd_sad(a.w, b.w, c))));
}

// OpenCL takes a shift's count modulo 32, as these functions take their offset and width.
OVERLOAD uint amd_bfm(uint width, uint offset) { return ((1u << width) - 1) << offset; }
OVERLOAD uint amd_bfe(uint a, uint offset, uint width) { return (a >> offset) & ((1u << width) - 1); }
OVERLOAD int amd_bfe(int a, uint offset, uint width) {
    return width & 31 ? (int)((uint)(a >> offset) << -width) >> -width : 0;
}

#define OF_THREE(T, MIN, MAX)                                                         \
    OVERLOAD T amd_min3(T a, T b, T c) { return MIN(MIN(a, b), c); }                  \
    OVERLOAD T amd_max3(T a, T b, T c) { return MAX(MAX(a, b), c); }                  \
    OVERLOAD T amd_median3(T a, T b, T c) { return MAX(MIN(a, b), MIN(MAX(a, b), c)); } \
    EVERY_WIDTH(TERNARY, amd_min3, T, T, T, T)                                        \
    EVERY_WIDTH(TERNARY, amd_max3, T, T, T, T)                                        \
    EVERY_WIDTH(TERNARY, amd_median3, T, T, T, T)

OF_THREE(int, min, max)
OF_THREE(uint, min, max)
OF_THREE(float, fmin, fmax)

EVERY_WIDTH(UNARY, amd_unpack0, float, uint)
EVERY_WIDTH(UNARY, amd_unpack1, float, uint)
EVERY_WIDTH(UNARY, amd_unpack2, float, uint)
EVERY_WIDTH(UNARY, amd_unpack3, float, uint)
EVERY_WIDTH(BINARY, amd_bfm, uint, uint, uint)
EVERY_WIDTH(TERNARY, amd_bitalign, uint, uint, uint, uint)
EVERY_WIDTH(TERNARY, amd_bytealign, uint, uint, uint, uint)
EVERY_WIDTH(TERNARY, amd_lerp, uint, uint, uint, uint)
EVERY_WIDTH(TERNARY, amd_sad, uint, uint, uint, uint)
EVERY_WIDTH(TERNARY, amd_sadhi, uint, uint, uint, uint)
EVERY_WIDTH(TERNARY, amd_msad, uint, uint, uint, uint)
EVERY_WIDTH(TERNARY, amd_sadw, uint, uint, uint, uint)
EVERY_WIDTH(TERNARY, amd_sadd, uint, uint, uint, uint)
EVERY_WIDTH(TERNARY, amd_bfe, uint, uint, uint, uint)
EVERY_WIDTH(TERNARY, amd_bfe, int, int, uint, uint)
EVERY_WIDTH(TERNARY, amd_qsad, ulong, ulong, uint, ulong)
EVERY_WIDTH(TERNARY, amd_mqsad, ulong, ulong, uint, ulong)
