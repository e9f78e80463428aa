# For the kill campaign.
add_executable(quitter main.cpp)
set_target_properties(quitter PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
target_link_libraries(quitter PRIVATE ESR::belos)
esr_set_warnings(quitter)
