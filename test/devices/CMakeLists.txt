# For failure/devices.py.
add_library(pretend MODULE pretend.c)
set_target_properties(pretend PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test)
target_compile_definitions(pretend PRIVATE _GNU_SOURCE)
target_link_libraries(pretend PRIVATE ${CMAKE_DL_LIBS})
# Also loaded into programs that were built without sanitizers.
target_compile_options(pretend PRIVATE -fno-sanitize=all)
esr_set_warnings(pretend)
