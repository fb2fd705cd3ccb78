kernel void brighten(global float *out, global const float *in, int width, float gain)
{
    int at = get_global_id(1) * width + get_global_id(0);
    out[at] = clamp(in[at] * gain, 0.0f, 1.0f);
}

// The same slices of an integral, shared among few or many work-items.
kernel void quadrature(global float *out, int slices)
{
    float total = 0, width = 1.0f / slices;
    for (int i = get_global_id(0); i < slices; i += get_global_size(0)) {
        float x = (i + 0.5f) * width;
        total += x * (1 + x * (0.5f + x * (0.1667f + x * 0.0417f)));
    }
    out[get_global_id(0)] = total * width;
}

// A recursive filter down each column, for a few wide frames or for a long narrow one.
kernel void running_mean(global float *restrict out, global const float *restrict in, int rows)
{
    float mean = 0;
    for (int row = 0; row < rows; row++) {
        int at = row * get_global_size(0) + get_global_id(0);
        mean += 0.1f * (in[at] - mean);
        out[at] = mean;
    }
}

// Differences of neighbours, through a local array that is sized for the largest group imaginable.
kernel void differences(global float *out, global const float *in)
{
    local float line[CAPACITY];
    int me = get_local_id(0);
    line[me] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = line[me] - line[max(me - 1, 0)];
}

kernel void pendulum(global float *out, float dt, int steps)
{
    float angle = get_global_id(0) * 1e-6f, speed = 0;
    for (int t = 0; t < steps; t++) {
        speed -= dt * angle * (1 - angle * angle * (1 / 6.0f));
        angle += dt * speed;
    }
    out[get_global_id(0)] = angle;
}
