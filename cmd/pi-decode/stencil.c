#include "stencil.h"

/* After this many events the holes are closed, because an id gains a digit only once. */
#define HOLES_LAST 4096
#define LONGEST_STEADY 64

/* What 32 bytes may be: with its bias added, each is at most its limit. */
struct bounds {
    _Alignas(16) uint8_t bias[32];
    int8_t limit[32];
};

/* The bytes up to a hole, or to the end of the event. */
struct stretch {
    size_t len; /* never 0: a comma or a brace follows each value */
    const struct steady_value *steady_end;
    enum slot slot;
    enum field field;
};

struct steady_value {
    struct json_value value; /* but for where its text is */
    uint32_t offset;         /* in its stretch */
    enum field field;
};

ALWAYS_INLINE bool within_portable(const char *at, const struct bounds *bounds)
{
    typedef uint8_t byte_lanes __attribute__((vector_size(16)));
    typedef int8_t signed_lanes __attribute__((vector_size(16)));
    typedef uint64_t word_lanes __attribute__((vector_size(16)));
    byte_lanes bytes[2], bias[2];
    signed_lanes limit[2];
    memcpy(bytes, at, sizeof bytes);
    memcpy(bias, bounds->bias, sizeof bias);
    memcpy(limit, bounds->limit, sizeof limit);
    const word_lanes beyond = (word_lanes)((signed_lanes)(bytes[0] + bias[0]) > limit[0]) |
                              (word_lanes)((signed_lanes)(bytes[1] + bias[1]) > limit[1]);
    return !(beyond[0] | beyond[1]);
}

/* The input's padding is within no bounds, so this never reads beyond it. */
ALWAYS_INLINE bool match_with(struct stencil *self, struct text text, struct event *event,
                              bool (*within_bounds)(const char *at, const struct bounds *bounds),
                              const char *(*plain_text_end)(const char *at))
{
    const struct bounds *bounds = self->bounds.at;
    const struct steady_value *steady = self->steady.at;
    const char *at = text.at;
    if (!self->stretches.len || self->uses >= HOLES_LAST)
        return false;
    for (const struct stretch *stretch = self->stretches.at; at; stretch++) {
        const char *const start = at, *const end = start + stretch->len;
        do {
            if (!within_bounds(at, bounds++))
                return false;
        } while ((at += 32) < end);
        for (; steady < stretch->steady_end; steady++) {
            struct json_value *value = &event->values[steady->field];
            *value = steady->value;
            value->text.at = start + steady->offset;
        }
        at = end;
        if (stretch->slot == SLOT_NONE) {
            event->whole = text_between(text.at, at);
            event->present = self->present;
            self->uses++;
            return true;
        }
        at = slot_read(stretch->slot, at, &event->values[stretch->field], plain_text_end);
    }
    return false;
}

#ifdef AVX2
AVX2 ALWAYS_INLINE bool within_avx2(const char *at, const struct bounds *bounds)
{
    const __m256i biased = _mm256_add_epi8(_mm256_loadu_si256((const __m256i *)at),
                                           _mm256_loadu_si256((const __m256i *)bounds->bias));
    return !_mm256_movemask_epi8(
        _mm256_cmpgt_epi8(biased, _mm256_loadu_si256((const __m256i *)bounds->limit)));
}

AVX2 static bool match_avx2(struct stencil *self, struct text text, struct event *event)
{
    return match_with(self, text, event, within_avx2, plain_text_avx2);
}
#endif

static bool match_portable(struct stencil *self, struct text text, struct event *event)
{
    return match_with(self, text, event, within_portable, scan_plain_text);
}

bool stencil_match(struct stencil *self, struct text text, struct event *event)
{
#ifdef AVX2
    if (!scan_is_portable)
        return match_avx2(self, text, event);
#endif
    return match_portable(self, text, event);
}

static bool differs_in_digits_only(struct text a, struct text b)
{
    for (size_t i = 0; i < a.len && a.len == b.len; i++)
        if (a.at[i] != b.at[i] && !(is_digit(a.at[i]) && is_digit(b.at[i])))
            return false;
    return a.len == b.len;
}

static void choose_holes(struct stencil *self, const struct trail *trail)
{
    const bool starts_afresh = !self->sample.len || self->uses >= HOLES_LAST;
    if (starts_afresh)
        self->holes = self->uses = 0;
    struct text sample = buffer_text(&self->sample);
    for (size_t i = 0; i < trail->count; i++) {
        const struct text now = trail->slots[i].value.text, before = text_split(&sample, '\0');
        if (now.len > LONGEST_STEADY || !(starts_afresh || differs_in_digits_only(now, before)))
            self->holes |= UINT64_C(1) << i;
    }
    self->sample.len = 0;
    for (size_t i = 0; i < trail->count; i++) {
        buffer_add(&self->sample, self->holes >> i & 1 ? NO_TEXT : trail->slots[i].value.text);
        buffer_add_char(&self->sample, '\0');
    }
}

static void start_stretch(struct stencil *self)
{
    VEC_PUSH(self->stretches,
             (struct stretch){.steady_end = self->steady.at + self->steady.len, .slot = SLOT_NONE});
}

static void lengthen_stretch(struct stencil *self, struct text text, bool digits_are_open)
{
    struct stretch *stretch = &VEC_LAST(self->stretches);
    for (size_t i = 0; i < text.len; i++, stretch->len++) {
        const size_t lane = stretch->len % 32;
        if (!lane) {
            VEC_PUSH(self->bounds, (struct bounds){0});
            memset(VEC_LAST(self->bounds).limit, INT8_MAX, 32);
        }
        const bool is_open = digits_are_open && is_digit(text.at[i]);
        VEC_LAST(self->bounds).bias[lane] = (uint8_t)(0x80 - (is_open ? '0' : text.at[i]));
        VEC_LAST(self->bounds).limit[lane] = is_open ? INT8_MIN + 9 : INT8_MIN;
    }
}

static void add_slot(struct stencil *self, const struct filled_slot *slot, bool is_hole)
{
    struct stretch *stretch = &VEC_LAST(self->stretches);
    self->present |= FIELD_BIT(slot->field);
    if (is_hole) {
        stretch->slot = slot->slot;
        stretch->field = slot->field;
        start_stretch(self);
        return;
    }
    if (slot->field != FIELD_UNUSED) {
        VEC_PUSH(self->steady,
                 (struct steady_value){slot->value, (uint32_t)stretch->len, slot->field});
        stretch->steady_end++;
    }
    lengthen_stretch(self, slot->value.text, true);
}

void stencil_cut(struct stencil *self, struct text whole, const struct trail *trail)
{
    choose_holes(self, trail);
    self->stretches.len = self->bounds.len = self->steady.len = 0;
    self->present = 0;
    VEC_RESERVE(self->steady, trail->count + 1); /* stretches point into it */
    start_stretch(self);
    const char *at = whole.at;
    for (size_t i = 0; i < trail->count; i++) {
        lengthen_stretch(self, text_between(at, trail->slots[i].value.text.at), false);
        add_slot(self, &trail->slots[i], self->holes >> i & 1);
        at = text_end(trail->slots[i].value.text);
    }
    lengthen_stretch(self, text_between(at, text_end(whole)), false);
}

void stencil_free(struct stencil *self)
{
    VEC_FREE(self->stretches);
    VEC_FREE(self->bounds);
    VEC_FREE(self->steady);
    VEC_FREE(self->sample);
}
