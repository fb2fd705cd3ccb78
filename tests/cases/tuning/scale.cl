// Written to Kernel Tuner's conventions: a block covers block_size_x * tile elements.
kernel void scale(global float *y, global const float *x, int n) {
    int first = get_group_id(0) * block_size_x * tile + get_local_id(0);
    for (int t = 0; t < tile; t++) {
        int i = first + t * block_size_x;
        if (i < n) y[i] = 2 * x[i];
    }
}
#if tile == 3
#error "Three is not supported."
#endif
