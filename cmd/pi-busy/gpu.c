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
static name_id row_name(const struct work *work, enum grouping grouping)
{
    static struct name_memo classes;
    const bool moves_data = work->kind == KIND_COPY || work->kind == KIND_SET;
    if (grouping == BY_COPY || grouping == BY_KERNEL)
        return moves_data == (grouping == BY_COPY) ? work->name : NO_NAME;
    if (grouping == BY_FAMILY)
        return moves_data ? work->name : kernel_family_of(work->name);
    if (work->kind == KIND_KERNEL)
        return name_recall(&classes, work->name, name_class);
    return moves_data ? name_of(text_of("copy")) : name_of(text_of("communication"));
}

static void add_rate(struct rate *rate, int64_t amount, int64_t time)
{
    if (amount != ABSENT) {
        rate->amount += (double)amount;
        rate->time += time;
    }
}

static void add_work(struct row *row, const struct work *work)
{
    VEC_PUSH(row->durations, work->dur);
    row->total += work->dur;
    row->self += work->dur;
    if (work->launch != ABSENT) {
        row->launched++;
        row->launch += work->launch_dur;
        row->queue += MAX(0, work->start - work->launch - work->launch_dur);
    }
    add_rate(&row->bytes, work->amounts.bytes, work->dur);
    add_rate(&row->bus_bytes, work->amounts.bus_bytes, work->dur);
    add_rate(&row->blocks, work->amounts.blocks, 1); /* a mean over the calls */
}

void write_gpu_tables(const struct trace *trace, enum grouping grouping)
{
    struct tally gpus = {0};
    FOR_EACH (const struct work, work, trace->work)
        tally_add(&gpus, work->gpu, 0);
    tally_sort_largest_first(&gpus); /* all are equal, so by name */
    FOR_EACH (const struct tally_entry, gpu, gpus.entries) {
        struct table table = {0};
        FOR_EACH (const struct work, work, trace->work) {
            const bool counts = work->gpu == gpu->name && work->start >= trace->window.start &&
                                work->start <= trace->window.end;
            const name_id name = counts ? row_name(work, grouping) : NO_NAME;
            if (name)
                add_work(table_row(&table, name), work);
        }
        table_write(&table, trace, gpu->name, grouping);
    }
    tally_free(&gpus);
}
