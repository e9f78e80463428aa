# For ./dev scaling.
add_executable(scaling EXCLUDE_FROM_ALL main.cpp counters.c)
set_target_properties(scaling PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin
                      ENABLE_EXPORTS ON UNITY_BUILD OFF)
target_link_libraries(scaling PRIVATE ESR::belos ${CMAKE_DL_LIBS})
target_compile_definitions(scaling PRIVATE _GNU_SOURCE)
esr_set_warnings(scaling)
