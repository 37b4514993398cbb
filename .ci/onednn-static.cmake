# Read by CMake in .ci/onednn-static: a build of oneDNN that compiles soon, for testing only.
# Its kernels are generated at run time, so they are those of an optimised build.
set(ONEDNN_ENABLE_PRIMITIVE
    "BATCH_NORMALIZATION;BINARY;CONVOLUTION;DECONVOLUTION;ELTWISE;LAYER_NORMALIZATION;LRN;MATMUL;POOLING;REORDER;SOFTMAX"
    CACHE STRING "those that opseq uses")
set(ONEDNN_ENABLE_GEMM_KERNELS_ISA NONE CACHE STRING "products go through brgemm")

function(compile_unoptimised_with_shared_headers)
    foreach(part common cpu cpu_x64)
        if(TARGET dnnl_${part})
            target_compile_options(dnnl_${part} PRIVATE -O0 -U_FORTIFY_SOURCE -w)
        endif()
    endforeach()
    set(headers common/primitive.hpp common/dnnl_thread.hpp)
    foreach(part cpu cpu_x64)
        foreach(header ${headers})
            if(TARGET dnnl_${part})
                target_precompile_headers(dnnl_${part} PRIVATE ${CMAKE_SOURCE_DIR}/src/${header})
            endif()
        endforeach()
        list(APPEND headers cpu/x64/injectors/jit_uni_postops_injector.hpp)
    endforeach()
endfunction()

# oneDNN compiles a disabled primitive's code all the same, though nothing refers to it.
function(skip_disabled_primitives)
    foreach(part cpu cpu_x64)
        if(TARGET dnnl_${part})
            get_target_property(sources dnnl_${part} SOURCES)
            list(FILTER sources EXCLUDE REGEX
                "/src/cpu/.*(rnn/(brgemm|cell|ref|jit|rnn_brgemm)|prelu|shuffle|resampling|_reduction|group_norm|instance_norm|xf16_sum)")
            # The lists of implementations are referred to even when they are empty.
            file(GLOB lists ${CMAKE_SOURCE_DIR}/src/${part}/cpu_*_list.cpp)
            list(APPEND sources ${lists})
            list(REMOVE_DUPLICATES sources)
            set_target_properties(dnnl_${part} PROPERTIES SOURCES "${sources}")
        endif()
    endforeach()
endfunction()

cmake_language(DEFER CALL skip_disabled_primitives)
cmake_language(DEFER CALL compile_unoptimised_with_shared_headers)
