// What becomes of a convolution's sums. Each group is a matrix whose rows and columns are numbers of up
// to DIGITS digits: a filter, a pixel of a batch, or a tap of a channel.

typedef struct {
    i64 start, group;
    // Of the rows and the columns, or of a factor's lines and terms.
    Steps first, second;
} Layout;

#define OUTPUT_ARGUMENTS                                                         \
    i64 groups, i64 slices, Numbering rows, Numbering columns,                   \
    GLOBAL STORED(OUT)* RESTRICT out, Layout out_layout,                         \
    GLOBAL const STORED(BIAS)* RESTRICT bias, Layout bias_layout,                \
    GLOBAL const STORED(RESIDUAL)* RESTRICT residual, Layout residual_layout,    \
    work_t activation_alpha

typedef struct {
    index_t group;
    Digits row, column;
} Place;

FUNCTION Place place_of(Numbering rows, Numbering columns, index_t group, index_t row, index_t column) {
    Place place = {group, digits_of(rows, row, DIGITS), digits_of(columns, column, DIGITS)};
    return place;
}

FUNCTION index_t offset_in(Layout layout, Place place) {
    index_t row = (index_t)layout.start + place.group * (index_t)layout.group + offset_at(place.row, layout.first);
    return row + offset_at(place.column, layout.second);
}

#define ADDEND(T, pointer, place) (HAS_##T ? LOAD(T, pointer, offset_in(pointer##_layout, place)) : 0)

#if HAS_BIAS || HAS_RESIDUAL
#define RESULT(sum, place) activate((work_t)(sum) + ADDEND(BIAS, bias, place) + ADDEND(RESIDUAL, residual, place), activation_alpha)
#else
#define RESULT(sum, place) activate((work_t)(sum), activation_alpha)
#endif
