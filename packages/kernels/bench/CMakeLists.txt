find_package(CLI11 REQUIRED)
add_executable(bench_kernels FusedCg.cpp Problems.cpp main.cpp)
set_target_properties(bench_kernels PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
target_link_libraries(bench_kernels PRIVATE ESR::kernels CLI11::CLI11)
esr_set_warnings(bench_kernels)
if(Kokkos_ENABLE_CUDA)
  find_package(CUDAToolkit 12.4 REQUIRED)
  target_sources(bench_kernels PRIVATE CusparseCg.cpp)
  target_link_libraries(bench_kernels PRIVATE CUDA::cusparse CUDA::cublas)
endif()

# For its comparison of the solutions.
add_test(NAME kernels.bench COMMAND bench_kernels --scale=0.08 --rounds=1 --iterations=10)
set_tests_properties(kernels.bench PROPERTIES TIMEOUT 120)
