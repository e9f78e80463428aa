# Each example is also a project of its own, which finds an installed ESR.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_subdirectory(kmeans)
esr_set_warnings(kmeans)
if(ESR_ENABLE_TRILINOS)
  add_subdirectory(minimal)
  esr_set_warnings(minimal)
endif()
