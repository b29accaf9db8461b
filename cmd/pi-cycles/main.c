/* pi-cycles: finds what repeats in the order of each GPU's operations. */
#include "annotated.h"
#include "compare.h"
#include "emit.h"
#include "launch.h"
#include "marks.h"
#include "path.h"
#include "results.h"
#include "sort.h"
#include "spool.h"

enum {
    OPTION_BY,
    OPTION_SLOW
};
static const struct option_spec specs[] = {
    [OPTION_BY] = {"by", "NAME", "cut steps at the ranges or modules called NAME", 0},
    [OPTION_SLOW] = {"slow", "PERCENT", "a repetition this far over the median is slow (10%)", 0},
};
static const struct usage usage = {"pi-cycles",
                                   "[FILE]...",
                                   "Find the steps, phases and layers that repeat on each GPU.",
                                   "pi-decode trace.json.gz | pi-events | pi-cycles | pi-fmt",
                                   specs,
                                   COUNT_OF(specs)};

struct gpu {
    name_id name;
    operation_list ops;
    struct sequence sequence;
    struct tree tree;
};

struct trace {
    struct extent extent;
    host_span_list spans;
    VEC(struct gpu) gpus;
};

/* A held line follows this in the spool, without its cycle, its name, and the tags from
 * `thread` on, which many lines share. */
struct held_line {
    uint32_t before_cycle, tags;
    name_id name, last_tags;
};

struct job {
    const char *by;
    double slow_share;
    struct stream stream;
    VEC(struct trace) traces;
    struct spool lines;
    struct places places;
};

static struct gpu *gpu_of(struct trace *trace, name_id lane)
{
    const name_id name = gpu_of_lane(lane);
    FOR_EACH (struct gpu, gpu, trace->gpus)
        if (gpu->name == name)
            return gpu;
    VEC_PUSH(trace->gpus, (struct gpu){.name = name});
    return &VEC_LAST(trace->gpus);
}

static void hold_operation(struct job *job, struct trace *trace, const struct record *record)
{
    const struct launch launch = launch_of(&job->stream, record);
    struct operation op = {.start = record->start,
                           .end = record->start + record->dur,
                           .launch = launch.start,
                           .seq = launch.seq,
                           .name = name_of_part(record->columns[COLUMN_NAME]),
                           .lane = record_lane(record),
                           .line = (uint32_t)job->places.by_line.len};
    op.traits = traits_of(record, launch.place) | (op.launch == ABSENT ? TRAIT_UNLAUNCHED : 0);
    struct gpu *gpu = gpu_of(trace, op.lane);
    VEC_PUSH(gpu->ops, op);
    VEC_PUSH(job->places.by_line, 0);

    const struct held_line held = {(uint32_t)(record->columns[COLUMN_CYCLE].at - record->line.at),
                                   (uint32_t)(record->tags.len - name_text(launch.place).len),
                                   op.name, launch.place};
    char *room = spool_add(&job->lines, sizeof held + held.before_cycle + held.tags);
    memcpy(room, &held, sizeof held);
    memcpy(room + sizeof held, record->line.at, held.before_cycle);
    memcpy(room + sizeof held + held.before_cycle, record->tags.at, held.tags);
}

static void write_held_lines(struct job *job)
{
    FOR_EACH (const uint32_t, place, job->places.by_line) {
        struct held_line held;
        memcpy(&held, spool_take(&job->lines, sizeof held), sizeof held);
        const char *text = spool_take(&job->lines, (size_t)held.before_cycle + held.tags);
        buffer_add(&output, (struct text){text, held.before_cycle});
        buffer_add_string(&output, job->places.texts.at + *place);
        emit_column(name_text(held.name));
        buffer_add(&output, (struct text){text + held.before_cycle, held.tags});
        emit_verbatim(held.last_tags);
        output_end_line();
    }
}

static bool is_hint(const struct record *record)
{
    if (record->kind == KIND_PY)
        return text_starts(record->columns[COLUMN_NAME], MODULE_PREFIX);
    return record->kind == KIND_RANGE && record_on_host(record) &&
           !tag_is_set(record->tags, "overhead");
}

static void take(struct job *job, const struct record *record)
{
    struct trace *trace = VEC_REACH(job->traces, record->trace);
    const bool counts = record_counts(record);
    if (counts)
        extent_add(&trace->extent, record);
    if (counts && kind_in(record->kind, GPU_KINDS)) {
        hold_operation(job, trace, record);
        return;
    }
    if (counts && is_hint(record))
        VEC_PUSH(trace->spans, (struct host_span){record->start, record->start + record->dur,
                                                  name_of_part(record->columns[COLUMN_NAME])});
    stream_pass(&job->stream, record);
}

static bool gpu_precedes(const struct gpu *a, const struct gpu *b)
{
    return name_compare(a->name, b->name) < 0;
}
DEFINE_SORT(sort_gpus, struct gpu, gpu_precedes)

static void find_cycles(struct job *job, struct trace *trace, name_id label)
{
    bool any_cut = false;
    sort_gpus(trace->gpus.at, trace->gpus.len);
    FOR_EACH (struct gpu, gpu, trace->gpus) {
        sequence_build(&gpu->sequence, &gpu->ops, &trace->spans);
        const struct run steps = job->by ? cut_at_spans(&gpu->sequence, job->by) : (struct run){0};
        any_cut |= steps.cuts.len > 0;
        tree_build(&gpu->tree, &gpu->sequence, steps);
        place_operations(&gpu->tree, &job->places);
    }
    if (job->by && trace->gpus.len && !any_cut)
        die(STATUS_NO_RESULT,
            "--by: no range or module called '%s' launches GPU work in %s; list "
            "them with pi-decode FILE | grep ^range | cut -f7 | sort -u",
            job->by, name_string(label));
}

static void write_cycles(const struct job *job, struct trace *trace, name_id label)
{
    FOR_EACH (struct gpu, gpu, trace->gpus) {
        const uint32_t step = choose_step(&gpu->tree);
        write_results(&(struct gpu_results){label, gpu->name, trace->extent.span, &gpu->tree, step,
                                            job->slow_share});
        if (!job->by)
            note_disagreement(&gpu->tree, step, label, gpu->name);
        tree_free(&gpu->tree);
        sequence_free(&gpu->sequence);
    }
}

int main(int argc, char **argv)
{
    (void)argc;
    static struct job job = {.slow_share = DEFAULT_SLOW_SHARE};
    struct options options = options_start(&usage, argv);
    while (options_next(&options)) {
        if (options.index == OPTION_BY)
            job.by = options.value;
        else
            job.slow_share = option_fraction(&options);
    }
    job.stream = (struct stream){
        .files = options.files, .wanted = GPU_KINDS | HOST_KINDS, .replaced = CYCLES_RESULTS};
    for (struct record record; stream_next(&job.stream, &record);)
        take(&job, &record);

    VEC_EXTEND(job.traces, job.stream.traces.len);
    FOR_EACH (const uint32_t, trace, job.stream.in_order)
        find_cycles(&job, &job.traces.at[*trace], stream_label(&job.stream, *trace));
    write_held_lines(&job);
    FOR_EACH (const uint32_t, trace, job.stream.in_order)
        write_cycles(&job, &job.traces.at[*trace], stream_label(&job.stream, *trace));
    return (int)stream_finish(&job.stream);
}
