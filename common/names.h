/* One copy of each distinct text, known by a small number. The numbers depend on the order of
 * the input, so no result may depend on them: break ties with name_compare. */
#ifndef PI_NAMES_H
#define PI_NAMES_H

#include "memory.h"
#include "text.h"

#include <stdatomic.h>

typedef uint32_t name_id;
#define NO_NAME ((name_id)0) /* the empty text */

name_id name_of(struct text text);
const char *name_string(name_id name);
int name_compare(name_id a, name_id b);

/* This many bytes may be read from any place in a name, to work on it by the vector. */
#define NAME_PADDING 32
extern _Atomic(struct text *) name_texts;

static inline struct text name_text(name_id name)
{
    return atomic_load_explicit(&name_texts, memory_order_acquire)[name];
}

struct recent_name {
    const char *at;
    uint32_t len;
    name_id name;
};
#define RECENT_BITS 12
extern struct recent_name recent_names[1 << RECENT_BITS];
name_id name_made_recent(struct recent_name *recent, struct text text);

/* As name_of, for a part of a record or of a name, which may be read 16 bytes past its end. A few
 * of its words nearly always tell it from other recent names, which spares hashing it all. */
ALWAYS_INLINE name_id name_of_part(struct text text)
{
    if (!text.len)
        return NO_NAME;
    uint64_t sample = word_at(text.at);
    if (text.len > 8) {
        const size_t last = text.len - 8;
        sample += 3 * word_at(text.at + last / 4) + 5 * word_at(text.at + last / 2) +
                  9 * word_at(text.at + last) + last;
    } else {
        sample <<= 8 * (8 - text.len);
    }
    struct recent_name *recent =
        &recent_names[(sample ^ sample >> 29) * UINT64_C(0x9e3779b97f4a7c15) >> (64 - RECENT_BITS)];
    return recent->len == text.len && padded_equal(text.at, recent->at, text.len)
               ? recent->name
               : name_made_recent(recent, text);
}

/* Remembers a function of a name, so that text is examined once however often it occurs. */
struct name_memo {
    index_list answers; /* each one more than the answer; 0 until asked */
};

static inline uint32_t name_recall(struct name_memo *memo, name_id name,
                                   uint32_t (*work_out)(struct text text))
{
    if (name >= memo->answers.len || !memo->answers.at[name]) {
        const uint32_t answer = work_out(name_text(name));
        *VEC_REACH(memo->answers, name) = answer + 1;
    }
    return memo->answers.at[name] - 1;
}

#endif
