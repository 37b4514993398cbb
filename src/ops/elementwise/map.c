// out = apply(inputs) for every element. The op's file comes before this one and defines
//     FUNCTION work_t apply(const work_t* input, const work_t* parameter)
// A thread takes ITEMS vectors and starts all its loads before it computes. An input whose _WIDTH is
// 1 has one element for a whole vector.

#define FIRST_1(DO) DO(IN0, 0)
#define FIRST_2(DO) FIRST_1(DO) DO(IN1, 1)
#define FIRST_3(DO) FIRST_2(DO) DO(IN2, 2)
#define FIRST_4(DO) FIRST_3(DO) DO(IN3, 3)
#define FIRST_5(DO) FIRST_4(DO) DO(IN4, 4)
#define FIRST_6(DO) FIRST_5(DO) DO(IN5, 5)
#define EACH_INPUT JOIN(FIRST_, INPUTS)

#define ARGUMENTS(T, n) GLOBAL const STORED(T)* RESTRICT input##n, Axes strides##n,
#define DECLARE(T, n) u32 words##n[ITEMS][WORDS(T, T##_WIDTH)];
#define READ(T, n) READ_WORDS(T, T##_WIDTH, words##n[item], input##n + offset_of(shape, strides##n, position));
#define TAKE(T, n) input[n] = DECODE(T, LANE(T, words##n[item], lane % T##_WIDTH));

KERNEL void elementwise(EACH_INPUT(ARGUMENTS) GLOBAL STORED(OUT)* RESTRICT out, Axes out_strides,
                        Axes shape, i64 count, work_t first, work_t second, work_t third,
                        i64 input_start, i64 out_start) {
    input0 += input_start, out += out_start;
    const work_t parameter[3] = {first, second, third};
    i64 start = (block_index() * (ITEMS * THREADS) + thread_index()) * VECTOR;

    EACH_INPUT(DECLARE)
    UNROLL for (i32 item = 0; item < ITEMS; item++) {
        // Past the end the last vector is read again, since a branch would keep the loads apart.
        i64 position = min(start + item * THREADS * VECTOR, count - VECTOR);
        EACH_INPUT(READ)
    }
    UNROLL for (i32 item = 0; item < ITEMS; item++) {
        i64 position = start + item * THREADS * VECTOR;
        work_t results[VECTOR];
        UNROLL for (i32 lane = 0; lane < VECTOR; lane++) {
            work_t input[INPUTS];
            EACH_INPUT(TAKE)
            results[lane] = apply(input, parameter);
        }
        if (position < count) STORE_VECTOR(OUT, VECTOR, out + offset_of(shape, out_strides, position), results);
    }
}
