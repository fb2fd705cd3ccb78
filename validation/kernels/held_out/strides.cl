typedef struct {
    float x, y, z, mass, vx, vy, vz, charge;
} Particle;

kernel void drift_records(global Particle *p, float dt)
{
    int i = get_global_id(0);
    p[i].x += dt * p[i].vx;
}

kernel void drift_arrays(global float *p, float dt)
{
    int i = get_global_id(0);
    p[i] += dt * p[4 * get_global_size(0) + i];
}

// Each work-item finds the largest of n values: a block of its own, or every global_size-th.
kernel void partial_max(global float *out, global const float *in, int n)
{
    int me = get_global_id(0), all = get_global_size(0);
    float most = -INFINITY;
    for (int i = 0; i < n; i++)
        most = fmax(most, in[BLOCKED ? me * n + i : i * all + me]);
    out[me] = most;
}

kernel void decimate(global float *out, global const float *in, int width, int step_x, int step_y)
{
    int x = get_global_id(0), y = get_global_id(1);
    out[y * get_global_size(0) + x] = in[y * step_y * width + x * step_x];
}

kernel void line_blur(global float *out, global const float *in, int width, int step)
{
    int at = get_global_id(1) * width + get_global_id(0);
    float sum = 0;
    for (int k = 0; k < 9; k++)
        sum += in[at + k * step];
    out[at] = sum / 9;
}

kernel void mirror(global float *out, global const float *in)
{
    int i = get_global_id(0);
    out[i] = in[BACKWARDS ? get_global_size(0) - 1 - i : i];
}

// Products of every row of a with every row of b, where b is stored as it is or transposed.
kernel void similarity(global float *out, global const float *a, global const float *b, int depth)
{
    int j = get_global_id(0), i = get_global_id(1), n = get_global_size(0);
    float sum = 0;
    for (int k = 0; k < depth; k++)
        sum += a[i * depth + k] * b[TRANSPOSED ? k * n + j : j * depth + k];
    out[i * n + j] = sum;
}
