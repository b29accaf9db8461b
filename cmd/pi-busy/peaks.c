/* The allocator runs on the host, ahead of the GPU, so a reading belongs to the outermost
 * repetition that was being launched at the time. */
#include "busy.h"

#include "emit.h"

void notice_reading(struct trace *trace, const struct event_line *event)
{
    const int64_t allocated = event->serials.allocated, reserved = event->serials.reserved;
    const name_id gpu = event->form->lane;
    if (event->start == ABSENT || allocated == ABSENT || event->form->is_ignored ||
        !form_is_on_gpu(event->form))
        return;
    if (!trace->series.len || VEC_LAST(trace->series).reserved != reserved ||
        VEC_LAST(trace->series).gpu != gpu)
        VEC_PUSH(trace->series, (struct series){0, reserved, gpu});
    VEC_LAST(trace->series).count++;
    VEC_PUSH(trace->readings, (struct reading){event->start, allocated});
}

static bool is_within(struct text path, name_id cycle)
{
    const struct text outer = name_text(cycle);
    return path.len >= outer.len && padded_equal(path.at, outer.at, outer.len) &&
           (path.len == outer.len || path.at[outer.len] == '/');
}

void notice_launch(struct trace *trace, const struct event_line *event, name_id gpu)
{
    struct text path = event->cycle;
    const int64_t launch = event->serials.launch;
    if (launch == ABSENT || text_is(path, "-"))
        return;
    struct peak *peak = trace->rep_peaks.len ? &trace->rep_peaks.at[trace->last_peak] : NULL;
    if (!peak || peak->gpu != gpu || !is_within(path, peak->cycle)) {
        const name_id cycle = name_of(text_split(&path, '/'));
        trace->last_peak =
            map_claim(&trace->peak_by_cycle, map_pair(gpu, cycle), trace->rep_peaks.len);
        if (trace->last_peak == trace->rep_peaks.len)
            VEC_PUSH(trace->rep_peaks, (struct peak){launch, ABSENT, ABSENT, gpu, cycle});
        peak = &trace->rep_peaks.at[trace->last_peak];
    }
    peak->from = MIN(peak->from, launch);
}

static bool peak_precedes(const struct peak *a, const struct peak *b)
{
    ORDER_BY_NAME(a->gpu, b->gpu);
    ORDER_BY(a->from, b->from);
    return name_compare(a->cycle, b->cycle) < 0;
}
DEFINE_SORT(sort_peaks, struct peak, peak_precedes)

static void raise_peak(struct peak *peak, const struct reading *reading,
                       const struct series *series)
{
    peak->allocated = MAX(peak->allocated, reading->allocated);
    peak->reserved = MAX(peak->reserved, series->reserved);
}

/* A reading from before a GPU's first repetition counts for that one. */
static void take_series(struct trace *trace, const struct series *series,
                        const struct reading *readings, struct peak *whole)
{
    struct peak *reps = trace->rep_peaks.at;
    size_t first, beyond_last, begun = 0;
    COUNT_WHILE(first, trace->rep_peaks.len, name_compare(reps[probe].gpu, series->gpu) < 0);
    COUNT_WHILE(beyond_last, trace->rep_peaks.len, name_compare(reps[probe].gpu, series->gpu) <= 0);
    for (const struct reading *reading = readings; reading < readings + series->count; reading++) {
        if (reading->time < trace->window.start || reading->time > trace->window.end)
            continue;
        raise_peak(whole, reading, series);
        COUNT_NEAR(begun, beyond_last - first, reps[first + probe].from <= reading->time);
        if (first < beyond_last)
            raise_peak(&reps[first + begun - (begun > 0)], reading, series);
    }
}

static void write_peak(const struct trace *trace, const struct peak *peak)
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
    peak_list wholes = {0};
    struct map whole_by_gpu = {0};
    const struct reading *readings = trace->readings.at;
    sort_peaks(trace->rep_peaks.at, trace->rep_peaks.len);
    FOR_EACH (const struct series, series, trace->series) {
        const uint32_t index = map_claim(&whole_by_gpu, series->gpu, wholes.len);
        if (index == wholes.len)
            VEC_PUSH(wholes, (struct peak){0, ABSENT, ABSENT, series->gpu, NO_NAME});
        take_series(trace, series, readings, &wholes.at[index]);
        readings += series->count;
    }
    sort_peaks(wholes.at, wholes.len);
    FOR_EACH (const struct peak, peak, wholes)
        write_peak(trace, peak);
    FOR_EACH (const struct peak, peak, trace->rep_peaks)
        write_peak(trace, peak);
    VEC_FREE(wholes);
    map_free(&whole_by_gpu);
}
