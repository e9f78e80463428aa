esr_add_interface(kernels DEPENDS ESR_Kokkos)
# Without fused products, an entry rounds alike in a vector loop and in a scalar one.
target_compile_options(esr_kernels INTERFACE
  "$<BUILD_INTERFACE:$<$<COMPILE_LANG_AND_ID:CXX,GNU,Clang,IntelLLVM>:-ffp-contract=off>>"
  "$<BUILD_INTERFACE:$<$<BOOL:${ESR_HAVE_OPENMP_SIMD}>:-fopenmp-simd>>")
