/* What pi-events has added to the line of a GPU operation. */
#ifndef PI_LAUNCH_H
#define PI_LAUNCH_H

#include "stream.h"

struct launch {
    int64_t seq;
    int64_t start, dur; /* of the call; ABSENT and 0 without one */
    name_id thread;
    /* Tags that many lines share: `thread`, and those that say where the call was made. They are
     * the end of the line. */
    name_id place;
};

/* Ends the program if the operation has not been through pi-events. */
struct launch launch_of(const struct stream *stream, const struct record *record);

#endif
