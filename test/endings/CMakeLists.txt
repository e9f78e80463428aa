# Programs that end badly on purpose, for failure/endings.py.

# MPI comes first, so that nothing here can rest on the order of linking.
add_executable(ending Ending.cpp)
set_target_properties(ending PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
target_link_libraries(ending PRIVATE MPI::MPI_CXX ESR::comm)
esr_set_warnings(ending)

esr_add_test_program(test_endings SOURCES ExceptionTest.cpp RevokedTest.cpp DEPENDS ESR::storage)
target_include_directories(test_endings PRIVATE ..)

# An MPI that has ULFM's macros and lacks its calls, as MPICH does.
list(TRANSFORM MPI_CXX_INCLUDE_DIRS PREPEND -isystem OUTPUT_VARIABLE mpi_headers)
add_test(NAME endings.half-of-ulfm
         COMMAND ${CMAKE_CXX_COMPILER} -std=c++17 -fsyntax-only -DOMPI_SKIP_MPICXX
                 -I${CMAKE_CURRENT_SOURCE_DIR}/half-of-ulfm ${mpi_headers}
                 -I${PROJECT_SOURCE_DIR}/packages/comm/offered
                 ${PROJECT_SOURCE_DIR}/packages/comm/src/Ulfm.cpp)
set_tests_properties(endings.half-of-ulfm PROPERTIES TIMEOUT 60)
