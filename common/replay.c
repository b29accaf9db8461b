/* Everything starts when the last of the things it depends on allows. The dependency that was last
 * in the recording keeps its recorded delay; the others get the trace's ordinary delay, or less if
 * the recording leaves no room for it. So a replay without a change gives the recorded times.
 *
 * A line of the host does its recorded work between calls. A call that blocks ends when what it
 * awaits does, and a launch when the queue has room for it. */
#include "replay.h"

#define QUEUE_DEPTH 1024
/* A blocking copy that starts later than this was not being staged, but waiting for something. */
#define LONGEST_STAGING (2 * MILLISECOND)
/* What a blocking call costs when it has nothing to wait for. */
#define IDLE_CALL (4 * MICROSECOND)

/* The end of a line's latest call: as recorded, as the line's pace moves that, and now. */
struct line_state {
    int64_t then, paced, now;
    uint32_t call;
    size_t pace_hint;
};

struct player {
    struct replay *replay;
    const struct plan *plan;
    const struct timeline *timeline;
    struct line_state *lines;
    uint32_t next_op, ends_last_then, ends_last_now; /* among the operations so far */
    uint32_t queue[QUEUE_DEPTH];                     /* an operation of each recent launch */
    size_t launches;
};

static bool goes_on(const struct plan *plan, uint32_t call)
{
    return plan->call_goes_on.len && plan->call_goes_on.at[call];
}

/* The earliest start so far, and the operation that forces it. */
struct bound {
    int64_t time;
    uint32_t op;
};

static void raise_bound(struct bound *bound, int64_t time, uint32_t op)
{
    if (time > bound->time)
        *bound = (struct bound){time, op};
}

static void play_op(struct player *player, uint32_t index)
{
    const struct timeline *timeline = player->timeline;
    struct replay *replay = player->replay;
    const struct gpu_op *op = &timeline->ops.at[index], *last = op_last_dependency(timeline, op);
    const struct call *call = op_call(timeline, op);
    const int64_t submitted = op_submitted(timeline, op);
    const bool host_was_last = call && (!last || submitted + timeline->launch_delay > last->end);
    struct bound start = {call || last ? INT64_MIN : op->start, NO_INDEX};
    if (call) {
        const struct interval now = replay->calls.at[op->call];
        const int64_t delay = op->start - submitted;
        const int64_t at =
            submitted <= call->start ? now.start + submitted - call->start
            : submitted == call->end
                ? now.end
                : now.start + scaled(submitted - call->start,
                                     ratio(now.end - now.start, call->end - call->start));
        raise_bound(
            &start,
            at + (host_was_last && !(goes_on(player->plan, op->call) && delay <= LONGEST_STAGING)
                      ? delay
                      : MIN(delay, timeline->launch_delay)),
            NO_INDEX);
    }
    const uint32_t dependencies[] = {op->after, op->waits_for};
#pragma GCC unroll 2
    for (size_t i = 0; i < COUNT_OF(dependencies); i++) {
        if (dependencies[i] == NO_INDEX)
            continue;
        const struct gpu_op *before = &timeline->ops.at[dependencies[i]];
        const struct interval now = replay->ops.at[dependencies[i]];
        const int64_t gap = op->start - before->end, delay = before == last && !host_was_last
                                                                 ? gap
                                                                 : MIN(gap, timeline->device_gap);
        /* An overlap shrinks with the operation that it overlaps. */
        raise_bound(
            &start,
            now.end + (delay < 0 && before->end > before->start
                           ? scaled(delay, ratio(now.end - now.start, before->end - before->start))
                           : delay),
            dependencies[i]);
    }
    const int64_t length = op->end - op->start;
    const struct plan *plan = player->plan;
    start.time = MIN(start.time, NUMBER_LIMIT);
    replay->ops.at[index] = (struct interval){
        start.time,
        start.time + (plan->op_factors.len ? scaled(length, plan->op_factors.at[index]) : length)};
    replay->op_held_by.at[index] = start.op;
    if (op->end >= timeline->ops.at[player->ends_last_then].end)
        player->ends_last_then = index;
    if (replay->ops.at[index].end >= replay->ops.at[player->ends_last_now].end)
        player->ends_last_now = index;
}

