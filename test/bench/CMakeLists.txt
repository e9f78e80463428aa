# For ./dev storage-bench.
find_package(CLI11 REQUIRED)
add_executable(storage-bench ArraySuites.cpp CacheSuites.cpp main.cpp)
set_target_properties(storage-bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
target_include_directories(storage-bench PRIVATE ${PROJECT_SOURCE_DIR}/example)
target_link_libraries(storage-bench PRIVATE ESR::mpiio ESR::dense CLI11::CLI11 ${BLAS_LIBRARIES}
                                            ${ESR_PMEMOBJ_LIBRARY})
esr_set_warnings(storage-bench)
