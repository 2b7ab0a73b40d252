/* Arenas: memory is taken piece by piece and given back all at once, so a fit that is abandoned
 * halfway leaks nothing. */
#ifndef SR_MEMORY_H
#define SR_MEMORY_H

#include <stddef.h>

typedef struct sr_chunk sr_chunk;

/* All zeros is an empty arena. One thread uses an arena at a time. */
typedef struct {
  sr_chunk *current;
  sr_chunk *spare; /* released chunks, reused so that each fold does not fault in fresh pages */
  size_t used;     /* bytes taken from the current chunk */
} sr_arena;

typedef struct {
  const sr_chunk *chunk;
  size_t used;
} sr_mark;

/* Uninitialised memory aligned to 64 bytes, or NULL when there is none. */
void *sr_arena_take(sr_arena *arena, size_t count, size_t size);

sr_mark sr_arena_mark(const sr_arena *arena);

/* Gives back everything taken since the mark. */
void sr_arena_release(sr_arena *arena, sr_mark mark);

void sr_arena_free(sr_arena *arena);

/* Asks Linux to back fresh memory with large pages: faulting in small ones can cost more than
 * filling them. */
void sr_prefer_large_pages(void *memory, size_t bytes);

#endif
