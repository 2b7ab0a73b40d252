/* Vector types, for the loops whose sums must stay in registers. They may be read from and written
 * to any address of their element type. */
#ifndef SR_LANES_H
#define SR_LANES_H

typedef double sr_doubles __attribute__((vector_size(32), aligned(8), may_alias));
typedef float sr_floats __attribute__((vector_size(32), aligned(4), may_alias));

/* Macros, because passing these types to a function would depend on the processor. */
#define SR_WIDENED(floats) ((sr_doubles){(floats)[0], (floats)[1], (floats)[2], (floats)[3]})
#define SR_TOTAL(doubles) (((doubles)[0] + (doubles)[1]) + ((doubles)[2] + (doubles)[3]))

#endif
