/* What pi-events has added to the line of a GPU operation. */
#ifndef PI_LAUNCH_H
#define PI_LAUNCH_H

#include "stream.h"

struct launch {
    int64_t seq;
    int64_t start, dur; /* of the call; ABSENT and 0 without one */
    name_id thread;
    /* The tags from `thread` to the end of the line, which say where the call was made and which
     * many lines share. All its tags if they are out of order, and NO_NAME without a thread. */
    name_id place;
};

/* Ends the program if the operation has not been through pi-events. */
struct launch launch_of(const struct stream *stream, const struct record *record);

#endif
