#include "held.h"

#include "emit.h"

static int64_t shifted(const struct events *events, int64_t time)
{
    return time == ABSENT ? ABSENT : MIN(time + events->shift, NUMBER_LIMIT);
}

static void end_event(struct events *events, name_id ignored)
{
    if (ignored) {
        emit_name("ignored", ignored);
        tally_add(&events->ignored, ignored, 1);
    }
    output_end_line();
}

static name_id judge_time(const struct events *events, int64_t start, int64_t end)
{
    return is_plausible(events, start, end) ? NO_NAME : name_of(text_of(IMPLAUSIBLE));
}

/* The origin moves back by as much as the times move forward. */
static bool write_shifted_origin(const struct events *events, struct text rest)
{
    static const char columns[] = "-\t-\t-\torigin";
    if (!text_starts(rest, "-\t-\t-\torigin\t"))
        return false;
    const struct text tags = text_after(rest, strlen(columns));
    buffer_add_string(&output, columns);
    emit_integer("value", tag_integer(tags, "value", 0) - events->shift);
    add_tags_except(&output, tags, "value");
    return true;
}

void write_held_lines(struct held *held)
{
    for (; held->line_count; held->line_count--) {
        struct line_header header;
        memcpy(&header, spool_take(&held->lines, sizeof header), sizeof header);
        const struct text rest = {spool_take(&held->lines, header.len), header.len};
        struct events *events = &held->traces.at[header.trace];
        buffer_add(&output, header.word ? name_text(header.word) : kind_word(header.kind));
        emit_column(name_text(events->label));
        emit_time_column(shifted(events, header.start));
        buffer_add_char(&output, '\t');
        if (header.kind != KIND_META || !write_shifted_origin(events, rest))
            buffer_add(&output, rest);
        end_event(events, header.counts ? judge_time(events, header.start, header.start) : NO_NAME);
    }
}

static void emit_span(const struct events *events, name_id lane, enum track track,
                      const struct span *span)
{
    emit_record((struct columns){track_kinds[track], events->label, shifted(events, span->start),
                                 span->end - span->start, lane, NO_TEXT, name_text(span->name)});
    emit_verbatim(span->tags);
}

void write_spans(struct events *events, bool ignored)
{
    const name_id why = ignored ? name_of(text_of(IMPLAUSIBLE)) : NO_NAME;
    FOR_EACH (const struct thread, thread, events->host.threads) {
        for (enum track track = 0; track < TRACK_COUNT; track++) {
            FOR_EACH (const struct span, span, thread->tracks[track]) {
                if (is_plausible(events, span->start, span->end) == ignored)
                    continue;
                emit_span(events, thread->lane, track, span);
                end_event(events, why);
            }
        }
    }
}

static void write_call(struct events *events, const struct call *call)
{
    static const char *const blocks[] = {"", "stream", "event", "device", "copy"};
    emit_record((struct columns){KIND_API, events->label, shifted(events, call->start),
                                 call->end - call->start, call->thread, NO_TEXT,
                                 name_text(call->name)});
    emit_integer("corr", call->corr);
    emit_verbatim(call->details);
    if (call->blocks) {
        emit_text("blocks", text_of(blocks[call->blocks]));
        emit_call_site(&events->places.at[call->place]);
    }
    emit_flag("lost", call->lost);
    end_event(events, judge_time(events, call->start, call->end));
}

static void write_launch_tags(const struct events *events, const struct work *work)
{
    emit_flag("nolaunch", work->call == NO_INDEX);
    if (work->call == NO_INDEX)
        return;
    const struct call *call = &events->calls.at[work->call];
    emit_integer("launch", shifted(events, call->start));
    emit_integer("launch_dur", call->end - call->start);
    emit_name("thread", call->thread);
    emit_flag("replay", call->role == CALL_GRAPH_LAUNCH);
    emit_verbatim(events->places.at[call->place].tags);
}

static void write_work(struct events *events, bool ignored)
{
    name_id gpu = NO_NAME;
    int64_t seq = 0;
    FOR_EACH (const struct work, work, events->work) {
        if (!work->ignored == ignored)
            continue;
        emit_record((struct columns){work->kind, events->label, shifted(events, work->start),
                                     work->end - work->start, work->lane, name_text(work->cycle),
                                     name_text(work->name)});
        emit_integer("corr", work->corr);
        emit_verbatim(work->tags);
        if (!ignored) {
            seq = gpu_of_lane(work->lane) == gpu ? seq + 1 : 1;
            gpu = gpu_of_lane(work->lane);
            emit_integer("seq", seq);
            write_launch_tags(events, work);
        }
        end_event(events, work->ignored);
    }
}

void write_calls_and_work(struct events *events, bool ignored)
{
    if (!ignored) {
        FOR_EACH (const uint32_t, index, events->calls_by_time)
            write_call(events, &events->calls.at[*index]);
    } else if (events->calls_by_time.len < events->calls.len) {
        FOR_EACH (const struct call, call, events->calls)
            if (!is_plausible(events, call->start, call->end))
                write_call(events, call);
    }
    write_work(events, ignored);
}
