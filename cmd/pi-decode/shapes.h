/* Reads events by their layout. A trace has millions of events but few layouts, so jsmn takes
 * apart the first of each, and later ones are read by comparing the bytes between their values.
 * A stencil, where one fits, does that for several values at once. */
#ifndef PI_SHAPES_H
#define PI_SHAPES_H

#include "fields.h"
#include "tokens.h"

/* A zeroed one knows no layout. */
struct shapes {
    VEC(struct shape_step) steps;
    struct buffer literals;
    VEC(struct layout) layouts;
    uint32_t last_layout;
    struct tokens tokens;
};

/* Reads the event at the start of `text`; false unless it is whole, valid and of a known layout. */
bool shapes_match(struct shapes *shapes, struct text text, struct event *event);
/* Reads the valid object `text` with jsmn, and remembers its layout if `learn`. */
bool shapes_parse(struct shapes *shapes, struct text text, bool learn, struct event *event);
void shapes_free(struct shapes *shapes);

#endif
