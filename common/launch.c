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

/* The number in the tag between two tabs; ABSENT unless it has that key and 1 to 16 digits. */
ALWAYS_INLINE int64_t plain_tag(const char *tab, const char *next_tab, const char *key)
{
    const size_t digits = (size_t)(next_tab - tab) - strlen(key) - 2;
    if (digits - 1 >= 16 || memcmp(tab + 1, key, strlen(key)) != 0 || tab[strlen(key) + 1] != '=' ||
        bytes_not_digits(next_tab - 16) >> (16 - digits))
        return ABSENT;
    return (int64_t)number_before(next_tab, digits);
}

/* pi-events writes seq, launch, launch_dur and thread in a row, so one look finds their tabs. */
struct launch launch_of(const struct stream *stream, const struct record *record)
{
    static struct name_memo threads;
    const char *tabs[4] = {tag_start(record->tags, "seq")}, *end = text_end(record->tags);
    uint64_t mask = tabs[0] ? mask_matching(tabs[0], '\t') : 0;
#pragma GCC unroll 3
    for (size_t i = 1; i < COUNT_OF(tabs); i++) {
        if (!(mask &= mask - 1))
            return launch_in_any_order(stream, record->tags);
        tabs[i] = tabs[0] + (uint32_t)__builtin_ctzll(mask);
    }
    struct launch launch = {.seq = plain_tag(tabs[0], tabs[1], "seq"),
                            .start = plain_tag(tabs[1], tabs[2], "launch"),
                            .dur = plain_tag(tabs[2], tabs[3], "launch_dur")};
    if (launch.seq == ABSENT || launch.start == ABSENT || launch.dur == ABSENT || tabs[3] > end ||
        !text_starts(text_between(tabs[3], end), "\tthread="))
        return launch_in_any_order(stream, record->tags);
    launch.place = name_of_part(text_between(tabs[3], end));
    launch.thread = name_recall(&threads, launch.place, find_thread);
    return launch;
}
