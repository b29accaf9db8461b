/* The allocator runs on the host, ahead of the GPU, so a reading belongs to the outermost
 * repetition that was being launched at the time. */
#include "busy.h"

#include "emit.h"

void notice_reading(struct trace *trace, const struct record *record)
{
    if (record->start == ABSENT || !text_starts(record->columns[COLUMN_LANE], "gpu"))
        return;
    struct text tags = record->tags;
    tag_take_integer(&tags, "bytes", ABSENT); /* the next two usually follow it */
    const int64_t allocated = tag_take_integer(&tags, "allocated", ABSENT);
    const int64_t reserved = tag_take_integer(&tags, "reserved", ABSENT);
    if (allocated != ABSENT && !tag_is_set(tags, "ignored"))
        VEC_PUSH(trace->readings, (struct memory_event){record->start, allocated, reserved,
                                                        record_lane(record), NO_NAME});
}

void notice_launch(struct trace *trace, const struct record *record, const struct work *work)
{
    struct text path = record->columns[COLUMN_CYCLE];
    if (work->launch == ABSENT || text_is(path, "-"))
        return;
    const name_id cycle = name_of_part(text_split(&path, '/'));
    const uint32_t index =
        map_claim(&trace->launch_by_cycle, map_pair(work->gpu, cycle), trace->first_launches.len);
    if (index == trace->first_launches.len)
        VEC_PUSH(trace->first_launches,
                 (struct memory_event){work->launch, ABSENT, ABSENT, work->gpu, cycle});
    trace->first_launches.at[index].time = MIN(trace->first_launches.at[index].time, work->launch);
}

static bool event_precedes(const struct memory_event *a, const struct memory_event *b)
{
    ORDER_BY_NAME(a->gpu, b->gpu);
    ORDER_BY(a->time, b->time);
    return name_compare(a->cycle, b->cycle) < 0;
}
DEFINE_SORT(sort_events, struct memory_event, event_precedes)

static void raise_peak(struct memory_event *peak, const struct memory_event *reading)
{
    peak->allocated = MAX(peak->allocated, reading->allocated);
    peak->reserved = MAX(peak->reserved, reading->reserved);
}

static void write_peak(const struct trace *trace, const struct memory_event *peak)
{
    if (peak->allocated == ABSENT)
        return;
    emit_record((struct columns){KIND_STAT, trace->label, ABSENT, ABSENT, peak->gpu,
                                 name_text(peak->cycle), text_of("peak")});
    emit_text("per", text_of("memory"));
    emit_integer("allocated", peak->allocated);
    emit_integer("reserved", peak->reserved);
    output_end_line();
}

void write_peaks(struct trace *trace)
{
    sort_events(trace->readings.at, trace->readings.len);
    sort_events(trace->first_launches.at, trace->first_launches.len);
    struct memory_event whole = {0, ABSENT, ABSENT, NO_NAME, NO_NAME},
                        *reps = trace->first_launches.at;
    size_t rep = 0;
    FOR_EACH (const struct memory_event, reading, trace->readings) {
        if (reading->time < trace->window.start || reading->time > trace->window.end)
            continue;
        if (reading->gpu != whole.gpu) {
            write_peak(trace, &whole);
            whole = *reading;
        }
        raise_peak(&whole, reading);
        const size_t count = trace->first_launches.len;
        while (rep + 1 < count &&
               (name_compare(reps[rep].gpu, reading->gpu) < 0 ||
                (reps[rep + 1].gpu == reading->gpu && reps[rep + 1].time <= reading->time)))
            rep++;
        if (rep < count && reps[rep].gpu == reading->gpu)
            raise_peak(&reps[rep], reading);
    }
    write_peak(trace, &whole);
    FOR_EACH (const struct memory_event, peak, trace->first_launches)
        write_peak(trace, peak);
}
