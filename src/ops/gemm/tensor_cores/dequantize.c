// Writes (value - zero) * scale of each weight, packed as [matrices, lines, terms]. A thread takes eight
// terms, which share their scale.

typedef struct {
    i64 matrix, line, term, block_lines, block_terms;
} View;

#define OF_BLOCK(view) (matrix * view.matrix + line / (u32)view.block_lines * view.line + term / (u32)view.block_terms * view.term)

KERNEL void dequantize(GLOBAL const STORED(B)* RESTRICT values, View view, GLOBAL const STORED(B_SCALES)* RESTRICT scales, View scales_view,
                       GLOBAL const STORED(B_ZEROS)* RESTRICT zeros, View zeros_view, GLOBAL STORED(OUT)* RESTRICT out, Numbering eights) {
    if (global_index() >= eights.count) return;
    const Digits digits = digits_of(eights, global_index(), 3);
    const u32 term = 8 * digits.of[0], line = digits.of[1], matrix = digits.of[2];
    const float scale = HAS_B_SCALES ? LOAD_PACKED(B_SCALES, scales, OF_BLOCK(scales_view)) : 1;
    const float zero = HAS_B_ZEROS ? LOAD_PACKED(B_ZEROS, zeros, OF_BLOCK(zeros_view)) : 0;
    const i64 first = matrix * view.matrix + line * view.line + term * view.term;
    u32 words[2];
    if (B_ALONG_TERMS) read_bytes(words, values + (first >> B_IS_4_BIT), 8 >> B_IS_4_BIT);
    float results[8];
    UNROLL for (i32 i = 0; i < 8; i++) {
        const float value = !B_ALONG_TERMS ? LOAD_PACKED(B, values, first + i * view.term)
                            : B_IS_4_BIT   ? DECODE(B, words[0] >> 4 * i)
                                           : DECODE(B, LANE(B, words, i));
        results[i] = (value - zero) * scale;
    }
    STORE_VECTOR(OUT, 8, out + 8 * global_index(), results);
}
