/* How fast host time passes, stretch by stretch, after some of it has been scaled. */
#ifndef PI_PACE_H
#define PI_PACE_H

#include "intervals.h"
#include "sort.h"

/* A zeroed one changes nothing. */
struct pace {
    VEC(struct pace_step {
        int64_t from;
        double factor;  /* until the next step */
        int64_t gained; /* by `from` */
    }) steps;
};

/* Multiplies the time within `stretches`, which must be united. */
void pace_scale(struct pace *pace, const interval_list *stretches, double factor);
struct pace pace_of_both(const struct pace *a, const struct pace *b);

static inline int64_t pace_gained_by(const struct pace_step *step, int64_t time)
{
    if (step->factor == 0 || step->factor == 1)
        return step->gained + (step->factor == 0 ? time - step->from : 0);
    const int64_t gained =
        step->gained + (time - step->from) - scaled(time - step->from, step->factor);
    return MAX(gained, -NUMBER_LIMIT / 4);
}

/* Where a moment falls once the time before it has been scaled. `hint` speeds up a series of nearby
 * questions; start it at 0. */
ALWAYS_INLINE int64_t pace_time(const struct pace *pace, int64_t time, size_t *hint)
{
    COUNT_NEAR(*hint, pace->steps.len, pace->steps.at[probe].from <= time);
    return *hint ? time - pace_gained_by(&pace->steps.at[*hint - 1], time) : time;
}

#endif
