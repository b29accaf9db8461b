/* Every rule of pi-advise. To add one: write its function, give it a row here, and list it in
 * pi-advise(1). */
#include "advise.h"

const struct rule rules[] = {
    {"dataloader", "waiting for data", propose_dataloader, 1, ABOUT_IDLE | ABOUT_HOST, NULL},
    {"launch-bound", "the cost of launches", propose_launch_bound, 1, ABOUT_IDLE | ABOUT_HOST,
     "Capture the launches in a graph, fuse the kernels, or give each more work."},
    {"sync", "synchronizing", propose_sync, 1, ABOUT_IDLE,
     "Synchronize less often: keep values on the GPU, and order work with streams and events."},
    {"pageable", "pageable memory", propose_pageable, 1, ABOUT_IDLE,
     "Copy from pinned memory (cudaHostAlloc, hipHostMalloc), asynchronously."},
    {"allocator", "allocating memory", propose_allocator, 1, ABOUT_IDLE | ABOUT_START,
     "Allocate once and reuse the memory, or take it from a pool (cudaMallocAsync)."},
    {"startup", "first calls", propose_startup, 1, ABOUT_IDLE | ABOUT_START,
     "This is paid once. Start recording after warm-up."},
    {"compile", "compiling", propose_compile, 1, ABOUT_IDLE | ABOUT_START, NULL},
    {"gc", "garbage collection", propose_gc, 1, ABOUT_IDLE, NULL},
    {"checkpoint", "checkpoints", propose_checkpoint, 1, ABOUT_IDLE, NULL},
    {"anomaly", "anomaly detection", propose_anomaly, 1, ABOUT_IDLE, NULL},
    {"hooks", "backward hooks", propose_hooks, 1, ABOUT_IDLE | ABOUT_HOST, NULL},
    {"python", "slow host code", propose_python, 3, ABOUT_IDLE | ABOUT_HOST,
     "Mark that code with ranges, or for Python run: py-spy record --idle -f "
     "speedscope -o host.json -- python ..."},
    {"op", "host time in operators", propose_op, 3, ABOUT_IDLE,
     "That time is spent on the host. Do the work ahead of time or on another thread."},
    {"unbucketed", "small collectives", propose_unbucketed, 1, AT_MOST,
     "Gather small messages into larger ones."},
    {"communication", "exposed communication", propose_communication, 1, AT_MOST | ABOUT_IDLE,
     "Overlap them with compute, or send less. Their time includes waiting for a slower rank."},
    {"bandwidth", "a slow link", propose_bandwidth, 1, AT_MOST, NULL},
    {"copy", "exposed copies", propose_copy, 1, AT_MOST | ABOUT_IDLE, NULL},
    {"attention", "unfused attention", propose_attention, 1, AT_MOST,
     "Use a fused attention kernel, such as FlashAttention."},
    {"alignment", "misaligned matrices", propose_alignment, 1, AT_MOST, NULL},
    {"float32", "float32 products", propose_float32, 1, AT_MOST,
     "Allow TF32, or compute in bfloat16."},
    {"tiny-kernels", "tiny kernels", propose_tiny_kernels, 1, AT_MOST,
     "Fuse them into fewer kernels."},
    {"underfilled", "kernels with few blocks", propose_underfilled, 1, AT_MOST, NULL},
};
const size_t rule_count = COUNT_OF(rules);
