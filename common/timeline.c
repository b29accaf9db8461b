/* An operation's own tags give its launch call, so the answer does not depend on the call's line
 * being in the stream. Where the line is there, the two become one call. */
#include "timeline.h"

#include "launch.h"

static uint32_t about_for(struct timeline *timeline, const struct record *record, name_id place)
{
    struct about about = {.amounts = NO_AMOUNTS};
    uint64_t key = place;
    if (kind_in(record->kind, GPU_KINDS) &&
        (record->kind != KIND_KERNEL || record->dur >= NOTABLE_KERNEL)) {
        const bool is_copy = record->kind == KIND_COPY;
        const struct text direction = is_copy ? tag_text(record->tags, "direction") : NO_TEXT;
        about.amounts = amounts_of(record);
        about.is_pageable = is_copy && text_has(record->columns[COLUMN_NAME], "Pageable");
        about.is_upload = text_is(direction, "HtoD");
        about.is_readback = text_is(direction, "DtoH");
        key = amounts_key(map_fold(map_pair(place, name_of_part(direction)), about.is_pageable),
                          about.amounts);
    }
    const uint32_t index = map_claim(&timeline->about_by_tags, key, timeline->abouts.len);
    if (index == timeline->abouts.len) {
        const struct text tags = name_text(place);
        about.site = tag_name(tags, "site");
        about.source = tag_name(tags, "source");
        about.is_backward = text_is(tag_text(tags, "phase"), "backward");
        about.is_replayed = tag_is_set(tags, "replay");
        VEC_PUSH(timeline->abouts, about);
    }
    return index;
}

static bool same_call(const struct call *a, const struct call *b)
{
    return a->start == b->start && a->corr == b->corr && a->thread == b->thread &&
           (a->launches || b->launches);
}

static void add_op(struct timeline *timeline, const struct stream *stream,
                   const struct record *record)
{
    const struct launch launch = launch_of(stream, record);
    struct text tags = record->tags;
    struct gpu_op op = {.start = record->start,
                        .end = record->start + record->dur,
                        .corr = tag_take_integer(&tags, "corr", ABSENT),
                        .name = name_of_part(record->columns[COLUMN_NAME]),
                        .lane = record_lane(record),
                        .about = about_for(timeline, record, launch.place),
                        .seq = (uint32_t)launch.seq,
                        .call = NO_INDEX,
                        .after = NO_INDEX,
                        .waits_for = NO_INDEX,
                        .kind = (uint8_t)record->kind};
    if (launch.start != ABSENT) {
        const bool is_replayed = timeline->abouts.at[op.about].is_replayed;
        const struct call call = {.start = launch.start,
                                  .end = launch.start + MAX(launch.dur, 0),
                                  .corr = op.corr,
                                  .thread = launch.thread,
                                  .about = op.about,
                                  .awaited = (uint32_t)timeline->calls.len,
                                  .role = is_replayed ? CALL_GRAPH_LAUNCH : CALL_LAUNCH,
                                  .launches = true};
        if (!timeline->calls.len || !same_call(&VEC_LAST(timeline->calls), &call) ||
            !VEC_LAST(timeline->calls).launches)
            VEC_PUSH(timeline->calls, call);
        op.call = (uint32_t)timeline->calls.len - 1;
    }
    VEC_PUSH(timeline->ops, op);
}

static void add_call(struct timeline *timeline, const struct record *record)
{
    const name_id name = record_name(record, COLUMN_NAME);
    const enum call_role role = call_role_of(name);
    const struct text blocks =
        role == CALL_LAUNCH || role == CALL_OTHER ? NO_TEXT : tag_text(record->tags, "blocks");
    const bool lost = role_is_launch(role) && tag_is_set(record->tags, "lost");
    if (!blocks.len && !lost && record->dur < NOTABLE_CALL && role != CALL_WAIT_EVENT)
        return;
    timeline->has_wait_calls |= role == CALL_WAIT_EVENT;
    timeline->has_lost_calls |= lost;
    const enum host_wait waits = !blocks.len                 ? WAITS_NOT
                                 : text_is(blocks, "copy")   ? WAITS_COPY
                                 : text_is(blocks, "device") ? WAITS_DEVICE
                                                             : WAITS_STREAM;
    const char *site = blocks.len ? text_end(blocks) : text_end(record->tags);
    VEC_PUSH(
        timeline->calls,
        (struct call){.start = record->start,
                      .end = record->start + record->dur,
                      .corr = tag_integer(record->tags, "corr", ABSENT),
                      .name = name,
                      .thread = record_lane(record),
                      .about = about_for(timeline, record,
                                         name_of_part(text_between(site, text_end(record->tags)))),
                      .awaited = (uint32_t)timeline->calls.len,
                      .role = (uint8_t)role,
                      .waits = (uint8_t)waits,
                      .lost = lost});
}

