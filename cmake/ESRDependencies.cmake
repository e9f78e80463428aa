# Finds what the libraries link to. Installed too, for find_package(ESR).

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS CXX)

# An imported target for a list of Trilinos packages, whichever way this Trilinos exports them.
function(esr_import_trilinos target)
  add_library(${target} INTERFACE IMPORTED GLOBAL)
  target_link_libraries(${target} INTERFACE MPI::MPI_CXX)
  foreach(package IN LISTS ARGN)
    if(NOT package IN_LIST Trilinos_PACKAGE_LIST)
      message(FATAL_ERROR "ESR needs Trilinos with ${package}")
    elseif(TARGET ${package}::all_libs)
      target_link_libraries(${target} INTERFACE ${package}::all_libs)
    else()
      target_link_libraries(${target} INTERFACE ${${package}_LIBRARIES})
      target_include_directories(${target} INTERFACE ${Trilinos_INCLUDE_DIRS})
    endif()
  endforeach()
endfunction()

if(ESR_ENABLE_TRILINOS AND NOT TARGET ESR_Trilinos)
  find_package(Trilinos REQUIRED)
  esr_import_trilinos(ESR_Trilinos Ifpack2 Belos Tpetra)
  if(Trilinos_VERSION VERSION_GREATER_EQUAL 17)
    target_compile_features(ESR_Trilinos INTERFACE cxx_std_20)
  endif()
endif()
