#include "ingot_runtime/core/memory.h"

#if INGOT_HOSTED
#include <stdlib.h>
#endif

namespace ingot_rt {
namespace {

// Sits just before a block.
struct BlockHeader {
  void *start;
  Allocation links;
};

BlockHeader *HeaderOf(void *block) {
  return static_cast<BlockHeader *>(block) - 1;
}

} // namespace

INGOT_SHARED void *AllocateBlock(Env &env, int64_t bytes) {
  constexpr int64_t kOverhead = sizeof(BlockHeader) + kBufferAlignment - 1;
  const ingot_context &context = *env.context;
  if (!INGOT_HOSTED && !context.allocate) {
    Fail(env, INGOT_ERROR_MEMORY,
         "the model needs {} bytes, and the context has no allocator", {bytes});
    return nullptr;
  }

  void *start = nullptr;
  if (bytes >= 0 && bytes <= PTRDIFF_MAX - kOverhead) {
    const auto total = size_t(bytes + kOverhead);
    if (context.allocate)
      start = context.allocate(context.allocator_user, total);
#if INGOT_HOSTED
    else
      start = malloc(total);
#endif
  }
  if (!start) {
    Fail(env, INGOT_ERROR_MEMORY, "cannot allocate {} bytes", {bytes});
    return nullptr;
  }

  int8_t *block = static_cast<int8_t *>(start) + kOverhead;
  block -= reinterpret_cast<uintptr_t>(block) % kBufferAlignment;
  HeaderOf(block)->start = start;
  return block;
}

INGOT_SHARED void ReleaseBlock(const ingot_context *context, void *block) {
  if (!block)
    return;
  void *start = HeaderOf(block)->start;
  if (context && context->allocate) {
    // An arena needs no `release`.
    if (context->release)
      context->release(context->allocator_user, start);
    return;
  }
#if INGOT_HOSTED
  free(start);
#endif
}

INGOT_SHARED int8_t *Allocate(Env &env, int64_t bytes) {
  void *block = AllocateBlock(env, bytes);
  if (!block)
    return nullptr;
  Allocation *links = &HeaderOf(block)->links;
  *links = {nullptr, env.allocations, Release};
  if (links->next)
    links->next->previous = links;
  env.allocations = links;
  return static_cast<int8_t *>(block);
}

INGOT_SHARED void Release(Env &env, void *memory) {
  if (!memory)
    return;
  const Allocation &links = HeaderOf(memory)->links;
  (links.previous ? links.previous->next : env.allocations) = links.next;
  if (links.next)
    links.next->previous = links.previous;
  ReleaseBlock(env.context, memory);
}

} // namespace ingot_rt
