// ILP independent chains of one integer operation OP on type T. Two values feed each other, so that nothing folds.

#define op_add(x, y) (x + y)
#define op_logic(x, y) ((x & a) ^ y)
#define op_shift(x, y) (x << (y & 31) | a)
#define op_rotate(x, y) rotate(x, y)
#define op_mad(x, y) (x * y + a)
#define op_mul_hi(x, y) (mul_hi(x, y) + a)
#define op_min(x, y) min(x ^ a, y)
#define op_popcount(x, y) (popcount(x) + y)
#define op_clz(x, y) (clz(x) + y)
#define op_divide(x, y) (x / ((y & 0xffff) + 3) + y)
#define op_divide_uniform(x, y) (x / a + y)
#define op_divide_constant(x, y) (x / 7 + y)
#define op_remainder(x, y) (x % ((y & 0xffff) + 3) + y)
#define PASTE(a, b) a##b
#define APPLY(op, x, y) PASTE(op_, op)(x, y)

kernel void chain(global T *out, int seed, int n)
{
    T a = seed, x[ILP], y[ILP], sum = 0;
    for (int i = 0; i < ILP; i++) {
        x[i] = (T)((get_global_id(0) + i + 1) * 0x9e3779b97f4a7c15ul);
        y[i] = x[i] * a + i;
    }
#pragma unroll 1
    for (int trip = 0; trip < n; trip++) {
#pragma unroll
        for (int step = 0; step < UNROLL / 2; step++)
#pragma unroll
            for (int i = 0; i < ILP; i++) {
                x[i] = APPLY(OP, x[i], y[i]);
                y[i] = APPLY(OP, y[i], x[i]);
            }
    }
    for (int i = 0; i < ILP; i++)
        sum += x[i] ^ y[i];
    out[get_global_id(0)] = sum;
}