static void add_wait(struct timeline *timeline, const struct record *record)
{
    struct wait_record wait = {tag_integer(record->tags, "corr", ABSENT),
                               tag_integer(record->tags, "on_corr", -1),
                               name_of(record->columns[COLUMN_LANE]), NO_NAME};
    const struct text on_stream = tag_text(record->tags, "on_stream");
    if (on_stream.len && !text_is(on_stream, "-1")) {
        struct buffer lane = {0};
        buffer_format(&lane, "%s.%.*s", name_string(gpu_of_lane(wait.lane)), TEXT_ARG(on_stream));
        wait.on_lane = name_of(buffer_text(&lane));
        VEC_FREE(lane);
    }
    VEC_PUSH(timeline->waits, wait);
}

static void reopen(struct timeline *timeline)
{
    FOR_EACH (struct call, call, timeline->calls) {
        call->awaited = (uint32_t)(call - timeline->calls.at);
        call->waits = call->waits == WAITS_QUEUE ? WAITS_NOT : call->waits;
    }
    FOR_EACH (struct gpu_op, op, timeline->ops)
        op->waits_for = NO_INDEX;
    timeline->gpus.len = timeline->by_end.len = 0;
    timeline->is_finished = false;
}

void timeline_add(struct timeline *timeline, const struct stream *stream,
                  const struct record *record)
{
    if (timeline->is_finished)
        reopen(timeline);
    timeline->has_call_records |= record->kind == KIND_API;
    if (record->kind == KIND_API)
        add_call(timeline, record);
    else if (record->kind == KIND_WAIT)
        add_wait(timeline, record);
    else
        add_op(timeline, stream, record);
}

static bool call_precedes(const struct call *a, const struct call *b)
{
    ORDER_BY(a->start, b->start);
    ORDER_BY(a->corr, b->corr);
    ORDER_BY_NAME(a->thread, b->thread);
    ORDER_BY(b->launches, a->launches);
    ORDER_BY(b->end, a->end);
    return name_compare(a->name, b->name) < 0;
}
DEFINE_SORT(sort_calls, struct call, call_precedes)

/* Until here, `awaited` holds each call's number in the input. */
static void merge_calls(struct timeline *timeline)
{
    uint32_t *renumbered = NEW(uint32_t, timeline->calls.len);
    sort_calls(timeline->calls.at, timeline->calls.len);
    uint32_t kept = 0;
    FOR_EACH (const struct call, each, timeline->calls) {
        const struct call call = *each;
        struct call *last = kept ? &timeline->calls.at[kept - 1] : NULL;
        if (!last || !same_call(last, &call)) {
            last = &timeline->calls.at[kept++];
            *last = call;
        } else if (call.name) {
            last->name = call.name;
            last->role = call.role;
            last->waits = call.waits;
        }
        last->awaited = NO_INDEX;
        renumbered[call.awaited] = kept - 1;
    }
    timeline->calls.len = kept;
    FOR_EACH (struct gpu_op, op, timeline->ops)
        op->call = op->call == NO_INDEX ? NO_INDEX : renumbered[op->call];
    memory_free(renumbered);
}

static bool seq_precedes(const struct gpu_op *a, const struct gpu_op *b)
{
    if (a->lane != b->lane)
        ORDER_BY_NAME(gpu_of_lane(a->lane), gpu_of_lane(b->lane));
    ORDER_BY(a->seq, b->seq);
    ORDER_BY(a->start, b->start);
    return name_compare(a->name, b->name) < 0;
}
DEFINE_SORT(sort_by_seq, struct gpu_op, seq_precedes)

/* `after` holds how many calls come before each operation. */
static bool call_order_precedes(const struct gpu_op *a, const struct gpu_op *b)
{
    return a->after < b->after;
}
DEFINE_SORT(sort_by_call, struct gpu_op, call_order_precedes)

static bool wait_precedes(const struct wait_record *a, const struct wait_record *b)
{
    ORDER_BY(a->corr, b->corr);
    ORDER_BY(a->on_corr, b->on_corr);
    return name_compare(a->lane, b->lane) < 0;
}
DEFINE_SORT(sort_waits, struct wait_record, wait_precedes)

void timeline_finish(struct timeline *timeline)
{
    merge_calls(timeline);
    sort_waits(timeline->waits.at, timeline->waits.len);
    sort_by_seq(timeline->ops.at, timeline->ops.len);
    uint32_t calls_before = 0;
    FOR_EACH (struct gpu_op, op, timeline->ops) {
        if (!timeline->gpus.len || VEC_LAST(timeline->gpus) != gpu_of_lane(op->lane)) {
            VEC_PUSH(timeline->gpus, gpu_of_lane(op->lane));
            calls_before = 0;
        }
        op->after = calls_before = MAX(calls_before, op->call + 1);
    }
    if (timeline->gpus.len > 1)
        sort_by_call(timeline->ops.at, timeline->ops.len);
    timeline_link(timeline);
    timeline->is_finished = true;
}

void timeline_free(struct timeline *timeline)
{
    VEC_FREE(timeline->ops);
    VEC_FREE(timeline->calls);
    VEC_FREE(timeline->abouts);
    VEC_FREE(timeline->waits);
    VEC_FREE(timeline->gpus);
    VEC_FREE(timeline->by_end);
    map_free(&timeline->about_by_tags);
}
