# Whether the solvers keep their vectors apart from the host's memory. See linalg/Columns.hpp.

include(CheckCXXSourceCompiles)
block()
  set(CMAKE_REQUIRED_LIBRARIES ESR_Trilinos)
  set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
  check_cxx_source_compiles([[
    #include <Kokkos_Core.hpp>
    #include <Tpetra_Map_fwd.hpp>
    using Space = Tpetra::Details::DefaultTypes::node_type::execution_space;
    static_assert(!Kokkos::SpaceAccessibility<Space, Kokkos::HostSpace>::accessible, "");
  ]] ESR_TPETRA_HAS_DEVICE)
endblock()
if(ESR_TPETRA_HAS_DEVICE OR ESR_SEPARATE_MEMORY)
  set(ESR_DEVICE_MEMORY ON)
  # The kernels for devices are real.
  set(ESR_ENABLE_COMPLEX OFF)
endif()
