#include "launch.h"

static uint32_t find_thread(struct text place)
{
    return tag_name(place, "thread");
}

static struct launch launch_in_any_order(const struct stream *stream, struct text tags)
{
    const name_id thread = tag_name(tags, "thread");
    const struct launch launch = {
        tag_integer(tags, "seq", ABSENT), tag_integer(tags, "launch", ABSENT),
        tag_integer(tags, "launch_dur", 0), thread, thread ? name_of(tags) : NO_NAME};
    if (launch.seq == ABSENT)
        stream_refuse(stream,
                      "GPU work without a seq tag is not in launch order; put pi-events first");
    return launch;
}

/* pi-events writes its tags together, from seq on. */
struct launch launch_of(const struct stream *stream, const struct record *record)
{
    static struct name_memo threads;
    const struct text seq = tag_text(record->tags, "seq");
    struct text rest =
        seq.len ? text_between(seq.at - strlen("\tseq="), text_end(record->tags)) : NO_TEXT;
    struct launch launch = {.seq = tag_take_integer(&rest, "seq", ABSENT)};
    launch.start = tag_take_integer(&rest, "launch", ABSENT);
    launch.dur = tag_take_integer(&rest, "launch_dur", ABSENT);
    if (launch.start == ABSENT || launch.dur == ABSENT || !text_starts(rest, "\tthread="))
        return launch_in_any_order(stream, record->tags);
    launch.place = name_of_part(rest);
    launch.thread = name_recall(&threads, launch.place, find_thread);
    return launch;
}
