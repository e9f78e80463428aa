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
endfunction()

# A library in the current folder: include/ is installed, and src/ is private to the project.
function(esr_add_package name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;DEPENDS")
  set(target esr_${name})
  list(TRANSFORM arg_SOURCES PREPEND src/)
  add_library(${target} ${arg_SOURCES})
  add_library(ESR::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES
    EXPORT_NAME ${name}
    VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
    INSTALL_RPATH "$ORIGIN"
    INSTALL_RPATH_USE_LINK_PATH ON)
  target_compile_features(${target} PUBLIC cxx_std_17)
  target_include_directories(${target} PUBLIC
    $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/esr>)
  target_link_libraries(${target} PUBLIC ${arg_DEPENDS})
  target_compile_options(${target} PRIVATE $<$<BOOL:${ESR_HAVE_OPENMP_SIMD}>:-fopenmp-simd>)
  esr_use_private_headers(${target})
  esr_set_warnings(${target})
  install(TARGETS ${target} EXPORT ESRTargets)
  install(DIRECTORY include/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/esr OPTIONAL)
endfunction()

# Keeps sources that are slow to compile, and seldom change, out of the batches of a unity build.
function(esr_compile_alone)
  set_source_files_properties(${ARGN} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

# Lets a target include "PACKAGE/src/Header.hpp".
function(esr_use_private_headers target)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/packages)
endfunction()
