// Control flow that follows from constants, ids and the argument n alone.
#define ARGS global float *out, global const float *data, int n
#define ID ((int)get_global_id(0))

kernel void nested(ARGS) {
    float sum = 0;
    for (int i = 0; i < 50; i++)
        for (int j = 0; j < 301; j++)
            sum += data[ID + i * 7 + j] * sum;
    out[ID] = sum;
}

kernel void triangle(ARGS) {
    float sum = 0;
    for (int i = 0; i < 200; i++)
        for (int j = i; j < 200; j += 3)
            sum = sum * data[j] + 1;
    out[ID] = sum;
}

kernel void own_trips(ARGS) {
    float sum = 0;
    for (int i = 0; i < ID % 23; i++)
        sum = sum * data[i] + 1;
    out[ID] = sum;
}

kernel void halving(ARGS) {
    local float tile[64];
    int lid = get_local_id(0);
    tile[lid] = data[ID];
    for (int width = get_local_size(0) / 2; width > 0; width >>= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lid < width)
            tile[lid] += tile[lid + width];
    }
    if (lid == 0)
        out[get_group_id(0)] = tile[0];
}

kernel void periodic(ARGS) {
    float x = data[ID];
    for (int i = 0; i < 500; i++) {
        if (i % 3 == 0)
            out[ID + i] = x = x * data[i] + native_sqrt(x);
        else if (i % 10 == 1)
            x += data[i + ID];
    }
    out[ID] = x;
}

kernel void grid_stride(ARGS) {
    for (int i = ID; i < n * 100; i += get_global_size(0))
        out[i] = data[i] * 2;
}

kernel void early_return(ARGS) {
    if (ID >= n)
        return;
    float x = 0;
    for (uint i = n; i != 0; i--)
        x = x * x + data[i];
    out[ID] = x;
}

kernel void cases(ARGS) {
    float x = data[ID];
    switch (ID & 3) {
    case 0: x = x * data[1] + data[ID + 9]; break;
    case 1: for (int i = 0; i < n; i++) x = x * x + data[i]; break;
    default: out[ID + 512] = x;
    }
    out[ID] = x;
}

kernel void breaking(ARGS) {
    float x = 0;
    for (int i = 0; i < 1000; i++) {
        x += data[i];
        if (i * i > ID + n)
            break;
        out[ID + i] = x;
    }
    out[ID] = x;
}

kernel void skipping(ARGS) {
    float x = 0;
    for (int i = 100; i > -100; i -= 7) {
        if ((i ^ ID) & 4)
            continue;
        x = x * data[i + 100] + data[ID];
    }
    out[ID] = x;
}

kernel void real_counter(ARGS) {
    float x = 0;
    for (float t = 0; t < 50; t += 0.125f)
        x = x * t + data[ID];
    out[ID] = x;
}

kernel void in_private(ARGS) {
    float cells[300];
    for (int i = 0; i < 300; i++)
        cells[i] = data[i];
    out[ID] = cells[ID] + cells[n];
}
