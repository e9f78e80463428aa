find_package(GTest REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)

function(esr_add_test_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;DEPENDS")
  add_executable(${name} ${arg_SOURCES})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  target_include_directories(${name} PRIVATE .)
  target_link_libraries(${name} PRIVATE esr_test_main ${arg_DEPENDS})
  esr_set_warnings(${name})
endfunction()

# Suites named Plain* need no MPI, and those named Kill* are started by the failure scenarios.
function(esr_add_package_test package)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;DEPENDS;RANKS")
  list(TRANSFORM arg_SOURCES PREPEND ${package}/)
  esr_add_test_program(test_${package} SOURCES ${arg_SOURCES} DEPENDS ${arg_DEPENDS})
  target_include_directories(test_${package} PRIVATE ${PROJECT_SOURCE_DIR}/packages/${package}/src)
  foreach(ranks IN LISTS arg_RANKS)
    set(skipped "Kill*")
    if(ranks GREATER 1)
      string(APPEND skipped ":Plain*")
    endif()
    add_test(NAME ${package}.${ranks}
             COMMAND esr-run -n ${ranks} -- $<TARGET_FILE:test_${package}> --gtest_filter=-${skipped})
    set_tests_properties(${package}.${ranks} PROPERTIES TIMEOUT 120 PROCESSORS ${ranks}
                         ENVIRONMENT "${ESR_TEST_ENVIRONMENT}")
  endforeach()
endfunction()

add_library(esr_test_main STATIC support/main.cpp)
target_link_libraries(esr_test_main PUBLIC ESR::comm GTest::gmock)
esr_set_warnings(esr_test_main)

esr_add_package_test(comm RANKS 1 4
                     SOURCES BulkTest.cpp JobTest.cpp KillTest.cpp RosterTest.cpp WireTest.cpp)
esr_add_package_test(storage DEPENDS ESR::storage RANKS 1 2 3 5
                     SOURCES ArraysTest.cpp CheckpointTest.cpp CorruptionTest.cpp DataLossTest.cpp
                             KillTest.cpp ParityTest.cpp PlacementTest.cpp PoolTest.cpp
                             StoreTest.cpp VersionTest.cpp count.c)
# With MPI first, which must not hide the cache.
esr_add_package_test(mpiio DEPENDS MPI::MPI_CXX ESR::mpiio RANKS 1 3
                     SOURCES CallsTest.cpp DatatypeTest.cpp PagesTest.cpp RandomProgramTest.cpp)
target_include_directories(test_mpiio PRIVATE ${PROJECT_SOURCE_DIR}/packages/filecache/src)
target_compile_options(test_mpiio PRIVATE -Wno-deprecated-declarations)
if(TARGET ESR::dense)
  esr_add_package_test(dense DEPENDS ESR::dense RANKS 1 SOURCES ProductTest.cpp)
endif()
if(TARGET ESR::dense AND ESR_HAVE_PMDK)
  add_subdirectory(bench)
endif()
if(NOT ESR_ENABLE_TRILINOS)
  return()
endif()

add_library(esr_test_systems OBJECT support/Systems.cpp)
target_link_libraries(esr_test_systems PUBLIC ESR::linalg esr_test_main)
esr_set_warnings(esr_test_systems)

add_subdirectory(kernels)
esr_add_package_test(linalg DEPENDS esr_test_systems RANKS 1 3 6
                     SOURCES ProductTest.cpp RedundancyTest.cpp RowGroupsTest.cpp)
esr_add_package_test(solver DEPENDS ESR::methods esr_test_systems RANKS 1 3
                     SOURCES AdoptionTest.cpp CgTest.cpp CrashTest.cpp InvariantTest.cpp
                             IterationTest.cpp JacobiTest.cpp MueLuTest.cpp PeriodTest.cpp
                             SchemaTest.cpp SettingsTest.cpp)
esr_add_package_test(belos DEPENDS ESR::belos esr_test_systems RANKS 1 4
                     SOURCES BiCGStabTest.cpp ContextTest.cpp DropInTest.cpp FixedPointTest.cpp
                             GmresTest.cpp KillTest.cpp MinresTest.cpp PoolsTest.cpp SolverTest.cpp
                             MeshTest.cpp OtherObjectsTest.cpp ReentryTest.cpp ScalarsTest.cpp)
if(ESR_DEVICE_MEMORY)
  target_sources(test_belos PRIVATE belos/DeviceTest.cpp)
endif()
if(ESR_SEPARATE_MEMORY)
  add_test(NAME linalg.gpu-aware-mpi COMMAND esr-run -n 3 -- $<TARGET_FILE:test_linalg>)
  set_tests_properties(linalg.gpu-aware-mpi PROPERTIES TIMEOUT 120 PROCESSORS 3 ENVIRONMENT
    "${ESR_TEST_ENVIRONMENT};TPETRA_ASSUME_CUDA_AWARE_MPI=1;TPETRA_ASSUME_GPU_AWARE_MPI=1")
endif()
esr_add_test_program(unchanged SOURCES belos/Unchanged.cpp DEPENDS ESR::belos esr_test_systems)
if(ESR_HAVE_STRATIMIKOS)
  esr_add_package_test(stratimikos DEPENDS ESR::stratimikos esr_test_systems RANKS 3
                       SOURCES StratimikosTest.cpp)
  if(ESR_HAVE_MUELU)
    target_sources(test_stratimikos PRIVATE stratimikos/FactoryTest.cpp)
    target_link_libraries(test_stratimikos PRIVATE ESR_MueLu)
  endif()
endif()
esr_add_package_test(programs DEPENDS esr_parts esr_run_parts RANKS 1
                     SOURCES CapacityTest.cpp MatrixMarketTest.cpp NamesTest.cpp PlanTest.cpp
                             RunTest.cpp)

add_subdirectory(devices)
add_subdirectory(differential)
add_subdirectory(endings)
add_subdirectory(fuzz)
add_subdirectory(quitter)
add_subdirectory(released)
add_subdirectory(scaling)
add_subdirectory(scribe)
add_subdirectory(install/application)
esr_set_warnings(survivor)

# Each row of the table in failure/scenarios.py is a test. The long ones need `ctest -C long`.
set(python ${CMAKE_COMMAND} -E env
    --modify PATH=path_list_prepend:${PROJECT_BINARY_DIR}/bin
    PYTHONPATH=${PROJECT_SOURCE_DIR}/tools PYTHONDONTWRITEBYTECODE=1
    ESR_MATRIX_DIR=${ESR_MATRIX_DIR} ESR_BUILD_DIR=${PROJECT_BINARY_DIR}
    ESR_MPI_HAS_ULFM=${ESR_MPI_HAS_ULFM} "CXXFLAGS=${CMAKE_CXX_FLAGS}"
    "CMAKE_GENERATOR=${CMAKE_GENERATOR}" ${Python3_EXECUTABLE})
set(runner ${CMAKE_CURRENT_SOURCE_DIR}/failure/run.py)
file(GLOB scenario_files CONFIGURE_DEPENDS failure/*.py)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${scenario_files})
execute_process(COMMAND ${python} ${runner} --list OUTPUT_VARIABLE scenarios RESULT_VARIABLE failed)
if(failed)
  message(FATAL_ERROR "The tests need Python 3.10 with SciPy 1.9. -DESR_BUILD_TESTS=OFF leaves them out.")
endif()
foreach(scenario IN LISTS scenarios)
  if(scenario MATCHES "^long-")
    add_test(NAME failure.${scenario} COMMAND ${python} ${runner} ${scenario} CONFIGURATIONS long)
    set(limit 3600)
  else()
    add_test(NAME failure.${scenario} COMMAND ${python} ${runner} ${scenario})
    set(limit 300)
  endif()
  set_tests_properties(failure.${scenario} PROPERTIES TIMEOUT ${limit} SKIP_RETURN_CODE 77
                       RUN_SERIAL ON ENVIRONMENT "${ESR_TEST_ENVIRONMENT}")
endforeach()
execute_process(COMMAND ${python} ${runner} --list-sharing OUTPUT_VARIABLE sharing)
list(TRANSFORM sharing PREPEND failure.)
set_tests_properties(${sharing} PROPERTIES RUN_SERIAL OFF)
