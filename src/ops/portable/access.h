// Finding elements in a strided tensor, and moving several in one access.

#define MAX_RANK 8

// Sizes or strides, the innermost axis first. A shape has 0 for its outermost size.
typedef struct {
    i64 of[MAX_RANK];
} Axes;

// Counts the threads of the whole grid. There may be more threads and blocks than were asked for.
FUNCTION i64 global_index(void) { return block_index() * THREADS + thread_index(); }

// The offset, in elements, of the element at a row-major position.
FUNCTION i64 offset_of(Axes shape, Axes strides, i64 position) {
#if FLAT_VIEWS
    return position * strides.of[0];
#else
    i64 offset = 0;
    UNROLL for (i32 axis = 0; axis < MAX_RANK; axis++) {
        if (shape.of[axis] == 0) return offset + position * strides.of[axis];
        i64 outer = (i64)((u64)position / (u64)shape.of[axis]);
        offset += (position - outer * shape.of[axis]) * strides.of[axis];
        position = outer;
    }
    return offset;
#endif
}

// A vector is `count` neighbouring elements: a power of two up to 16, at an offset that is a multiple
// of it. It travels as 32-bit words, so that a kernel can start all its loads before it uses one.
#define WORDS(T, count) (((count) * (i32)sizeof(STORED(T)) + 3) / 4)

FUNCTION void read_bytes(u32* words, GLOBAL const void* from, i32 bytes) {
    if (bytes == 1) words[0] = *(GLOBAL const u8*)from;
    if (bytes == 2) words[0] = *(GLOBAL const u16*)from;
    if (bytes == 4) words[0] = *(GLOBAL const u32*)from;
    if (bytes == 8) {
        uint2 two = *(GLOBAL const uint2*)from;
        words[0] = two.x, words[1] = two.y;
    }
    UNROLL for (i32 i = 0; i < 8; i++) {
        if (i >= bytes / 16) break;
        uint4 four = ((GLOBAL const uint4*)from)[i];
        words[4 * i] = four.x, words[4 * i + 1] = four.y, words[4 * i + 2] = four.z, words[4 * i + 3] = four.w;
    }
}

#if !HAS_WIDE_STORE
FUNCTION void store_wide(GLOBAL uint4* to, uint4 four) { *to = four; }
#endif

FUNCTION void write_bytes(GLOBAL void* to, const u32* words, i32 bytes) {
    if (bytes == 1) *(GLOBAL u8*)to = (u8)words[0];
    if (bytes == 2) *(GLOBAL u16*)to = (u16)words[0];
    if (bytes == 4) *(GLOBAL u32*)to = words[0];
    if (bytes == 8) {
        uint2 two;
        two.x = words[0], two.y = words[1];
        *(GLOBAL uint2*)to = two;
    }
    UNROLL for (i32 i = 0; i < 8; i++) {
        if (i >= bytes / 16) break;
        uint4 four;
        four.x = words[4 * i], four.y = words[4 * i + 1], four.z = words[4 * i + 2], four.w = words[4 * i + 3];
        store_wide((GLOBAL uint4*)to + i, four);
    }
}

// The caller's cast drops the bits of the later lanes.
FUNCTION u64 lane_bits(const u32* words, i32 size, i32 lane) {
    if (size == 8) return words[2 * lane] | (u64)words[2 * lane + 1] << 32;
    return words[lane * size / 4] >> (lane * size % 4 * 8);
}

// Lanes are set in order: the first of a word clears the others.
FUNCTION void set_lane_bits(u32* words, i32 size, i32 lane, u64 bits) {
    if (size == 8) {
        words[2 * lane] = (u32)bits, words[2 * lane + 1] = (u32)(bits >> 32);
        return;
    }
    i32 word = lane * size / 4, shift = lane * size % 4 * 8;
    u32 own = (u32)bits & 0xffffffffu >> (32 - 8 * size);
    words[word] = shift == 0 ? own : words[word] | own << shift;
}

#define READ_WORDS(T, count, words, pointer) read_bytes(words, pointer, (count) * (i32)sizeof(STORED(T)))
#define WRITE_WORDS(T, count, pointer, words) write_bytes(pointer, words, (count) * (i32)sizeof(STORED(T)))
#define LANE(T, words, lane) ((STORED(T))lane_bits(words, sizeof(STORED(T)), lane))
#define SET_LANE(T, words, lane, stored) set_lane_bits(words, sizeof(STORED(T)), lane, (u64)(stored))

#define LOAD_VECTOR(T, count, values, pointer)                                                   \
    do {                                                                                         \
        u32 words_[WORDS(T, count)];                                                             \
        READ_WORDS(T, count, words_, pointer);                                                   \
        UNROLL for (i32 i_ = 0; i_ < (count); i_++) (values)[i_] = DECODE(T, LANE(T, words_, i_)); \
    } while (0)

#define STORE_VECTOR(T, count, pointer, values)                                                    \
    do {                                                                                           \
        u32 words_[WORDS(T, count)];                                                               \
        if (sizeof(STORED(T)) == 2 && (count) > 1) {                                               \
            UNROLL for (i32 i_ = 0; i_ + 1 < (count); i_ += 2)                                     \
                words_[i_ / 2] = OF_TYPE(T, _pair)((values)[i_], (values)[i_ + 1]);                \
        } else {                                                                                   \
            UNROLL for (i32 i_ = 0; i_ < (count); i_++) SET_LANE(T, words_, i_, ENCODE(T, (values)[i_])); \
        }                                                                                          \
        WRITE_WORDS(T, count, pointer, words_);                                                    \
    } while (0)