static void play_ops_until(struct player *player, size_t calls)
{
    while (player->next_op < player->timeline->ops.len &&
           player->timeline->ops.at[player->next_op].call + 1 <= calls)
        play_op(player, player->next_op++);
}

static struct bound end_of_wait(const struct player *player, const struct call *call,
                                const struct pace *pace, size_t hint, int64_t start)
{
    const struct timeline *timeline = player->timeline;
    const struct replay *replay = player->replay;
    const int64_t awaited_end = timeline->ops.at[call->awaited].end,
                  length = call->end - call->start;
    const int64_t own_from = pace_time(pace, CLAMP(awaited_end, call->start, call->end), &hint);
    const int64_t own_time = pace_time(pace, call->end, &hint) - own_from;
    const int64_t delay = awaited_end > call->end ? call->end - awaited_end : own_time;
    struct bound end = {
        start + MAX(own_time, awaited_end > call->start ? MIN(length, IDLE_CALL) : 0), NO_INDEX};
    raise_bound(&end, replay->ops.at[call->awaited].end + delay, call->awaited);
    if (call->waits == WAITS_DEVICE && timeline->ops.at[player->ends_last_then].end <= awaited_end)
        raise_bound(&end, replay->ops.at[player->ends_last_now].end + delay, player->ends_last_now);
    return end;
}

static void wait_for_queue(struct player *player, const struct call *call, struct bound *end)
{
    uint32_t *oldest = &player->queue[player->launches % QUEUE_DEPTH];
    if (player->launches++ >= QUEUE_DEPTH && player->timeline->ops.at[*oldest].start <= call->end)
        raise_bound(end, player->replay->ops.at[*oldest].start, NO_INDEX);
    *oldest = player->next_op;
}

static int64_t time_in_call(const struct replay *replay, uint32_t index, int64_t time)
{
    const struct call *call = &replay->plan->timeline->calls.at[index];
    const struct interval now = replay->calls.at[index];
    return now.start +
           scaled(time - call->start, ratio(now.end - now.start, call->end - call->start));
}

static void play_call(struct player *player, uint32_t index)
{
    struct replay *replay = player->replay;
    const struct call *call = &player->timeline->calls.at[index];
    const uint32_t line = player->plan->lines->line_of_call.at[index];
    struct line_state *state = &player->lines[line == FOLLOWS_MAIN ? 0 : line];
    const struct pace *pace = plan_pace(player->plan, line == FOLLOWS_MAIN ? 0 : line);
    const bool leads = line != FOLLOWS_MAIN && call->start >= state->then;
    const int64_t paced_start = pace_time(pace, call->start, &state->pace_hint),
                  paced_end = pace_time(pace, call->end, &state->pace_hint);
    const int64_t start = call->start < state->then ? time_in_call(replay, state->call, call->start)
                                                    : state->now + paced_start - state->paced;
    struct bound end = {start + paced_end - paced_start, NO_INDEX};
    replay->calls.at[index] = (struct interval){start, end.time};
    if (call->waits == WAITS_COPY)
        play_ops_until(player, index + 1);
    if (goes_on(player->plan, index))
        end.time = MIN(end.time, start + IDLE_CALL);
    else if (call->awaited != NO_INDEX)
        end = end_of_wait(player, call, plan_pace(player->plan, line), state->pace_hint, start);
    if (call->launches && player->next_op < player->timeline->ops.len)
        wait_for_queue(player, call, &end);
    replay->calls.at[index].end = MIN(end.time, NUMBER_LIMIT);
    replay->call_held_by.at[index] = end.op;
    if (leads)
        *state = (struct line_state){call->end, paced_end, replay->calls.at[index].end, index,
                                     state->pace_hint};
    play_ops_until(player, index + 1);
}

/* A time before all of a line's changes and calls, which therefore stays where it is. */
static int64_t line_origin(const struct plan *plan, uint32_t line)
{
    const struct pace *pace = plan_pace(plan, line);
    const int64_t first_call = plan->timeline->calls.len ? plan->timeline->calls.at[0].start : 0;
    return pace->steps.len ? MIN(pace->steps.at[0].from, first_call) : first_call;
}

