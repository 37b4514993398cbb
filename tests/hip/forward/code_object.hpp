// The forwarded compiler's product: an ELF file with AMD's metadata note, and a cubin for its code.

#pragma once

#include <elf.h>

struct CodeObject {
    Elf64_Ehdr file;
    Elf64_Phdr note, cubin;
};
