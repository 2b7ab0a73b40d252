#include "core/memory.h"

#include <stdint.h>
#include <stdlib.h>

#ifdef __linux__
#include <sys/mman.h>
#endif

/* Under the address sanitizer each piece is its own allocation, so that overruns are seen. */
#ifdef __SANITIZE_ADDRESS__
enum { ALIGNMENT = 1, SMALLEST_CHUNK = 0, KEEP_SPARES = 0 };
#else
enum { ALIGNMENT = 64, SMALLEST_CHUNK = 1 << 15, KEEP_SPARES = 1 };
#endif

struct sr_chunk {
  sr_chunk *previous;
  size_t size;
  char *bytes;
};

enum { HEADER = 64 };

void sr_prefer_large_pages(void *memory, size_t bytes) {
#ifdef MADV_HUGEPAGE
  const size_t page = (size_t)2 << 20, skipped = (page - (uintptr_t)memory % page) % page;
  if (bytes >= skipped + page)
    madvise((char *)memory + skipped, (bytes - skipped) / page * page, MADV_HUGEPAGE);
#else
  (void)memory;
  (void)bytes;
#endif
}

static void free_chunks(sr_chunk **list) {
  while (*list) {
    sr_chunk *chunk = *list;
    *list = chunk->previous;
    free(chunk);
  }
}

/* The smallest spare that is large enough, unlinked. */
static sr_chunk *reuse_spare(sr_arena *arena, size_t size) {
  sr_chunk **best = NULL;
  for (sr_chunk **link = &arena->spare; *link; link = &(*link)->previous)
    if ((*link)->size >= size && (!best || (*link)->size < (*best)->size)) best = link;
  if (!best) return NULL;
  sr_chunk *chunk = *best;
  *best = chunk->previous;
  return chunk;
}

static sr_chunk *new_chunk(size_t size) {
  sr_chunk *chunk = malloc(HEADER + ALIGNMENT - 1 + size);
  if (!chunk) return NULL;
  char *start = (char *)chunk + HEADER;
  chunk->bytes = start + (ALIGNMENT - (uintptr_t)start % ALIGNMENT) % ALIGNMENT;
  chunk->size = size;
  sr_prefer_large_pages(chunk->bytes, size);
  return chunk;
}

void *sr_arena_take(sr_arena *arena, size_t count, size_t size) {
  if (size && count > SIZE_MAX / 4 / size) return NULL;
  const size_t bytes = (count * size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
  if (!arena->current || arena->current->size - arena->used < bytes) {
    sr_chunk *chunk = reuse_spare(arena, bytes);
    if (!chunk) {
      /* A large request that no spare fits means that the work has changed shape. */
      if (bytes > SMALLEST_CHUNK) free_chunks(&arena->spare);
      chunk = new_chunk(bytes > SMALLEST_CHUNK ? bytes : SMALLEST_CHUNK);
    }
    if (!chunk) return NULL;
    chunk->previous = arena->current;
    arena->current = chunk;
    arena->used = 0;
  }
  void *piece = arena->current->bytes + arena->used;
  arena->used += bytes;
  return piece;
}

sr_mark sr_arena_mark(const sr_arena *arena) {
  return (sr_mark){arena->current, arena->used};
}

void sr_arena_release(sr_arena *arena, sr_mark mark) {
  while (arena->current != mark.chunk) {
    sr_chunk *chunk = arena->current;
    arena->current = chunk->previous;
    chunk->previous = arena->spare;
    arena->spare = chunk;
  }
  arena->used = mark.used;
  if (!KEEP_SPARES) free_chunks(&arena->spare);
}

void sr_arena_free(sr_arena *arena) {
  free_chunks(&arena->current);
  free_chunks(&arena->spare);
  arena->used = 0;
}
