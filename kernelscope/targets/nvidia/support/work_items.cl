// Work-item functions and fences as NVIDIA's driver maps them. It passes a launch's offsets and sizes in the
// envreg registers; libclc has no global offset, and no get_work_dim.
#include "vectors.h"

#define SPECIAL(name) int name(void) __asm("llvm.nvvm.read.ptx.sreg." #name);
SPECIAL(envreg0) SPECIAL(envreg1) SPECIAL(envreg2)
SPECIAL(envreg3) SPECIAL(envreg4) SPECIAL(envreg5)
SPECIAL(envreg6) SPECIAL(envreg7) SPECIAL(envreg8)
SPECIAL(envreg9)

#define PICK(d, x, y, z, beyond) (long)((d) == 0 ? x() : (d) == 1 ? y() : (d) == 2 ? z() : beyond)
#define AXIS(d, name, beyond) \
    PICK(d, __nvvm_read_ptx_sreg_##name##_x, __nvvm_read_ptx_sreg_##name##_y, __nvvm_read_ptx_sreg_##name##_z, beyond)
#define FIRST_GROUP(d) PICK(d, envreg0, envreg1, envreg2, 0)
#define FIRST_ITEM(d) PICK(d, envreg3, envreg4, envreg5, 0)

BUILTIN uint get_work_dim(void) { return envreg9(); }
BUILTIN size_t get_local_id(uint d) { return AXIS(d, tid, 0); }
BUILTIN size_t get_local_size(uint d) { return AXIS(d, ntid, 1); }
BUILTIN size_t get_enqueued_local_size(uint d) { return get_local_size(d); }
BUILTIN size_t get_num_groups(uint d) { return PICK(d, envreg6, envreg7, envreg8, 1); }
BUILTIN size_t get_group_id(uint d) { return FIRST_GROUP(d) + AXIS(d, ctaid, 0); }
BUILTIN size_t get_global_size(uint d) { return get_num_groups(d) * get_local_size(d); }
BUILTIN size_t get_global_offset(uint d) { return FIRST_ITEM(d) - FIRST_GROUP(d) * get_local_size(d); }
BUILTIN size_t get_global_id(uint d) { return get_local_id(d) + FIRST_ITEM(d) + AXIS(d, ctaid, 0) * get_local_size(d); }

BUILTIN size_t get_global_linear_id(void) {
    size_t id = 0;
    for (int d = 2; d >= 0; d--) id = id * get_global_size(d) + get_global_id(d) - get_global_offset(d);
    return id;
}

BUILTIN void barrier(cl_mem_fence_flags flags) { __syncthreads(); }
BUILTIN void work_group_barrier(cl_mem_fence_flags flags) { __syncthreads(); }
BUILTIN void mem_fence(cl_mem_fence_flags flags) { __nvvm_membar_cta(); }
BUILTIN void read_mem_fence(cl_mem_fence_flags flags) { __nvvm_membar_gl(); }
BUILTIN void write_mem_fence(cl_mem_fence_flags flags) { __nvvm_membar_gl(); }
