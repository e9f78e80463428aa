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

# A test either names a solver's class (BY_CLASS), or asks the factory for one. Each of RUNS is the
# arguments of one run, with commas between them.
function(add_belos_test source)
  cmake_parse_arguments(PARSE_ARGV 1 arg "BY_CLASS" "FOLDER" "LINK;RUNS")
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${TRILINOS_PACKAGES}/belos/tpetra/test/${source})
  target_link_libraries(${name} PRIVATE by_name ${arg_LINK})
  target_compile_definitions(${name} PRIVATE main=mainOfTest)
  target_compile_options(${name} PRIVATE -w)
  target_include_directories(${name} PRIVATE ${TRILINOS_PACKAGES}/belos/tpetra/src)
  if(arg_BY_CLASS)
    target_compile_options(${name} PRIVATE -include ${PROJECT_SOURCE_DIR}/ByClass.hpp)
  endif()
  if(NOT arg_FOLDER)
    set(arg_FOLDER anasazi/testmatrices)
  endif()
  if(NOT arg_RUNS)
    set(arg_RUNS ",")
  endif()
  foreach(run IN LISTS arg_RUNS)
    string(REPLACE "," ";" arguments "${run}")
    string(MAKE_C_IDENTIFIER "${name}${run}" label)
    foreach(ranks 1 4)
      add_test(NAME ${label}.${ranks}
               COMMAND esr-run -n ${ranks} -- $<TARGET_FILE:${name}> ${arguments}
               WORKING_DIRECTORY ${TRILINOS_PACKAGES}/${arg_FOLDER})
      set_tests_properties(${label}.${ranks} PROPERTIES TIMEOUT 120)
      if(NOT arg_BY_CLASS)
        set_tests_properties(${label}.${ranks} PROPERTIES FAIL_REGULAR_EXPRESSION "ESR stood in 0 ")
      endif()
    endforeach()
  endforeach()
endfunction()

add_belos_test(BlockCG/test_bl_cg_hb.cpp BY_CLASS RUNS --verbose)
add_belos_test(BlockCG/test_pseudo_bl_cg_hb.cpp BY_CLASS RUNS --verbose)
add_belos_test(BlockGmres/test_bl_gmres_hb.cpp BY_CLASS
               RUNS --verbose --verbose,--num-rhs=3,--block-size=3,--ortho-type=TSQR)
add_belos_test(BlockGmres/test_bl_fgmres_hb.cpp BY_CLASS RUNS --verbose)
add_belos_test(Issue_3235.cpp BY_CLASS)
add_belos_test(FixedPoint/test_fp_hb.cpp BY_CLASS
               RUNS --no-precond --use-precond,--left --use-precond,--right)
add_belos_test(BiCGStab/test_bicgstab_hb.cpp BY_CLASS FOLDER belos/epetra/test/BiCGStab
               RUNS --max-iters=10 --max-iters=10,--tol=1e-10 --max-iters=10,--num-rhs=2)
add_belos_test(Native/diagonal_matrix.cpp RUNS "--solver=TPETRA CG" "--solver=TPETRA GMRES")
add_belos_test(Native/nonsymm_matrix.cpp RUNS --restartLength=10)
add_belos_test(MultipleSolves/MultipleSolves.cpp LINK unit_main)
add_belos_test(LinearSolverFactory/SolverFactory.cpp LINK unit_main)
