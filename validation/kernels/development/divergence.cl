// Half of the work-items run one iteration and half another. SHIFT 0 mixes them in each wavefront.
kernel void two_materials(global float *out, float a, int n)
{
    float x = get_local_id(0) * 0.001f, y = 0.5f;
    if (get_global_id(0) >> SHIFT & 1) {
        for (int i = 0; i < n; i++) {
            x = x * a + y;
            y = y * a - x * 0.1f;
        }
    } else {
        for (int i = 0; i < n; i++) {
            y = fabs(x - y) * a;
            x = x * 0.5f + y * a + 0.1f;
        }
    }
    out[get_global_id(0)] = x + y;
}

// One work-item in 32 has extra work: in every wavefront with SHIFT 0, or packed together with SHIFT 5.
kernel void rare_refinement(global float *out, global const float *in, int n)
{
    float x = in[get_global_id(0)];
    if ((get_global_id(0) >> SHIFT) % 32 == 0)
        for (int i = 0; i < n; i++)
            x = x * x * 0.25f + 0.3f;
    out[get_global_id(0)] = x;
}

kernel void leaky(global float *out, global const float *in)
{
    float x = in[get_global_id(0)];
#if BRANCH
    if (x > 0)
        out[get_global_id(0)] = x;
    else
        out[get_global_id(0)] = 0.01f * x;
#else
    out[get_global_id(0)] = fmax(x, 0.01f * x);
#endif
}

// The same work in all: trips grow with the lane, or with the work-group.
kernel void ragged(global float *out, float a)
{
    int trips = 32 * (BY_LANE ? get_local_id(0) % 32 : get_group_id(0) % 32);
    float x = get_local_id(0), y = 0;
    for (int i = 0; i < trips; i++) {
        x = x * a + 1;
        y = y * a + x;
    }
    out[get_global_id(0)] = y;
}

// A coin in the data picks one of two costly formulas, by a branch or by computing both.
kernel void coin(global float *out, global const float *in, int n)
{
    float x = in[get_global_id(0)], u = x, v = x;
    if (!BRANCH || x > 0)
        for (int i = 0; i < n; i++)
            u = native_sqrt(u * u + 0.5f);
    if (!BRANCH || x <= 0)
        for (int i = 0; i < n; i++)
            v = native_sin(v) + 0.5f;
    out[get_global_id(0)] = x > 0 ? u : v;
}
