// Put before every user kernel on HIP.

#include <math.h>
