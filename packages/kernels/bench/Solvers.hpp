// CG with Jacobi on one device. The host sees every sum, as it would to add those of other ranks.
#pragma once

#include <memory>

#include "kernels/CompressedRows.hpp"
#include "kernels/device/Arrays.hpp"

namespace ESR::Kernels::Bench {

using Space = Kokkos::DefaultExecutionSpace;
using Vector = Device::Array<double, Space>;

struct System {
  Device::Array<int, Space> starts;
  Device::Array<int, Space> columns;
  Vector values;
  Vector inverseDiagonal;
  Vector b;

  int rows() const { return static_cast<int>(b.size()); }
};

class Solver {
 public:
  explicit Solver(System system)
      : system_(std::move(system)),
        x_("x", system_.rows()),
        r_("r", system_.rows()),
        p_("p", system_.rows()),
        q_("q", system_.rows()) {}
  virtual ~Solver() = default;

  // From x = 0.
  virtual void start() = 0;
  virtual void iterate() = 0;
  // q = A p, and nothing else.
  virtual void multiply() = 0;
  virtual std::string name() const = 0;
  // The fewest that an iteration can move, if it is known.
  virtual double bytesMoved() const { return 0; }

  const Vector& solution() const { return x_; }

 protected:
  System system_;
  Vector x_;
  Vector r_;
  Vector p_;
  Vector q_;
};

std::unique_ptr<Solver> makeFusedCg(const System& system, bool copiesMatrix);
// Only with CUDA.
std::unique_ptr<Solver> makeCusparseCg(const System& system);

}  // namespace ESR::Kernels::Bench
