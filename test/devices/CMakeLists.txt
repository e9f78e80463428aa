# For failure/devices.py and failure/power.py.
foreach(name pretend powercut)
  add_library(${name} MODULE ${name}.c)
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test)
  target_compile_definitions(${name} PRIVATE _GNU_SOURCE)
  target_link_libraries(${name} PRIVATE ${CMAKE_DL_LIBS})
  # Also loaded into programs that were built without sanitizers.
  target_compile_options(${name} PRIVATE -fno-sanitize=all)
  esr_set_warnings(${name})
endforeach()
