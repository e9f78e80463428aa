esr_add_interface(kernels DEPENDS ESR_Kokkos)
target_compile_options(esr_kernels INTERFACE
                       $<BUILD_INTERFACE:$<$<BOOL:${ESR_HAVE_OPENMP_SIMD}>:-fopenmp-simd>>)
