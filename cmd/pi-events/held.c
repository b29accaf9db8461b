#include "held.h"

#include "comm.h"
#include "emit.h"

#define WORK_TAGS "seq|launch|launch_dur|thread|nolaunch|replay|site|source|range|module|phase"
#define CALL_TAGS "blocks|lost|site|source"

/* Takes corr out of `tags`, and the tags that an earlier run added: the rest repeats from line to
 * line, and is shared. Only a line with one of the two signs has been through pi-events before. */
ALWAYS_INLINE int64_t take_corr(struct text *tags, const char *own_tags, const char *sign,
                                const char *other_sign)
{
    static struct buffer kept, dropped;
    const size_t whole = tags->len;
    const int64_t corr = tag_take_integer(tags, "corr", ABSENT);
    if (tag_is_set(*tags, sign) || tag_is_set(*tags, other_sign) ||
        (corr != ABSENT && tags->len == whole)) {
        dropped.len = kept.len = 0;
        buffer_format(&dropped, "%s%s", own_tags, corr == ABSENT ? "" : "|corr");
        add_tags_except(&kept, *tags, buffer_string(&dropped));
        buffer_room(&kept, RECORD_PADDING);
        *tags = buffer_text(&kept);
    }
    return corr;
}

static void take_work(struct events *events, const struct record *record)
{
    struct text tags = record->tags;
    const int64_t corr = take_corr(&tags, WORK_TAGS, "seq", "nolaunch");
    struct work work = {.start = record->start,
                        .end = record->start + record->dur,
                        .corr = corr,
                        .name = name_of_part(record->columns[COLUMN_NAME]),
                        .lane = record_lane(record),
                        .cycle = record_name(record, COLUMN_CYCLE),
                        .tags = name_of_part(tags),
                        .kind = record->kind};
    if (kind_in(work.kind, ONLY(KERNEL) | ONLY(COMM)) && is_comm_kernel(work.name))
        work.kind = KIND_COMM;
    VEC_PUSH(events->work, work);
}

static void take_call(struct events *events, const struct record *record)
{
    struct text tags = record->tags;
    const int64_t corr = take_corr(&tags, CALL_TAGS, "blocks", "lost");
    const name_id name = record_name(record, COLUMN_NAME);
    VEC_PUSH(events->calls, (struct call){.start = record->start,
                                          .end = record->start + record->dur,
                                          .corr = corr,
                                          .name = name,
                                          .thread = record_lane(record),
                                          .details = name_of_part(tags),
                                          .role = (uint8_t)call_role_of(name)});
}

static void hold_line(struct held *held, const struct record *record, bool counts,
                      struct text added)
{
    const struct text rest = text_between(record->columns[COLUMN_DUR].at, text_end(record->line));
    const struct line_header header = {
        record->start,
        (uint32_t)(rest.len + added.len),
        record->trace,
        record->kind == KIND_OTHER ? name_of(record->columns[COLUMN_KIND]) : NO_NAME,
        (uint8_t)record->kind,
        counts};
    char *room = spool_add(&held->lines, sizeof header + header.len);
    memcpy(room, &header, sizeof header);
    memcpy(room + sizeof header, rest.at, rest.len);
    if (added.len)
        memcpy(room + sizeof header + rest.len, added.at, added.len);
    held->line_count++;
}

void held_take(struct held *held, const struct record *record)
{
    struct events *events = VEC_REACH(held->traces, record->trace);
    events->is_cut |=
        record->kind == KIND_NOTE && text_is(record->columns[COLUMN_NAME], "truncated");
    if (record->kind == KIND_META)
        notice_profiler(&events->profiler, record);
    const bool is_event = kind_in(record->kind, EVENT_KINDS);
    struct text why = is_event && record->tags.len ? tag_text(record->tags, "ignored") : NO_TEXT;
    struct text added = NO_TEXT;
    if (is_event && !why.len && record->dur < 0 && record->dur != ABSENT) {
        added = text_of("\tignored=negative-duration");
        why = text_after(added, strlen("\tignored="));
    }
    if (why.len)
        tally_add(&events->ignored, name_of(why), 1);
    const bool counts = is_event && !why.len && record->start != ABSENT;
    if (counts)
        clock_observe(events, record->start);
    const bool is_plain =
        counts && record_on_host(record) && text_is(record->columns[COLUMN_CYCLE], "-");
    events->host.keeps_tags = true;
    if (counts && kind_in(record->kind, GPU_KINDS))
        take_work(events, record);
    else if (is_plain && record->kind == KIND_API)
        take_call(events, record);
    else if (is_plain)
        host_add(&events->host, record);
    else
        hold_line(held, record, counts, added);
}
