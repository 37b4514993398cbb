// Multiplies up to 16 rows by weights of 4 or 8 bits. They become exact 16-bit numbers, and their scales and
// zeros are applied to the sums over each GROUP of terms: Σ x (w - zero) scale = scale Σ x w - zero scale Σ x.

constexpr i32 GROUPS = DEPTH / GROUP, OWN_SCALES = divide_up(GROUPS * COLUMNS, THREADS);
// What `weight_pair` adds to each 4-bit integer.
constexpr float LIFT = B_BITS == 8 || B_IS_FLOAT ? 0 : B_IS_SIGNED ? 24 : 16;
constexpr bool NEEDS_SUM_OF_X = HAS_B_ZEROS || LIFT != 0;

FUNCTION u32 shifted_left(u32 word, i32 bits) { return bits >= 0 ? word << bits : word >> -bits; }

// Weights `j` and `j + 4` of eight.
FUNCTION u32 weight_pair(const u32* words, i32 j) {
    constexpr i32 MANTISSA = FACTOR_IS_F16 ? 10 : 7;
    constexpr u32 BOTH = 0x10001;
    u32 pair;
    if (B_BITS == 8) {
        pair = factor_pair(DECODE(B, LANE(B, words, j)), DECODE(B, LANE(B, words, j + 4)));
    } else if (B_IS_FLOAT) {
        // The code becomes a tiny number of the wider type, and a product by a power of two corrects the exponent.
        pair = (shifted_left(words[0], 12 - 4 * j) & 0x8000 * BOTH) | (shifted_left(words[0], MANTISSA - 1 - 4 * j) & (7 << MANTISSA - 1) * BOTH);
        if (FACTOR_IS_F16) asm("fma.rn.f16x2 %0, %0, %1, %2;" : "+r"(pair) : "r"(0x7400 * BOTH), "r"(0));
        else asm("fma.rn.bf16x2 %0, %0, %1, %2;" : "+r"(pair) : "r"(0x7e80 * BOTH), "r"(0));
    } else {
        // The code becomes the top of the mantissa of 16, in one instruction for (word & mask) ^ lift.
        constexpr u32 LIFTED = (FACTOR_IS_F16 ? 0x4c00 : 0x4180) | B_IS_SIGNED << MANTISSA - 1;
        asm("lop3.b32 %0, %1, %2, %3, 0x6a;" : "=r"(pair)
            : "r"(shifted_left(words[0], MANTISSA - 4 - 4 * j)), "n"((15 << MANTISSA - 4) * BOTH), "r"(LIFTED * BOTH));
    }
    return pair;
}

// Neighbouring lanes take rows that are four apart, and so read different banks.
FUNCTION i32 own_row(i32 which) { return lane_index() / 8 + lane_index() / 4 % 2 * 4 + 8 * which; }

// `scales` has for each group and column the factors of Σ x w and of Σ x.
FUNCTION void multiply_stage(Sums& sums, const u8* stage, Corner corner, const float2* scales) {
    const u8* const weights = stage + A_BYTES;
    const i32 lane = lane_index();
    UNROLL for (i32 first = 0; first < OWN_TERMS; first += GROUP) {
        float of_group[OWN_COLUMNS / 2] = {}, of_x[4] = {};
        UNROLL for (i32 done = 0; done < GROUP; done += 32) {
            // A lane takes eight neighbouring terms of both factors. Their order in the sum does not matter.
            const i32 term = corner.term + first + done;
            u32 x[2][4];
            UNROLL for (i32 which = 0; which < 2; which++) {
                const uint4 eight = *(const uint4*)(stage + place_of_piece(ROWS, own_row(which) % ROWS, term / 8 + lane % 4));
                x[0][which] = __byte_perm(eight.x, eight.z, 0x5410), x[0][which + 2] = __byte_perm(eight.x, eight.z, 0x7632);
                x[1][which] = __byte_perm(eight.y, eight.w, 0x5410), x[1][which + 2] = __byte_perm(eight.y, eight.w, 0x7632);
            }
            UNROLL for (i32 i = 0; i < 2 && NEEDS_SUM_OF_X; i++) mma(of_x, x[i], factor_pair(1, 1), factor_pair(1, 1));
            UNROLL for (i32 column = 0; column < OWN_COLUMNS; column += 32) {
                u32 words[4][2];
                if (B_BITS == 4) {
                    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                                 : "=r"(words[0][0]), "=r"(words[1][0]), "=r"(words[2][0]), "=r"(words[3][0])
                                 : "r"(shared_address(weights) + place_of_piece(COLUMNS, corner.column + column + lane, term / 32)));
                }
                UNROLL for (i32 run = 0; run < 4; run++) {
                    const u32 place = place_of_piece(COLUMNS, corner.column + column + 8 * run + lane / 4, term / 16 + lane / 2 % 2);
                    if (B_BITS == 8) read_bytes(words[run], weights + place + lane % 2 * 8, 8);
                    UNROLL for (i32 i = 0; i < 2; i++) {
                        mma(of_group + column / 2 + 4 * run, x[i], weight_pair(words[run], 2 * i), weight_pair(words[run], 2 * i + 1));
                    }
                }
            }
        }
        UNROLL for (i32 i = 0; i < OWN_COLUMNS / 2; i += 4) {
            const float4 two = *(const float4*)&scales[(corner.term + first) / GROUP * COLUMNS + corner.column + column_of_sum(i)];
            UNROLL for (i32 j = 0; j < 4; j++) {
                sums[0][i + j] += (j % 2 ? two.z : two.x) * of_group[i + j];
                if (NEEDS_SUM_OF_X) sums[0][i + j] += (j % 2 ? two.w : two.y) * of_x[j];
            }
        }
    }
}

// A thread's share of a tile's scales or zeros. They are read a stage early, and decoded only when they are needed.
#define DEFINE_READER(Name, T)                                                                                           \
    struct Name {                                                                                                        \
        const STORED(T)* starts[OWN_SCALES];                                                                             \
        u32 odd[OWN_SCALES], stored[OWN_SCALES], shifts[OWN_SCALES];                                                     \
                                                                                                                         \
        FUNCTION void open(i32 i, const STORED(T)* all, i64 start) { starts[i] = all + (start >> IS_4_BIT(T)), odd[i] = start & IS_4_BIT(T); } \
        FUNCTION void read(i32 i, const View& view, u32 term) {                                                          \
            const u32 offset = odd[i] + term / B_BLOCK_TERMS * (u32)view.term;                                           \
            if (HAS_##T) stored[i] = starts[i][offset >> IS_4_BIT(T)], shifts[i] = (offset & IS_4_BIT(T)) * 4;           \
        }                                                                                                                \
        FUNCTION float value(i32 i, float absent) const { return HAS_##T ? DECODE(T, stored[i] >> shifts[i]) : absent; } \
    };
DEFINE_READER(ScaleReader, B_SCALES)
DEFINE_READER(ZeroReader, B_ZEROS)

// Visits this thread's share of a stage's groups and columns.
#define EACH_SCALE(i, group, column)                                                                     \
    UNROLL for (i32 i = 0, group = threadIdx.x % GROUPS, column = threadIdx.x / GROUPS; i < OWN_SCALES; i++, column += THREADS / GROUPS) \
        if (GROUPS * COLUMNS % THREADS == 0 || column < COLUMNS)
