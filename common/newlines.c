#include "newlines.h"

#include "processor.h"

/* 64 bytes seldom hold more than two newlines, so two places are filled whether they do or not. */
ALWAYS_INLINE size_t list_newlines(struct text batch, uint16_t *offsets,
                                   uint64_t (*mask_at)(const char *at),
                                   size_t (*lowest_bit)(uint64_t mask))
{
    size_t count = 0;
#pragma GCC unroll 2
    for (size_t at = 0; at < batch.len; at += 64) {
        uint64_t mask = mask_at(batch.at + at);
        const size_t found = (size_t)__builtin_popcountll(mask);
        offsets[count] = (uint16_t)(at + lowest_bit(mask));
        mask &= mask - 1;
        offsets[count + 1] = (uint16_t)(at + lowest_bit(mask));
        for (size_t place = 2; __builtin_expect(place < found, false); place++) {
            mask &= mask - 1;
            offsets[count + place] = (uint16_t)(at + lowest_bit(mask));
        }
        count += found;
    }
    return count;
}

ALWAYS_INLINE uint64_t mask_portable(const char *at)
{
    return mask_matching(at, '\n');
}

ALWAYS_INLINE size_t lowest_portable(uint64_t mask)
{
    return (size_t)__builtin_ctzll(mask | UINT64_C(1) << 63);
}

static size_t list_portable(struct text batch, uint16_t *offsets)
{
    return list_newlines(batch, offsets, mask_portable, lowest_portable);
}

#ifdef AVX2
AVX2 ALWAYS_INLINE uint64_t mask_avx2(const char *at)
{
    const __m256i *halves = (const __m256i *)at, newline = _mm256_set1_epi8('\n');
    const __m256i low = _mm256_cmpeq_epi8(_mm256_loadu_si256(halves), newline),
                  high = _mm256_cmpeq_epi8(_mm256_loadu_si256(halves + 1), newline);
    return (uint32_t)_mm256_movemask_epi8(low) | (uint64_t)_mm256_movemask_epi8(high) << 32;
}

AVX2 ALWAYS_INLINE size_t lowest_avx2(uint64_t mask)
{
    return _tzcnt_u64(mask);
}

AVX2 static size_t list_avx2(struct text batch, uint16_t *offsets)
{
    return list_newlines(batch, offsets, mask_avx2, lowest_avx2);
}
#else
#define list_avx2 list_portable
#endif

bool newlines_find(struct newlines *self, const char *end)
{
    static size_t (*list)(struct text batch, uint16_t * offsets);
    if (!list)
        list = can_use_avx2() ? list_avx2 : list_portable;
    self->next = self->count = 0;
    while (!self->count && text_end(self->batch) < end) {
        self->batch = text_first(text_between(text_end(self->batch), end), NEWLINES_BATCH);
        self->count = list(self->batch, self->offsets);
    }
    return self->count > 0;
}
