# These need no MPI, so that packages/kernels can be built alone.
find_package(GTest REQUIRED)
add_executable(test_kernels DeviceTest.cpp FormatsTest.cpp KernelsTest.cpp MirroredTest.cpp)
set_target_properties(test_kernels PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
target_link_libraries(test_kernels PRIVATE ESR::kernels GTest::gmock_main)
esr_set_warnings(test_kernels)
add_test(NAME kernels COMMAND test_kernels --gtest_brief=1)
set_tests_properties(kernels PROPERTIES TIMEOUT 120 ENVIRONMENT "${ESR_TEST_ENVIRONMENT}")

add_subdirectory(../../packages/kernels/bench bench)
