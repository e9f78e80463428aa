// The recurrence of the solver's CG, in two passes and one wait.
#include "Solvers.hpp"
#include "kernels/device/Descent.hpp"
#include "kernels/device/Matrix.hpp"

namespace ESR::Kernels::Bench {
namespace {

class FusedCg final : public Solver {
 public:
  using Matrix = Device::Matrix<double, int>;

  FusedCg(const System& system, Matrix matrix) : Solver(system), matrix_(std::move(matrix)) {}

  // A step of no length sets p = D r.
  void start() override {
    for (const Vector& vector : {x_, p_, q_}) Kokkos::deep_copy(vector, 0);
    Kokkos::deep_copy(r_, system_.b);
    descendAndMultiply(0, 0);
  }

  void iterate() override {
    const double alpha = sums_[Rz] / sums_[Pq];
    const double nextRho = sums_[Rz] - 2 * alpha * sums_[Zq] + alpha * alpha * sums_[QDq];
    descendAndMultiply(alpha, nextRho / sums_[Rz]);
  }

  void multiply() override {
    matrix_.begin(sweeps_, p_.data(), q_.data(), Device::SumsFrom<0>{0}, Device::NothingAfterRow{});
    matrix_.finish(sweeps_, p_.data(), q_.data(), Device::SumsFrom<0>{0},
                   Device::NothingAfterRow{});
  }

  std::string name() const override { return matrix_.name(); }

  // The step reads five vectors and writes three. The product reads three and writes one.
  double bytesMoved() const override {
    return static_cast<double>(matrix_.bytesRead() + 12 * sizeof(double) * system_.rows());
  }

 private:
  enum Sums { Rz, Rr, Pq, Zq, QDq, SumCount };

  void descendAndMultiply(double alpha, double beta) {
    const double* diagonal = system_.inverseDiagonal.data();
    sweeps_.forEachRow("step", system_.rows(), Device::SumsFrom<2>{Rz},
                       Device::Step<double>{{alpha, beta, diagonal, x_.data(), r_.data(), p_.data(),
                                             q_.data(), x_.data(), r_.data(), p_.data()}});
    const Device::Curvatures<double> curvatures{diagonal, r_.data(), p_.data()};
    matrix_.begin(sweeps_, p_.data(), q_.data(), Device::SumsFrom<3>{Pq}, curvatures);
    matrix_.finish(sweeps_, p_.data(), q_.data(), Device::SumsFrom<3>{Pq}, curvatures);
    sums_ = sweeps_.takeTotals();
  }

  Matrix matrix_;
  Device::Sweeps<double> sweeps_{SumCount};
  std::vector<double> sums_;
};

}  // namespace

std::unique_ptr<Solver> makeFusedCg(const System& system, bool copiesMatrix) {
  const FusedCg::Matrix::Rows rows{system.rows(), system.starts.data(), system.columns.data(),
                                   system.values.data()};
  return std::make_unique<FusedCg>(system, copiesMatrix
                                               ? FusedCg::Matrix::withCopy(rows, Symmetry::Promised)
                                               : FusedCg::Matrix(rows));
}

}  // namespace ESR::Kernels::Bench
