// Arrays in a device's memory.
#pragma once

#include <Kokkos_Core.hpp>
#include <string>
#include <vector>

namespace ESR::Kernels::Device {

template <class T, class Space>
using Array = Kokkos::View<T*, typename Space::memory_space>;

// A processor may stand in for a device, so that the code for one can be tested anywhere.
template <class Space>
constexpr bool isHost = Kokkos::SpaceAccessibility<Space, Kokkos::HostSpace>::accessible;

// Host memory that a device can fill while the host goes on.
#if KOKKOS_VERSION >= 40000
template <class Space>
using PinnedSpace =
    std::conditional_t<isHost<Space>, Kokkos::HostSpace, Kokkos::SharedHostPinnedSpace>;
#else
template <class Space>
using PinnedSpace = Kokkos::HostSpace;
#endif

template <class T, class Space>
Array<T, Space> unsetArray(const std::string& label, std::size_t count) {
  return Array<T, Space>(Kokkos::view_alloc(Kokkos::WithoutInitializing, label), count);
}

template <class Space, class T>
Array<T, Space> toDevice(const std::string& label, const std::vector<T>& values) {
  const auto copy = unsetArray<T, Space>(label, values.size());
  Kokkos::deep_copy(copy, Kokkos::View<const T*, Kokkos::HostSpace>(values.data(), values.size()));
  return copy;
}

template <class View>
auto toHost(const View& values) {
  using Value = typename View::non_const_value_type;
  std::vector<Value> copy(values.size());
  Kokkos::deep_copy(Kokkos::View<Value*, Kokkos::HostSpace>(copy.data(), copy.size()), values);
  return copy;
}

}  // namespace ESR::Kernels::Device
