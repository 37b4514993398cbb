// Wraps a cubin as a code object, with what ptxas reported written as AMD's metadata.

#pragma once

#include <regex>
#include <string>

#include "code_object.hpp"

// A value of MessagePack: its tag, and a number or a length in four bytes.
inline std::string packed(unsigned char tag, uint32_t number) {
    return {char(tag), char(number >> 24), char(number >> 16), char(number >> 8), char(number)};
}
inline std::string packed_number(uint32_t number) { return packed(0xce, number); }
inline std::string packed_text(const std::string& text) { return packed(0xdb, text.size()) + text; }
inline std::string packed_list(uint32_t count) { return packed(0xdd, count); }
inline std::string packed_map(uint32_t count) { return packed(0xdf, count); }

inline std::string kernel_metadata(const std::string& report) {
    const auto field = [&](const char* key, const std::string& label, int unit) {
        std::smatch found;
        const bool is_told = std::regex_search(report, found, std::regex("(\\d+) " + label));
        return packed_text(key) + packed_number(is_told ? std::stoi(found[1]) / unit : 0);
    };
    return packed_map(5) + packed_text(".name") + packed_text(report.substr(0, report.find('\''))) +
           field(".vgpr_count", "registers", 1) + field(".vgpr_spill_count", "bytes spill stores", 4) +
           field(".private_segment_fixed_size", "bytes stack frame", 1) + field(".group_segment_fixed_size", "bytes smem", 1);
}

template <class Plain> std::string bytes_of(const Plain& plain) {
    return {reinterpret_cast<const char*>(&plain), sizeof plain};
}

inline std::string code_object(const std::string& cubin, const std::string& log) {
    const std::string heading = "Compiling entry function '";
    std::string kernels;
    uint32_t count = 0;
    for (size_t at = log.find(heading), next; at != std::string::npos; at = next, count++) {
        at += heading.size();
        next = log.find(heading, at);
        kernels += kernel_metadata(log.substr(at, next - at));
    }
    const std::string metadata = packed_map(1) + packed_text("amdhsa.kernels") + packed_list(count) + kernels;
    constexpr uint32_t NT_AMDGPU_METADATA = 32;
    constexpr char owner[8] = "AMDGPU";
    std::string note = bytes_of(Elf64_Nhdr{7, uint32_t(metadata.size()), NT_AMDGPU_METADATA}) + bytes_of(owner) + metadata;
    note.resize((note.size() + 15) / 16 * 16);

    CodeObject object{};
    std::string(ELFMAG "\2\1\1").copy(reinterpret_cast<char*>(object.file.e_ident), EI_NIDENT);
    object.file.e_machine = EM_AMDGPU;
    object.file.e_phoff = sizeof object.file;
    object.file.e_phentsize = sizeof object.note;
    object.file.e_phnum = 2;
    object.note = {PT_NOTE, PF_R, sizeof object, 0, 0, note.size(), note.size(), 4};
    object.cubin = {PT_LOAD, PF_R, sizeof object + note.size(), 0, 0, cubin.size(), cubin.size(), 16};
    return bytes_of(object) + note + cubin;
}
