// An array that has a side in a device's memory and a side in the host's. A side is brought up to
// date when it is asked for, and asking to write leaves the other one stale.
//
// Where a processor stands in for the device, a stale side is filled with NaN. So code that keeps
// a pointer for too long, or writes through one that it asked to read, gets a wrong result.
#pragma once

#include <algorithm>
#include <limits>
#include <optional>

#include "kernels/device/Arrays.hpp"

namespace ESR::Kernels::Device {

enum class Access { Read, Write };

// The bytes that this thread's mirrored arrays have moved.
struct Traffic {
  std::size_t toDevice = 0;
  std::size_t toHost = 0;
  std::size_t toHostInBackground = 0;
};
inline thread_local Traffic traffic;

template <class Scalar, class Space>
class Mirrored {
 public:
  // Both sides start unset. `host` must outlive this.
  Mirrored(Scalar* host, std::size_t size) : host_(host, size) { poison(host); }
  ~Mirrored() { endCopyToHost(); }
  Mirrored(const Mirrored&) = delete;
  Mirrored& operator=(const Mirrored&) = delete;

  Scalar* hostAddress() const { return host_.data(); }
  bool isOnDevice() const { return current_ == Side::Device || current_ == Side::Both; }

  void prepareHost(Access access) {
    if (current_ == Side::Host) return;
    if (copying_) finishCopyToHost();
    if (current_ == Side::Device) {
      Kokkos::deep_copy(host_, device_);
      traffic.toHost += bytes();
      current_ = Side::Both;
    }
    if (access == Access::Read) return;
    current_ = Side::Host;
    poison(device_.data());
  }

  Scalar* onDevice(Access access) {
    if (device_.size() != host_.size()) {
      device_ = unsetArray<Scalar, Space>("ESR::vectors", host_.size());
      poison(device_.data());
    }
    if (current_ == Side::Host) {
      Kokkos::deep_copy(device_, host_);
      traffic.toDevice += bytes();
      current_ = Side::Both;
    }
    if (access == Access::Write && current_ != Side::Device) poison(host_.data());
    if (access == Access::Write) {
      endCopyToHost();
      current_ = Side::Device;
    }
    return device_.data();
  }

  // On a stream of its own, beside the kernels that follow. prepareHost() waits for it.
  void beginCopyToHost() {
    if (current_ != Side::Device || copying_) return;
    copying_ = true;
    if constexpr (!isHost<Space>) {
      if (!stream_) stream_ = newStream();
      Space().fence();
      Kokkos::deep_copy(*stream_, host_, device_);
    }
  }

 private:
  enum class Side { Neither, Host, Device, Both };

  static Space newStream() {
#if KOKKOS_VERSION >= 40000
    return Kokkos::Experimental::partition_space(Space(), std::vector<int>{1}).front();
#else
    return Space();
#endif
  }

  void finishCopyToHost() {
    // A processor copies as late as a device may.
    if constexpr (isHost<Space>) Kokkos::deep_copy(host_, device_);
    endCopyToHost();
    traffic.toHostInBackground += bytes();
    current_ = Side::Both;
  }

  void endCopyToHost() {
    if (copying_ && stream_) stream_->fence();
    copying_ = false;
  }

  void poison(Scalar* side) const {
    if (isHost<Space> && side != nullptr)
      std::fill_n(side, host_.size(), std::numeric_limits<Scalar>::quiet_NaN());
  }

  std::size_t bytes() const { return host_.size() * sizeof(Scalar); }

  Kokkos::View<Scalar*, Kokkos::HostSpace, Kokkos::MemoryUnmanaged> host_;
  Array<Scalar, Space> device_;  // empty until it is first asked for
  Side current_ = Side::Neither;
  bool copying_ = false;  // to the host
  std::optional<Space> stream_;
};

}  // namespace ESR::Kernels::Device
