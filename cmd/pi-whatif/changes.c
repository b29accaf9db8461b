/* Turns --scale and --no-sync into a plan. A span of the host that is scaled takes everything
 * inside it along, and spans that nest are scaled once. */
#include "whatif.h"

#define LARGEST_FACTOR 1000

struct change parse_scale(const char *text)
{
    const char *equals = strrchr(text, '=');
    int64_t millionths;
    if (!equals || !decimal_to_integer(text_of(equals + 1), 6, &millionths) || millionths < 0 ||
        millionths / 1000000 > LARGEST_FACTOR)
        die(STATUS_USAGE,
            "--scale: '%s' does not end in a factor from 0 to %d; write KIND[:REGEX]=FACTOR, such "
            "as kernel=0.5",
            text, LARGEST_FACTOR);
    struct text regex = text_between(text, equals);
    const struct text word = text_split(&regex, ':');
    struct change change = {text, CHANGE_SCALE, 0, NULL, ratio(millionths, 1000000), false};
    for (enum kind kind = 0; kind < KIND_COUNT; kind++)
        change.kinds |=
            text_equal(word, kind_word(kind)) ? KIND_BIT(kind) & (GPU_KINDS | HOST_KINDS) : 0;
    if (!change.kinds && (!text_is(word, "host") || regex.len))
        die(STATUS_USAGE,
            "--scale: '%.*s' is not a kind to scale; use kernel, comm, copy, set, api, op, "
            "range or py, or host without a pattern",
            TEXT_ARG(word));
    if (regex.len)
        change.pattern = pattern_compile("--scale", name_string(name_of(regex)));
    return change;
}

static bool applies(const struct change *change, enum kind kind, name_id name)
{
    return change->what == CHANGE_SCALE && kind_in(kind, change->kinds) &&
           (!change->pattern || pattern_matches(change->pattern, name));
}

void notice_span(struct trace *trace, const change_list *changes, const struct event_line *event)
{
    FOR_EACH (const struct change, change, *changes)
        if (kind_in(event->form->kind, change->kinds) && event->form->is_on_host &&
            applies(change, event->form->kind, name_of(event_record(event).columns[COLUMN_NAME])))
            VEC_PUSH(trace->spans, (struct scaled_span){{event->start, event->start + event->dur},
                                                        event->form->lane,
                                                        (uint32_t)(change - changes->at)});
}

static void plan_host_time(struct trace *trace, struct change *change, uint32_t number)
{
    for (uint32_t line = 0; line < trace->lines.calls.len; line++) {
        interval_list stretches = {0};
        if (!change->kinds)
            VEC_PUSH(stretches, trace->extent.span);
        FOR_EACH (const struct scaled_span, span, trace->spans) {
            const uint32_t its_line = line_of_thread(&trace->lines, span->thread);
            if (span->change == number && (its_line == line || !trace->timeline.calls.len))
                VEC_PUSH(stretches, span->time);
        }
        change->matched |= stretches.len > 0;
        plan_scale_host(&trace->plan, line, &stretches, change->factor);
        VEC_FREE(stretches);
    }
}

static void plan_no_sync(struct trace *trace, struct change *change)
{
    FOR_EACH (const struct call, call, trace->timeline.calls) {
        const struct about *about = &trace->timeline.abouts.at[call->about];
        if (call->waits && call->waits != WAITS_QUEUE &&
            (pattern_matches(change->pattern, call->name) ||
             pattern_matches(change->pattern, about->site) ||
             pattern_matches(change->pattern, about->source))) {
            plan_unblock(&trace->plan, call);
            change->matched = true;
        }
    }
}

void plan_changes(struct trace *trace, change_list *changes)
{
    trace->plan = (struct plan){.timeline = &trace->timeline, .lines = &trace->lines};
    FOR_EACH (struct change, change, *changes) {
        if (change->what == CHANGE_NO_SYNC) {
            plan_no_sync(trace, change);
        } else if (change->kinds & GPU_KINDS) {
            FOR_EACH (const struct gpu_op, op, trace->timeline.ops) {
                if (applies(change, op->kind, op->name)) {
                    plan_scale_op(&trace->plan, op, change->factor);
                    change->matched = true;
                }
            }
        } else {
            plan_host_time(trace, change, (uint32_t)(change - changes->at));
        }
    }
}
