# Belos' tests, unedited, from the folder TRILINOS_PACKAGES. See run.sh.
cmake_minimum_required(VERSION 3.25)
project(belos_tests LANGUAGES C CXX)
set(CMAKE_CXX_EXTENSIONS OFF)
find_package(ESR REQUIRED COMPONENTS belos)
enable_testing()

add_library(by_name OBJECT ByName.cpp)
target_link_libraries(by_name PUBLIC ESR::belos)

set(unit_main ${TRILINOS_PACKAGES}/teuchos/core/test/UnitTest/Teuchos_StandardUnitTestMain.cpp)
add_library(unit_main OBJECT ${unit_main})
target_link_libraries(unit_main PRIVATE ESR::belos)
target_compile_definitions(unit_main PRIVATE main=mainOfTest)

# A test either names a CG solver's class (BY_CLASS), or asks the factory for one.
function(add_belos_test source)
  cmake_parse_arguments(PARSE_ARGV 1 arg "BY_CLASS" "" "LINK;ARGUMENTS")
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${TRILINOS_PACKAGES}/belos/tpetra/test/${source})
  target_link_libraries(${name} PRIVATE by_name ${arg_LINK})
  target_compile_definitions(${name} PRIVATE main=mainOfTest)
  target_compile_options(${name} PRIVATE -w)
  if(arg_BY_CLASS)
    target_compile_options(${name} PRIVATE -include ${PROJECT_SOURCE_DIR}/ByClass.hpp)
  endif()
  foreach(ranks 1 4)
    add_test(NAME ${name}.${ranks}
             COMMAND esr-run -n ${ranks} -- $<TARGET_FILE:${name}> ${arg_ARGUMENTS}
             WORKING_DIRECTORY ${TRILINOS_PACKAGES}/anasazi/testmatrices)
    set_tests_properties(${name}.${ranks} PROPERTIES TIMEOUT 120)
    if(NOT arg_BY_CLASS)
      set_tests_properties(${name}.${ranks} PROPERTIES FAIL_REGULAR_EXPRESSION "ESR stood in 0 ")
    endif()
  endforeach()
endfunction()

add_belos_test(BlockCG/test_bl_cg_hb.cpp BY_CLASS ARGUMENTS --verbose)
add_belos_test(BlockCG/test_pseudo_bl_cg_hb.cpp BY_CLASS ARGUMENTS --verbose)
add_belos_test(Native/diagonal_matrix.cpp)
add_belos_test(MultipleSolves/MultipleSolves.cpp LINK unit_main)
add_belos_test(LinearSolverFactory/SolverFactory.cpp LINK unit_main)
