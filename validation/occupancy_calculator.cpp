// Ask NVIDIA's calculator for the resident blocks of each line of standard input. A line holds the compute
// capability's two numbers, an SM's threads and shared bytes, the bytes reserved for a block, and then a kernel's
// registers, block size and shared bytes.
#include <cuda_occupancy.h>

#include <iostream>

int main() {
    cudaOccDeviceProp card;
    card.maxThreadsPerBlock = 1024;
    card.regsPerBlock = card.regsPerMultiprocessor = 65536;
    card.warpSize = 32;
    card.sharedMemPerBlock = card.sharedMemPerBlockOptin = 49152;
    card.numSms = 1;
    cudaOccFuncAttributes kernel;
    kernel.maxThreadsPerBlock = 1024;
    kernel.numBlockBarriers = 1;
    cudaOccDeviceState state;
    int threads;
    while (std::cin >> card.computeMajor >> card.computeMinor >> card.maxThreadsPerMultiprocessor >>
           card.sharedMemPerMultiprocessor >> card.reservedSharedMemPerBlock >> kernel.numRegs >> threads >>
           kernel.sharedSizeBytes) {
        cudaOccResult result;
        cudaOccError error = cudaOccMaxActiveBlocksPerMultiprocessor(&result, &card, &kernel, &state, threads, 0);
        std::cout << (error == CUDA_OCC_SUCCESS ? result.activeBlocksPerMultiprocessor : -1) << '\n';
    }
}
