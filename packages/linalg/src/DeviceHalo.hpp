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
  // `places` are the rows that the arrivals go to.
  DeviceHalo(const Routes& routes, const std::vector<int>& places)
      : sent_(routes.sends, rowsOf(routes.sends)), received_(routes.receives, places) {}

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
    received_.forEach(width, [&](Scalar* data, std::size_t bytes, int rank) {
      requests.receive(data, bytes, rank, Tag::Halo);
    });
    sent_.forEach(width, [&](const Scalar* data, std::size_t bytes, int rank) {
      requests.send(data, bytes, rank, Tag::Halo);
    });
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
    Messages(const std::vector<Route>& routes, const std::vector<int>& listed)
        : rows(Kernels::Device::toDevice<DeviceSpace>("ESR::halo rows", listed)) {
      for (const Route& route : routes)
        ranksAndRows.emplace_back(route.rank, countRows(route.runs));
    }

    void resize(int width) {
      const std::size_t size = rows.size() * width;
      if (onDevice.size() == size) return;
      onDevice = decltype(onDevice)("ESR::halo", size);
      if (!mpiTakesDeviceMemory()) onHost = decltype(onHost)("ESR::halo on the host", size);
    }
    Piece piece(int column) const { return {{0, static_cast<int>(rows.size())}, column}; }

    template <class Post>
    void forEach(int width, const Post& post) const {
      Scalar* next = mpiTakesDeviceMemory() ? onDevice.data() : onHost.data();
      for (const auto& [rank, count] : ranksAndRows)
        post(std::exchange(next, next + count * width), count * width * sizeof(Scalar), rank);
    }

    std::vector<std::pair<int, std::size_t>> ranksAndRows;
    Kernels::Device::Array<int, DeviceSpace> rows;
    Kernels::Device::Array<Scalar, DeviceSpace> onDevice;
    Kokkos::View<Scalar*, Kernels::Device::PinnedSpace<DeviceSpace>> onHost;
  };

  static std::vector<int> rowsOf(const std::vector<Route>& routes) {
    std::vector<int> rows;
    for (const Route& route : routes) forEachRow(route.runs, [&](int row) { rows.push_back(row); });
    return rows;
  }

  Messages sent_;
  Messages received_;
};

}  // namespace ESR::ESR_INSTANCE
