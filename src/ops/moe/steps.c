// All that the experts do but their products. A choice is one token's use of one expert, and is numbered
// token * top_k + rank. The products take the choices sorted by expert, and `places` says where each stands.

typedef struct {
    i64 tokens, experts, hidden, inner, top_k;
} Sizes;

typedef struct {
    i64 is_softmax, normalizes;
} Scoring;

typedef struct {
    i64 token, element;
} Strides;

#define ARGUMENTS                                                                                                     \
    Sizes sizes, Scoring scoring, work_t alpha, GLOBAL const STORED(ROUTER)* RESTRICT router, Strides router_strides, \
    GLOBAL const STORED(X)* RESTRICT x, Strides x_strides, GLOBAL STORED(X)* RESTRICT out,                            \
    GLOBAL i32* RESTRICT chosen, GLOBAL work_t* RESTRICT weights, GLOBAL i32* RESTRICT places, GLOBAL i32* RESTRICT bounds, \
    GLOBAL STORED(X)* RESTRICT sorted, GLOBAL STORED(X)* RESTRICT gated, GLOBAL const work_t* RESTRICT both

#define LOGIT(index) LOAD(ROUTER, router, token * router_strides.token + (index) * router_strides.element)
#define EACH_OWN_EXPERT(expert) for (i32 expert = lane; expert < sizes.experts; expert += LANES)

// LANES threads take a token. Each choice is the best of those that rank below the one before.
KERNEL void route(ARGUMENTS) {
    SHARED work_t scratch[THREADS];
    const i64 token = min(global_index() / LANES, sizes.tokens - 1);
    const i32 lane = thread_index() % LANES;
    const bool writes = global_index() == token * LANES;
    chosen += token * sizes.top_k, weights += token * sizes.top_k;
    work_t last_logit = INFINITE, largest = 0, total = 0;
    i32 last = -1;
    for (i32 rank = 0; rank < sizes.top_k; rank++) {
        work_t best_logit = -INFINITE, best = INFINITE;
        EACH_OWN_EXPERT(expert) {
            const work_t logit = fmax(LOGIT(expert), (work_t)-INFINITE);
            const bool is_left = logit < last_logit || (logit == last_logit && expert > last);
            if (is_left && (best == INFINITE || logit > best_logit)) best = expert, best_logit = logit;
        }
        last_logit = max_across(best_logit, LANES, scratch);
        last = min_across(best_logit == last_logit ? best : INFINITE, LANES, scratch);
        if (rank == 0) largest = last_logit;
        const work_t weight = scoring.is_softmax ? exp(LOGIT(last) - largest) : 1 / (1 + exp(-LOGIT(last)));
        if (writes) chosen[rank] = last, weights[rank] = weight;
        total += weight;
    }
    work_t of_all = 0;
    EACH_OWN_EXPERT(expert) of_all += exp(LOGIT(expert) - largest);
    of_all = sum_across(of_all, LANES, scratch);
    if (!scoring.normalizes) total = scoring.is_softmax ? of_all : 1;
    for (i32 rank = 0; rank < sizes.top_k && writes; rank++) weights[rank] /= total;
}

// A block takes an expert, whose choices follow those of all earlier ones.
KERNEL void sort(ARGUMENTS) {
    SHARED i32 earlier[THREADS], own[THREADS];
    const i32 expert = block_index(), choices = sizes.tokens * sizes.top_k, thread = thread_index();
    i32 place = 0, count = 0;
#pragma unroll 8
    for (i32 choice = thread; choice < choices; choice += THREADS) place += chosen[choice] < expert, count += chosen[choice] == expert;
    earlier[thread] = place, own[thread] = count;
    BARRIER();
    place = 0;
#pragma unroll 8
    for (i32 other = 0; other < min(THREADS, choices); other++) place += earlier[other] + (other < thread ? own[other] : 0);
    if (thread == 0 && expert <= sizes.experts) bounds[expert] = place;
#pragma unroll 8
    for (i32 choice = thread; choice < choices; choice += THREADS) {
        if (chosen[choice] == expert) places[choice] = place++;
    }
}

// Here and in `add_results`, a thread takes one vector of a token.
KERNEL void gather(ARGUMENTS) {
    const i64 token = global_index() * VECTOR / sizes.hidden, column = global_index() * VECTOR - token * sizes.hidden;
    if (token >= sizes.tokens) return;
    u32 words[WORDS(X, VECTOR)];
    READ_WORDS(X, VECTOR, words, x + token * x_strides.token + column * x_strides.element);
#pragma unroll 4
    for (i32 rank = 0; rank < sizes.top_k; rank++) WRITE_WORDS(X, VECTOR, sorted + places[token * sizes.top_k + rank] * sizes.hidden + column, words);
}

KERNEL void gate(ARGUMENTS) {
    const i64 choice = global_index() / sizes.inner, first = global_index() + choice * sizes.inner;
    if (choice < sizes.tokens * sizes.top_k) STORE(X, gated, global_index(), activate(both[first], alpha) * both[first + sizes.inner]);
}

// The second product has left its results in `sorted`.
KERNEL void add_results(ARGUMENTS) {
    const i64 token = global_index() * VECTOR / sizes.hidden, column = global_index() * VECTOR - token * sizes.hidden;
    if (token >= sizes.tokens) return;
    work_t totals[VECTOR] = {0};
#pragma unroll 4
    for (i32 rank = 0; rank < sizes.top_k; rank++) {
        work_t results[VECTOR];
        LOAD_VECTOR(X, VECTOR, results, sorted + places[token * sizes.top_k + rank] * sizes.hidden + column);
        UNROLL for (i32 i = 0; i < VECTOR; i++) totals[i] += weights[token * sizes.top_k + rank] * results[i];
    }
    STORE_VECTOR(X, VECTOR, out + global_index() * VECTOR, totals);
}
