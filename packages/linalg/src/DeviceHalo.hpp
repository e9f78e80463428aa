// A halo exchange between vectors on devices.
#pragma once

#include "comm/Mpi.hpp"
#include "linalg/Columns.hpp"
#include "linalg/Compatibility.hpp"
#include "linalg/Routes.hpp"

namespace ESR::ESR_INSTANCE {

// Between some rows of a column and a message, which has a row's columns side by side.
struct GatherRows {
  const int* rows;
  const Scalar* column;
  Scalar* packed;
  std::size_t width;

  KOKKOS_FUNCTION void operator()(int i) const { packed[i * width] = column[rows[i]]; }
};

struct ScatterRows {
  const int* rows;
  const Scalar* packed;
  Scalar* column;
  std::size_t width;

  KOKKOS_FUNCTION void operator()(int i) const { column[rows[i]] = packed[i * width]; }
};

// MPI gets the device's memory where Tpetra would give it that, and copies on the host otherwise.
class DeviceHalo {
 public:
  // `routes` must outlive this. `places` are the rows that the arrivals go to.
  DeviceHalo(const Routes& routes, const std::vector<int>& places)
      : routes_(routes), sent_(rowsOf(routes.sends)), received_(places) {}

  void start(const Columns& p, Requests& requests) {
    const int width = widthOf(p);
    sent_.resize(width);
    received_.resize(width);
    for (int c = 0; c < width; ++c) {
      const Piece piece = sent_.piece(c);
      piece.forEachRow(GatherRows{sent_.rows.data(), piece.read(p), sent_.onDevice.data() + c,
                                  static_cast<std::size_t>(width)});
    }
    if (!mpiTakesDeviceMemory()) Kokkos::deep_copy(DeviceSpace(), sent_.onHost, sent_.onDevice);
    // The last arrivals must have been placed too, before MPI overwrites them.
    DeviceSpace().fence();
    Scalar* next = received_.forMpi();
    for (const Route& route : routes_.receives) {
      const std::size_t count = countRows(route.runs) * width;
      requests.receive(std::exchange(next, next + count), count * sizeof(Scalar), route.rank,
                       Tag::Halo);
    }
    next = sent_.forMpi();
    for (const Route& route : routes_.sends) {
      const std::size_t count = countRows(route.runs) * width;
      requests.send(std::exchange(next, next + count), count * sizeof(Scalar), route.rank,
                    Tag::Halo);
    }
  }

  void finish(const Columns& p, Requests& requests) {
    requests.wait();
    if (!mpiTakesDeviceMemory())
      Kokkos::deep_copy(DeviceSpace(), received_.onDevice, received_.onHost);
    for (int c = 0; c < widthOf(p); ++c) {
      const Piece piece = received_.piece(c);
      // No write in the eyes of the host's side, which a generation may be saved from just now.
      auto* column = const_cast<Scalar*>(piece.read(p));
      piece.forEachRow(ScatterRows{received_.rows.data(), received_.onDevice.data() + c, column,
                                   static_cast<std::size_t>(widthOf(p))});
    }
  }

 private:
  struct Messages {
    explicit Messages(const std::vector<int>& listed)
        : rows(Kernels::Device::toDevice<DeviceSpace>("ESR::halo rows", listed)) {}

    void resize(int width) {
      const std::size_t size = rows.size() * width;
      if (onDevice.size() == size) return;
      onDevice = decltype(onDevice)("ESR::halo", size);
      if (!mpiTakesDeviceMemory()) onHost = decltype(onHost)("ESR::halo on the host", size);
    }
    Piece piece(int column) const { return {{0, static_cast<int>(rows.size())}, column}; }
    Scalar* forMpi() const { return mpiTakesDeviceMemory() ? onDevice.data() : onHost.data(); }

    Kernels::Device::Array<int, DeviceSpace> rows;
    Kernels::Device::Array<Scalar, DeviceSpace> onDevice;
    Kokkos::View<Scalar*, Kernels::Device::PinnedSpace<DeviceSpace>> onHost;
  };

  static std::vector<int> rowsOf(const std::vector<Route>& routes) {
    std::vector<int> rows;
    for (const Route& route : routes) forEachRow(route.runs, [&](int row) { rows.push_back(row); });
    return rows;
  }

  const Routes& routes_;
  Messages sent_;
  Messages received_;
};

}  // namespace ESR::ESR_INSTANCE
