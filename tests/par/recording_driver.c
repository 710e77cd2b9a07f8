// Stands in for libcuda.so.1. It prints each call, and keeps the device's memory apart on the host.
// FAIL names a function that is to fail, with STATUS if that is set. ROOM is the free memory.
// KERNELS names a library of the kernels compiled for this machine, whose threads then take turns.
// Without it no kernel runs, and with TRAP each launch reports its first trap site.
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#define CALL(...)                                             \
  fprintf(stderr, __VA_ARGS__);                               \
  if (getenv("FAIL") && !strcmp(getenv("FAIL"), __func__))    \
    return getenv("STATUS") ? atoi(getenv("STATUS")) : 700

static _Thread_local void* current;
static char context, module;

int cuInit(unsigned flags) { CALL("init\n"); return flags; }
int cuDeviceGet(int* device, int number) { *device = number; return 0; }
int cuDevicePrimaryCtxRetain(void** made, int device) { *made = &context; return device; }
int cuCtxPushCurrent_v2(void* given) { if (current) abort(); current = given; return 0; }
int cuCtxPopCurrent_v2(void** old) { if (!current) abort(); *old = current; current = 0; return 0; }
// The host's own context must be current again.
__attribute__((destructor)) static void at_exit(void) { if (current) abort(); }

int cuMemGetInfo_v2(size_t* free, size_t* total) {
  *free = *total = getenv("ROOM") ? atoll(getenv("ROOM")) : 1ll << 34;
  return current != &context;
}

static const char* code;
int cuModuleLoadData(void** made, const char* text) {
  CALL("load\n");
  code = text;
  *made = &module;
  return current != &context || !strstr(text, ".target sm_");
}

int cuModuleGetFunction(const char** made, void* from, const char* name) {
  *made = name;
  return from != &module || !strstr(code, name);
}

// A block has its size ahead of it, and a fence behind it.
enum { ALIGNMENT = 256, UNSET = 0xAB };
static size_t size_of(const char* block) { return *(size_t*)(block - ALIGNMENT); }

int cuMemAlloc_v2(char** made, size_t size) {
  CALL("allocate %zu\n", size);
  size_t total = (size / ALIGNMENT + 3) * ALIGNMENT;
  char* start = memset(aligned_alloc(ALIGNMENT, total), UNSET, total);
  *(size_t*)start = size;
  *made = start + ALIGNMENT;
  return current != &context || !size;
}

int cuMemFree_v2(char* block) {
  CALL("free\n");
  for (int at = 0; at < ALIGNMENT; ++at)
    if (block[size_of(block) + at] != (char)UNSET) abort();
  if (current != &context) abort();
  free(block - ALIGNMENT);
  return 0;
}

int cuMemcpyHtoD_v2(void* to, const void* from, size_t size) {
  CALL("upload %zu\n", size);
  memcpy(to, from, size);
  return current != &context || size > size_of(to);
}

int cuMemcpyDtoH_v2(void* to, const void* from, size_t size) {
  CALL("download %zu\n", size);
  memcpy(to, from, size);
  return current != &context || size > size_of(from);
}

enum { THREADS = 1024, STACK = 1 << 16 };
static ucontext_t scheduler, threads[THREADS];
static char stacks[THREADS][STACK], has_ended[THREADS];
static int group, lane, offers[THREADS];
static void (*kernel)(void**);
static void** arguments;

int gpu_group(void) { return group; }
int gpu_lane(void) { return lane; }
void gpu_barrier(int number) { swapcontext(&threads[lane], &scheduler); }

int gpu_shuffle(int mask, int value, int distance, int last) {
  offers[lane] = value;
  gpu_barrier(0);
  int source = lane % 32 + distance > last ? lane : lane + distance, taken = offers[source];
  if (mask != -1 || has_ended[source]) abort();
  gpu_barrier(0);
  return taken;
}

static void run_thread(void) { kernel(arguments); has_ended[lane] = 1; }

static void run_group(int size) {
  for (lane = 0; lane < size; ++lane) {
    getcontext(&threads[lane]);
    threads[lane].uc_stack = (stack_t){.ss_sp = stacks[lane], .ss_size = STACK};
    threads[lane].uc_link = &scheduler;
    makecontext(&threads[lane], run_thread, 0);
    has_ended[lane] = 0;
  }
  while (memchr(has_ended, 0, size))
    for (lane = size - 1; lane >= 0; --lane)
      if (!has_ended[lane]) swapcontext(&scheduler, &threads[lane]);
}

int cuLaunchKernel(const char* name, unsigned groups, unsigned rows, unsigned layers, unsigned size,
                   unsigned height, unsigned depth, unsigned shared, void* stream,
                   void** parameters, void** extra) {
  int64_t count = *(int64_t*)parameters[1], *record = *(int64_t**)parameters[0];
  CALL("launch %s: %u x %u for %lld\n", name, groups, size, (long long)count);
  if (getenv("KERNELS")) {
    char entry[1024];
    snprintf(entry, sizeof entry, "run_%s", name);
    *(void**)&kernel = dlsym(dlopen(getenv("KERNELS"), RTLD_NOW), entry);
    arguments = parameters;
    for (group = groups - 1; group >= 0; --group) run_group(size);
  } else {
    // Such a test's kernels take a float and then a buffer, whose first item gets that float added.
    **(float**)parameters[4] += *(float*)parameters[2];
    if (getenv("TRAP")) record[1] = 1, record[5] = 41, record[6] = 42;
  }
  return current != &context || rows * layers * height * depth != 1 || shared || stream || extra;
}
