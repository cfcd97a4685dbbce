#include "workload/compact.h"

#include "base/array.h"
#include "lib/base/units.h"

#include <string.h>

#define BLOCK_SIZE 1024
#define WORD_BITS 64

/* A value is least plus unit times the number in its bits. */
struct field {
    int64_t least, unit;
    uint32_t first_bit, bits;
};

/* It has either records or fields. */
struct compact_block {
    char *records;
    struct field *fields;
    uint64_t *words;
    uint32_t record_bits;
};

static int32_t field_count(const struct compact *compact)
{
    return compact->layout.wide + compact->layout.narrow;
}

static size_t word_count(const struct compact_block *block)
{
    return BLOCK_SIZE * block->record_bits / WORD_BITS + 1;
}

static int64_t load(const struct compact *compact, const void *record, int32_t field)
{
    const int32_t wide = compact->layout.wide;

    return field < wide ? ((const int64_t *)record)[field]
                        : ((const int32_t *)record)[wide + field];
}

static void store(const struct compact *compact, void *record, int32_t field, int64_t value)
{
    const int32_t wide = compact->layout.wide;

    if (field < wide)
        ((int64_t *)record)[field] = value;
    else
        ((int32_t *)record)[wide + field] = (int32_t)value;
}

static char *record_in(const struct compact *compact, char *records, int32_t index)
{
    return records + (size_t)index * compact->layout.size;
}

/* Times are mostly whole seconds or milliseconds. */
static struct field measure(const struct compact *compact, char *records, int32_t field)
{
    int64_t least = INT64_MAX;
    int64_t most = INT64_MIN;
    int64_t unit = SECOND;

    for (int32_t i = 0; i < BLOCK_SIZE; i++) {
        const int64_t value = load(compact, record_in(compact, records, i), field);

        least = MIN(least, value);
        most = MAX(most, value);
        while (unit > 1 && value % unit != 0)
            unit /= 1000;
    }

    const uint64_t spread = ((uint64_t)most - (uint64_t)least) / (uint64_t)unit;

    return (struct field){ least, unit, 0, spread ? g_bit_storage(spread) : 0 };
}

static void put_bits(uint64_t *words, uint32_t first, uint32_t bits, uint64_t number)
{
    const uint32_t shift = first % WORD_BITS;

    words[first / WORD_BITS] |= number << shift;
    if (shift > 0 && shift + bits > WORD_BITS)
        words[first / WORD_BITS + 1] |= number >> (WORD_BITS - shift);
}

static uint64_t get_bits(const uint64_t *words, uint32_t first, uint32_t bits)
{
    const uint32_t shift = first % WORD_BITS;
    uint64_t number = words[first / WORD_BITS] >> shift;

    if (shift > 0 && shift + bits > WORD_BITS)
        number |= words[first / WORD_BITS + 1] << (WORD_BITS - shift);
    return bits < WORD_BITS ? number & ((UINT64_C(1) << bits) - 1) : number;
}

static void pack(const struct compact *compact, struct compact_block *block)
{
    g_autofree char *records = g_steal_pointer(&block->records);

    block->fields = g_new(struct field, (gsize)field_count(compact));
    block->record_bits = 0;
    for (int32_t i = 0; i < field_count(compact); i++) {
        block->fields[i] = measure(compact, records, i);
        block->fields[i].first_bit = block->record_bits;
        block->record_bits += block->fields[i].bits;
    }
    block->words = g_new0(uint64_t, word_count(block));
    for (int32_t i = 0; i < field_count(compact); i++) {
        const struct field field = block->fields[i];

        for (int32_t j = 0; j < BLOCK_SIZE && field.bits > 0; j++) {
            const uint64_t value = (uint64_t)load(compact, record_in(compact, records, j), i);

            put_bits(block->words, (uint32_t)j * block->record_bits + field.first_bit, field.bits,
                     (value - (uint64_t)field.least) / (uint64_t)field.unit);
        }
    }
}

static void decode(const struct compact *compact, const struct compact_block *block, int32_t index,
                   void *record)
{
    const uint32_t first = (uint32_t)index * block->record_bits;

    for (int32_t i = 0; i < field_count(compact); i++) {
        const struct field *field = &block->fields[i];
        const uint64_t number =
            field->bits ? get_bits(block->words, first + field->first_bit, field->bits) : 0;

        store(compact, record, i,
              (int64_t)((uint64_t)field->least + number * (uint64_t)field->unit));
    }
}

static struct compact_block *block_of(const struct compact *compact, int32_t index)
{
    return &compact->blocks.items[(index - COMPACT_PLAIN) / BLOCK_SIZE];
}

const void *compact_unpack(const struct compact *compact, int32_t index, void *scratch)
{
    const struct compact_block *block = block_of(compact, index);

    if (block->records)
        return record_in(compact, block->records, index % BLOCK_SIZE);
    decode(compact, block, index % BLOCK_SIZE, scratch);
    return scratch;
}

void *compact_edit(struct compact *compact, int32_t index)
{
    if (index < COMPACT_PLAIN)
        return record_in(compact, compact->plain, index);
    if (index != compact->last_edit && compact->last_edit % BLOCK_SIZE == BLOCK_SIZE - 1)
        pack(compact, block_of(compact, compact->last_edit));
    compact->last_edit = index;

    struct compact_block *block = block_of(compact, index);

    if (!block->records) {
        block->records = g_malloc0_n(BLOCK_SIZE, compact->layout.size);
        for (int32_t i = 0; block->fields && i < BLOCK_SIZE; i++)
            decode(compact, block, i, record_in(compact, block->records, i));
        g_clear_pointer(&block->fields, g_free);
        g_clear_pointer(&block->words, g_free);
    }
    return record_in(compact, block->records, index % BLOCK_SIZE);
}

void compact_append(struct compact *compact, const void *record)
{
    const int32_t index = compact->count++;

    if (index < COMPACT_PLAIN && (index & (index - 1)) == 0)
        compact->plain =
            g_realloc_n(compact->plain, (gsize)MAX(2 * index, 1), compact->layout.size);
    else if (index >= COMPACT_PLAIN && index % BLOCK_SIZE == 0)
        LIST_APPEND(compact->blocks, (struct compact_block){ 0 });
    memcpy(compact_edit(compact, index), record, compact->layout.size);
}

struct compact *compact_create(struct compact_layout layout)
{
    struct compact *compact = g_new(struct compact, 1);

    *compact = (struct compact){ .layout = layout };
    return compact;
}

struct compact *compact_copy(const struct compact *compact)
{
    if (!compact)
        return NULL;

    struct compact *copy = compact_create(compact->layout);
    g_autofree void *scratch = g_malloc0(compact->layout.size);

    for (int32_t i = 0; i < compact->count; i++)
        compact_append(copy, i < COMPACT_PLAIN ? record_in(compact, compact->plain, i)
                                               : compact_unpack(compact, i, scratch));
    return copy;
}

void compact_destroy(struct compact *compact)
{
    if (!compact)
        return;
    for (int32_t i = 0; i < compact->blocks.count; i++) {
        g_free(compact->blocks.items[i].records);
        g_free(compact->blocks.items[i].fields);
        g_free(compact->blocks.items[i].words);
    }
    LIST_FREE(compact->blocks);
    g_free(compact->plain);
    g_free(compact);
}
