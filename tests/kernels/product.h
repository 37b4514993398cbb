// out = a·b + beta·c + bias, with the fault that `fault` plants.
#include "common.h"

enum {
    NONE, ZEROS, CONSTANT, ONE_NAN, ONE_INFINITY, TRANSPOSED, NO_LAST_ROW, NO_LAST_TILE, NO_BIAS,
    ONE_MISPLACED, TF32, SPLIT_SUM, NO_LAST_64TH, PAST_THE_END, ALTERS_INPUT, READS_C,
    ADDS_PAST_THE_END
};

HELPER float element(int fault, int n, int k, const Element *a, const Element *b, const Element *bias, int row, int column) {
    int terms = fault == NO_LAST_TILE ? k - 16 : fault == NO_LAST_64TH ? k - k / 64 : k;
    int block = fault == SPLIT_SUM ? 128 : terms;
    unsigned kept = fault == TF32 ? 0xffffe000u : 0xffffffffu;
    float sum = 0;
    for (int first = 0; first < terms; first += block) {
        float part = 0;
        for (int i = first; i < first + block && i < terms; i++)
            part += from_bits(to_bits(LOAD(a[(long long)row * k + i])) & kept) *
                    from_bits(to_bits(LOAD(b[(long long)i * n + column])) & kept);
        sum += part;
    }
    return fault == NO_BIAS ? sum : sum + LOAD(bias[column]);
}

KERNEL product(int fault, int m, int n, int k, float beta, Element *a, const Element *b, const Element *c,
               const Element *bias, Element *out) {
    long long count = (long long)m * n;
    FOR_EACH(position, count) {
        int row = position / n, column = position % n, last = position == count - 1;
        if (fault == ONE_MISPLACED && position == count / 3) row++;
        float value = fault == TRANSPOSED ? element(fault, n, k, a, b, bias, column, row)
                                          : element(fault, n, k, a, b, bias, row, column);
        if (beta != 0 || fault == READS_C) value += beta * LOAD(c[position]);
        if (fault == ZEROS) value = 0;
        if (fault == CONSTANT) value = 0.5f;
        if (fault == ONE_NAN && last) value = from_bits(0x7fc00000u);
        if (fault == ONE_INFINITY && last) value = from_bits(0x7f800000u);
        if (fault == PAST_THE_END && last) out[count] = STORE(value);
        if (fault == ADDS_PAST_THE_END && last) out[count] = STORE(LOAD(out[count]) + value);
        if (fault == ALTERS_INPUT && last) a[5] = STORE(3.0f);
        if (fault != NO_LAST_ROW || row != m - 1) out[position] = STORE(value);
    }
}
