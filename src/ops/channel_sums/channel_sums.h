// What both kernels of a sum over each channel share.

// The sums of one slice of a channel.
typedef struct {
    work_t count, first, second;
} Partial;

#define CHANNEL_ARGUMENTS Numbering channels, i64 slices, GLOBAL Partial* RESTRICT partials

// A tensor with one value for each channel, and its value for the digits in `place`.
#define PARAMETER(T, name) GLOBAL const STORED(T)* RESTRICT name, Steps name##_steps
#define VALUE(T, name, absent) (HAS_##T ? LOAD(T, name, offset_at(place, name##_steps)) : absent)
