/* GPU operations that start in the window, by name, family or class. Queue time runs from the end
 * of the launch call to the start of the operation. */
#include "busy.h"

#include "kernels.h"
#include "tally.h"

static uint32_t name_class(struct text name)
{
    return name_of(text_of(kernel_class_name(kernel_class_of(name_of(name)))));
}

/* NO_NAME if the table leaves the operation out. */
static name_id row_name(const struct work_sort *sort, enum grouping grouping)
{
    static struct name_memo classes;
    const bool moves_data = sort->kind == KIND_COPY || sort->kind == KIND_SET;
    if (grouping == BY_COPY || grouping == BY_KERNEL)
        return moves_data == (grouping == BY_COPY) ? sort->name : NO_NAME;
    if (grouping == BY_FAMILY)
        return moves_data ? sort->name : kernel_family_of(sort->name);
    if (sort->kind == KIND_KERNEL)
        return name_recall(&classes, sort->name, name_class);
    return name_of(text_of(moves_data ? "copy" : "communication"));
}

static void add_rate(struct rate *rate, int64_t amount, int64_t time)
{
    if (amount != ABSENT) {
        rate->amount += (double)amount;
        rate->time += time;
    }
}

static void add_work(struct row *row, const union work *work, const struct amounts *amounts)
{
    VEC_PUSH(row->durations, work->dur);
    row->total += work->dur;
    row->self += work->dur;
    if (work->launch != ABSENT) {
        row->launched++;
        row->launch += work->launch_dur;
        row->queue += MAX(0, work->start - work->launch - work->launch_dur);
    }
    add_rate(&row->bytes, amounts->bytes, work->dur);
    add_rate(&row->bus_bytes, amounts->bus_bytes, work->dur);
    add_rate(&row->blocks, amounts->blocks, 1); /* a mean over the calls */
}

static struct table table_of(const struct trace *trace, name_id gpu, enum grouping grouping)
{
    struct table table = {.gpu = gpu, .grouping = grouping};
    VEC(name_id) row_names = {0}; /* by sort */
    FOR_EACH (const struct work_sort, sort, trace->sorts)
        VEC_PUSH(row_names, sort->gpu == gpu ? row_name(sort, grouping) : NO_NAME);
    FOR_EACH_ROW (union work, work, trace->work)
        if (row_names.at[work.sort] && work.start >= trace->window.start &&
            work.start <= trace->window.end)
            add_work(table_row(&table, row_names.at[work.sort]), &work,
                     &trace->sorts.at[work.sort].amounts);
    VEC_FREE(row_names);
    table_settle(&table);
    return table;
}

void sum_gpu_work(struct trace *trace, enum grouping grouping)
{
    struct tally gpus = {0};
    FOR_EACH (const struct work_sort, sort, trace->sorts)
        tally_add(&gpus, sort->gpu, 0);
    tally_sort_largest_first(&gpus); /* all are equal, so by name */
    FOR_EACH (const struct tally_entry, gpu, gpus.entries)
        VEC_PUSH(trace->gpu_tables, table_of(trace, gpu->name, grouping));
    tally_free(&gpus);
}
