# Also a project of its own, with its tests and its benchmark, that needs Kokkos and no MPI.
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  cmake_minimum_required(VERSION 3.25)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type")
  project(ESRKernels LANGUAGES CXX)
  set(CMAKE_CXX_EXTENSIONS OFF)
  include(../../cmake/ESRTargets.cmake)
  find_package(Kokkos REQUIRED)
  add_library(ESR_Kokkos ALIAS Kokkos::kokkos)
endif()

esr_add_interface(kernels DEPENDS ESR_Kokkos)
target_compile_features(esr_kernels INTERFACE cxx_std_17)
# Without fused products, an entry rounds alike in a vector loop and in a scalar one.
target_compile_options(esr_kernels INTERFACE
  "$<BUILD_INTERFACE:$<$<COMPILE_LANG_AND_ID:CXX,GNU,Clang,IntelLLVM>:-ffp-contract=off>>"
  "$<BUILD_INTERFACE:$<$<BOOL:${ESR_HAVE_OPENMP_SIMD}>:-fopenmp-simd>>")

if(PROJECT_NAME STREQUAL ESRKernels)
  enable_testing()
  add_subdirectory(../../test/kernels test)
endif()
