# The settings that every target of the project shares.

# Lets the kernels' sums be vectorised, without the OpenMP runtime.
include(CheckCXXCompilerFlag)
check_cxx_compiler_flag(-fopenmp-simd ESR_HAVE_OPENMP_SIMD)

function(esr_set_warnings target)
  target_compile_options(${target} PRIVATE -Wall -Wextra
                         $<$<BOOL:${ESR_WARNINGS_AS_ERRORS}>:-Werror>)
  # GCC takes the sources of a batch for headers.
  if(CMAKE_UNITY_BUILD AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-Wno-subobject-linkage>)
  endif()
  # Kokkos Kernels' OpenMP product copies a member that it never sets.
  if(ESR_HAVE_OPENMP AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    target_compile_options(${target} PRIVATE -Wno-maybe-uninitialized)
  endif()
endfunction()

# A library in the current folder. include/ is installed, offered/ is for the targets of this
# project that depend on it, and src/ is on no other package's include path.
function(esr_add_package name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;FOR_EACH_SCALAR;DEPENDS")
  set(target esr_${name})
  list(TRANSFORM arg_SOURCES PREPEND src/)
  add_library(${target} ${arg_SOURCES})
  add_library(ESR::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES
    EXPORT_NAME ${name}
    # Rises with each change to the binary interface. It names the file too, so that installing
    # leaves the libraries of older programs in place.
    SOVERSION 2
    INSTALL_RPATH "$ORIGIN"
    INSTALL_RPATH_USE_LINK_PATH ON)
  target_compile_features(${target} PUBLIC cxx_std_17)
  target_include_directories(${target} PUBLIC
    $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
    $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/offered>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/esr>
    PRIVATE src)
  target_link_libraries(${target} PUBLIC ${arg_DEPENDS})
  # Else GCC inlines no function that a shared library exports.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-semantic-interposition>)
  esr_set_warnings(${target})
  if(arg_FOR_EACH_SCALAR)
    list(TRANSFORM arg_FOR_EACH_SCALAR PREPEND src/)
    esr_add_instances(${target} SCALARS FLOAT COMPLEX SOURCES ${arg_FOR_EACH_SCALAR}
                      DEPENDS ${arg_DEPENDS})
  endif()
  install(TARGETS ${target} EXPORT ESRTargets)
  install(DIRECTORY include/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/esr OPTIONAL)
endfunction()

# A package of headers alone, or another name for the packages that it depends on.
function(esr_add_interface name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "DEPENDS")
  add_library(esr_${name} INTERFACE)
  add_library(ESR::${name} ALIAS esr_${name})
  set_target_properties(esr_${name} PROPERTIES EXPORT_NAME ${name})
  target_include_directories(esr_${name} INTERFACE
    $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/offered>)
  target_link_libraries(esr_${name} INTERFACE ${arg_DEPENDS})
  install(TARGETS esr_${name} EXPORT ESRTargets)
endfunction()

# Keeps sources that are slow to compile, and seldom change, out of the batches of a unity build.
function(esr_compile_alone)
  set_source_files_properties(${ARGN} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()