void replay_run(struct replay *replay, const struct plan *plan)
{
    const struct timeline *timeline = plan->timeline;
    struct player player = {.replay = replay,
                            .plan = plan,
                            .timeline = timeline,
                            .lines = NEW(struct line_state, plan->lines->calls.len)};
    replay->plan = plan;
    VEC_EXTEND(replay->ops, timeline->ops.len);
    VEC_EXTEND(replay->op_held_by, timeline->ops.len);
    VEC_EXTEND(replay->gpu_done, timeline->ops.len);
    VEC_EXTEND(replay->calls, timeline->calls.len);
    VEC_EXTEND(replay->call_held_by, timeline->calls.len);
    for (uint32_t line = 0; line < plan->lines->calls.len; line++)
        player.lines[line].then = player.lines[line].paced = player.lines[line].now =
            line_origin(plan, line);
    play_ops_until(&player, 0);
    for (uint32_t index = 0; index < timeline->calls.len; index++)
        play_call(&player, index);
    memory_free(player.lines);
    int64_t done = INT64_MIN;
    for (size_t i = 0; i < timeline->ops.len; i++)
        replay->gpu_done.at[i] = done = MAX(done, replay->ops.at[timeline->by_end.at[i].index].end);
}

static int64_t time_on_line(const struct replay *replay, uint32_t line, int64_t time)
{
    const struct timeline *timeline = replay->plan->timeline;
    const index_list *calls = &replay->plan->lines->calls.at[line];
    size_t begun, hint = 0;
    COUNT_WHILE(begun, calls->len, timeline->calls.at[calls->at[probe]].start <= time);
    /* A short call may lie inside a long one. */
    while (begun > 1 && timeline->calls.at[calls->at[begun - 2]].end >
                            timeline->calls.at[calls->at[begun - 1]].end)
        begun--;
    const uint32_t index = begun ? calls->at[begun - 1] : 0;
    if (begun && time < timeline->calls.at[index].end)
        return time_in_call(replay, index, time);
    const int64_t then =
        begun ? timeline->calls.at[index].end : MIN(time, line_origin(replay->plan, line));
    const struct pace *pace = plan_pace(replay->plan, line);
    const int64_t paced_then = pace_time(pace, then, &hint);
    return (begun ? replay->calls.at[index].end : then) + pace_time(pace, time, &hint) - paced_then;
}

int64_t replay_host_time(const struct replay *replay, name_id thread, int64_t time)
{
    const uint32_t line = line_of_thread(replay->plan->lines, thread);
    return time_on_line(replay, line == FOLLOWS_MAIN ? 0 : line, time);
}

int64_t replay_gpu_time(const struct replay *replay, int64_t time)
{
    const keyed_list *by_end = &replay->plan->timeline->by_end;
    const size_t ended = keyed_count_until(by_end, time);
    const int64_t now =
        ended ? replay->gpu_done.at[ended - 1] + time - by_end->at[ended - 1].key : time;
    return ended < by_end->len ? MIN(now, replay->gpu_done.at[ended]) : now;
}

int64_t replay_end(const struct replay *replay, int64_t end)
{
    const struct timeline *timeline = replay->plan->timeline;
    const bool gpu_ends_it = timeline->ops.len && VEC_LAST(timeline->by_end).key >= end;
    int64_t now = timeline->ops.len ? VEC_LAST(replay->gpu_done) : INT64_MIN;
    FOR_EACH (const index_list, calls, replay->plan->lines->calls)
        now = calls->len ? MAX(now, replay->calls.at[VEC_LAST(*calls)].end) : now;
    return gpu_ends_it ? now : MAX(now, time_on_line(replay, 0, end));
}

void replay_free(struct replay *replay)
{
    VEC_FREE(replay->ops);
    VEC_FREE(replay->calls);
    VEC_FREE(replay->op_held_by);
    VEC_FREE(replay->call_held_by);
    VEC_FREE(replay->gpu_done);
}
