/* What pi-busy keeps of one trace, and the tables that it makes of that. */
#ifndef PI_BUSY_H
#define PI_BUSY_H

#include "amounts.h"
#include "devices.h"
#include "form.h"
#include "map.h"
#include "power.h"
#include "sort.h"

enum grouping {
    BY_CLASS,
    BY_FAMILY,
    BY_KERNEL,
    BY_COPY,
    BY_OP,
    BY_MODULE,
    BY_RANGE,
    BY_API,
    BY_PY,
    BY_COUNT
};
extern const char *const grouping_names[BY_COUNT];

/* What many GPU operations have in common. */
struct work_sort {
    struct amounts amounts;
    name_id name, gpu, thread;
    enum kind kind;
};

struct work {
    int64_t start, dur;
    int64_t launch, launch_dur; /* ABSENT without a launch call */
    uint32_t sort;
};

struct span {
    int64_t start, end;
    name_id name, thread;
    double flops; /* 0 where unknown */
};
typedef VEC(struct span) span_list;

/* Readings of a GPU's allocator come in long series with the same amount reserved. */
struct reading {
    int64_t time, allocated;
};
struct series {
    size_t count;
    int64_t reserved;
    name_id gpu;
};

/* The most memory in use on a GPU, in all or from the first launch of a repetition on. */
struct peak {
    int64_t from, allocated, reserved;
    name_id gpu, cycle;
};
typedef VEC(struct peak) peak_list;

struct trace {
    name_id label;
    struct interval window;
    device_list devices;
    bool has_work;
    struct power power;
    VEC(struct work) work;
    VEC(struct work_sort) sorts;
    struct map sort_by_key;
    span_list spans[BY_COUNT];
    VEC(struct reading) readings;
    VEC(struct series) series;
    peak_list rep_peaks;
    struct map peak_by_cycle;
    uint32_t last_peak; /* which the next operation mostly belongs to as well */
};

/* table.c */
struct row {
    name_id name;
    time_list durations;
    int64_t total; /* without the calls inside a call of the same name */
    int64_t self;
    int64_t gpu, gpu_self;           /* launched from a span of the host */
    int64_t launched, launch, queue; /* how many have a launch call, and their sums */
    /* Each amount, and the time of just the calls that have it. */
    struct rate {
        double amount;
        int64_t time;
    } flops, bytes, bus_bytes, blocks;
};

struct table {
    VEC(struct row) rows;
    index_list row_by_name; /* plus one */
};

struct row *table_row(struct table *table, name_id name);
/* Writes the rows, largest first, and frees the table. */
void table_write(struct table *table, const struct trace *trace, name_id gpu,
                 enum grouping grouping);

/* gpu.c */
void write_gpu_tables(const struct trace *trace, enum grouping grouping);
/* host.c */
void write_host_table(struct trace *trace, enum grouping grouping);
/* peaks.c */
void notice_reading(struct trace *trace, const struct event_line *event);
void notice_launch(struct trace *trace, const struct event_line *event, name_id gpu);
void write_peaks(struct trace *trace);

#endif
