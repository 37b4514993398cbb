// Ranges, written as indented lines to the file that OPSEQ_TEST_RANGES names.

#include <cstdlib>
#include <fstream>
#include <string>

#include <roctracer/roctx.h>

static int depth = 0;

int roctxRangePushA(const char* name) {
    if (const char* file = std::getenv("OPSEQ_TEST_RANGES"))
        std::ofstream(file, std::ios::app) << std::string(2 * depth, ' ') << name << '\n';
    return depth++;
}

int roctxRangePop() { return depth > 0 ? --depth : -1; }
