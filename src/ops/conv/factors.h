// Finds the elements of a convolution's two factors, one of which is the image seen through the window.

// A padded factor's element lies in the image if origin + line digit * by_line + term digit * by_term
// is within the size on each spatial axis. Those digits start at FIRST_MOVE_OF_LINE and _TERM.
typedef struct {
    i64 sizes[3], origins[3], by_line[3], by_term[3];
} Edges;

#define FACTOR_ARGUMENTS                                   \
    Numbering terms,                                       \
    GLOBAL const STORED(A)* RESTRICT a, Layout a_layout,   \
    GLOBAL const STORED(B)* RESTRICT b, Layout b_layout,   \
    Edges edges

// The part of an element's place that a line or a term gives.
typedef struct {
    index_t offset, at[DIGITS - 1];
} Share;

FUNCTION Share share_of_line(Numbering lines, Layout layout, Edges edges, index_t group, index_t line) {
    Digits digits = digits_of(lines, line, DIGITS);
    Share share;
    share.offset = (index_t)layout.start + group * (index_t)layout.group + offset_at(digits, layout.first);
    UNROLL_AXES for (i32 axis = 0; axis < DIGITS - 1; axis++)
        share.at[axis] = (index_t)edges.origins[axis] + digits.of[FIRST_MOVE_OF_LINE + axis] * (index_t)edges.by_line[axis];
    return share;
}

FUNCTION Share share_of_term(Numbering terms, Steps steps, Edges edges, index_t term, bool flat) {
    Digits digits = digits_of(terms, term, flat ? 1 : DIGITS);
    Share share;
    share.offset = offset_at(digits, steps);
    UNROLL_AXES for (i32 axis = 0; axis < DIGITS - 1; axis++)
        share.at[axis] = digits.of[FIRST_MOVE_OF_TERM + axis] * (index_t)edges.by_term[axis];
    return share;
}

FUNCTION bool is_inside(Edges edges, Share line, Share term, bool padded) {
    bool inside = true;
    UNROLL_AXES for (i32 axis = 0; axis < DIGITS - 1; axis++)
        inside &= !padded || is_within(line.at[axis] + term.at[axis], edges.sizes[axis]);
    return inside;
}
