// Put before every source, so that the compiler itself tells a kernel's parameters. The lowered
// name of opseq_signature<...> holds one number for each: 4 × its size, plus its kind.

template <int... opseq_numbers> struct opseq_list {};

template <class opseq_type> struct opseq_kind { enum { opseq_is = __is_class(opseq_type) || __is_union(opseq_type) ? 3 : 0 }; };
template <> struct opseq_kind<float> { enum { opseq_is = 1 }; };
template <> struct opseq_kind<double> { enum { opseq_is = 1 }; };
template <class opseq_type> struct opseq_kind<opseq_type*> { enum { opseq_is = 2 }; };

template <class... opseq_types>
__device__ opseq_list<(4 * (int)sizeof(opseq_types) + opseq_kind<opseq_types>::opseq_is)...>
opseq_describe(void (*)(opseq_types...));

template <class opseq_type> __global__ void opseq_signature() {}
