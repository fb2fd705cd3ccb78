kernel void kinetic_energy(global float *out, global const float *particles)
{
    int i = get_global_id(0), n = get_global_size(0);
    float sum = 0;
    for (int field = 0; field < USED; field++) {
        float v = RECORDS ? particles[i * FIELDS + field] : particles[field * n + i];
        sum += v * v;
    }
    out[i] = sum;
}

kernel void add_matrices(global float *c, global const float *a, global const float *b, int n)
{
    int at = SWAPPED ? get_global_id(0) * n + get_global_id(1) : get_global_id(1) * n + get_global_id(0);
    c[at] = a[at] + b[at];
}

kernel void matrix_vector(global float *y, global const float *matrix, global const float *x, int columns)
{
    int row = get_global_id(0), rows = get_global_size(0);
    float sum = 0;
    for (int k = 0; k < columns; k++)
        sum += (ROW_MAJOR ? matrix[row * columns + k] : matrix[k * rows + row]) * x[k];
    y[row] = sum;
}

kernel void shifted_copy(global float *out, global const float *in, int offset)
{
    out[get_global_id(0)] = in[get_global_id(0) + offset];
}

kernel void transpose(global float *out, global const float *in, int n)
{
    int x = get_global_id(0), y = get_global_id(1);
#if SCATTER
    out[x * n + y] = in[y * n + x];
#else
    out[y * n + x] = in[x * n + y];
#endif
}
