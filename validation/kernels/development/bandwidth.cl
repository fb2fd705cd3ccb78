kernel void scale(global T *out, global const T *in, float factor)
{
    out[get_global_id(0)] = in[get_global_id(0)] * factor;
}

kernel void invert(global U *out, global const U *in)
{
    out[get_global_id(0)] = ~in[get_global_id(0)];
}

kernel void magnitude(global float *out, global const float *x, global const float *y, global const float *stored)
{
    int i = get_global_id(0);
#if RECOMPUTE
    out[i] = x[i] / hypot(x[i], y[i]) + y[i];
#else
    out[i] = x[i] * stored[i] + y[i];
#endif
}

kernel void blur(global float *out, global const float *in, int width)
{
    int x = get_global_id(0), y = get_global_id(1);
    float sum = 0;
    for (int dy = 0; dy < SIDE; dy++)
        for (int dx = 0; dx < SIDE; dx++)
            sum += in[(y + dy) * (width + 32) + x + dx];
    out[y * width + x] = sum / (SIDE * SIDE);
}

kernel void column_sums(global float *sums, global const float *matrix, int rows)
{
    int column = get_global_id(0), width = get_global_size(0);
#if IN_REGISTER
    float sum = 0;
    for (int row = 0; row < rows; row++)
        sum += matrix[row * width + column];
    sums[column] = sum;
#else
    sums[column] = 0;
    for (int row = 0; row < rows; row++)
        sums[column] += matrix[row * width + column];
#endif
}
