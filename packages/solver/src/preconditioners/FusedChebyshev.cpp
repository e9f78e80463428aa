#include "FusedChebyshev.hpp"

#include "Probe.hpp"
#include "comm/Collectives.hpp"
#include "linalg/OperatorProduct.hpp"

namespace ESR::ESR_INSTANCE {

// next = now + momentum (now − before) + weight D⁻¹ (r − A now). `next` may be `before` or `image`.
template <class Before>
struct ChebyshevStep {
  Real momentum;
  Real weight;
  const Scalar* inverseDiagonal;
  const Scalar* r;
  const Scalar* image;
  Before before;
  const Scalar* now;
  Scalar* next;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(int i) const {
    next[i] = now[i] +
              (momentum * (now[i] - before[i]) + weight * inverseDiagonal[i] * (r[i] - image[i]));
  }
};

std::shared_ptr<FusedChebyshev> FusedChebyshev::inPlaceOf(const Teuchos::RCP<const Operator>& op,
                                                          MatrixProduct& product) {
  if (op.is_null()) return nullptr;
  const ChebyshevPolynomial polynomial = ChebyshevPolynomial::of(*op);
  MPI_Comm comm = product.map().comm();
  // The ranks must make the same number of products.
  const long long highest = maxOverRanks(comm, polynomial.degree);
  if (highest < 2 || minOverRanks(comm, polynomial.degree) != highest) return nullptr;
  const auto fused = std::make_shared<FusedChebyshev>(polynomial, product);
  return fused->actsAs(*op) ? fused : nullptr;
}

FusedChebyshev::FusedChebyshev(const ChebyshevPolynomial& polynomial, MatrixProduct& product)
    : polynomial_(polynomial), product_(product), inverseDiagonal_(product.diagonal()) {
  forEachRowOf(product.rows(),
               [&](int row) { inverseDiagonal_(row, 0) = Real{1} / inverseDiagonal_(row, 0); });
}

// The probe gives each row of the result the size that its diagonal suggests.
bool FusedChebyshev::actsAs(const Operator& op) {
  const auto map = product_.map().matrix()->getRowMap();
  const int rows = product_.rows();
  const OwnedColumns probe = probeFor(*map);
  const OwnedColumns theirs(rows, 1);
  const OwnedColumns ours(rows, 1);
  forEachRowOf(rows,
               [&](int row) { probe(row, 0) /= std::sqrt(std::abs(inverseDiagonal_(row, 0))); });
  applyOperator(op, map, *probe, *theirs);
  apply(*probe, *ours, {});
  const bool close = inAllRows(rows, [&](int row) {
    const double size =
        std::abs(theirs(row, 0)) +
        std::abs(inverseDiagonal_(row, 0) * probe(row, 0) / polynomial_.largestEigenvalue);
    return std::abs(ours(row, 0) - theirs(row, 0)) <= 1000 * Precision::epsilon * size;
  });
  return onAllRanks(product_.map().comm(), close);
}

PerColumn FusedChebyshev::apply(const Columns& r, const Columns& z, const Product::Work& around) {
  using Work = Product::Work;
  if (widthOf(*image_) != widthOf(r)) {
    image_ = OwnedColumns(products() > 2 ? product_.rows() : 0, widthOf(r));
    iterates_.clear();
    for (int i = 0; i < std::min(2, products()); ++i)
      iterates_.emplace_back(product_.inputRows(), widthOf(r));
  }
  const double lowest = polynomial_.largestEigenvalue / polynomial_.eigenvalueRatio;
  const double highest = polynomial_.largestEigenvalue * polynomial_.boost;
  const double radius = (highest - lowest) / 2;
  const double centre = (highest + lowest) / 2;
  const Scalar* diagonal = Piece{}.read(*inverseDiagonal_);

  // The first iterate is D⁻¹ r / centre.
  const auto first = static_cast<Real>(1 / centre);
  Work work;
  work.before = Work::vectorised([&](Piece piece, double* sums) {
    if (around.before) around.before(piece, sums);
    piece.multiplyByDiagonal(*iterates_[0], diagonal, r);
    piece.setToSum(*iterates_[0], piece.times(first, *iterates_[0]));
  });
  const auto ofR = around.before ? around.foresee : Kernels::rowByRow(r);
  work.foresee = [&](const int* rows, std::size_t count, int c, Scalar* values, int stride) {
    ofR(rows, count, c, values, stride);
    for (std::size_t i = 0; i < count; ++i)
      values[i * stride] = first * (diagonal[rows[i]] * values[i * stride]);
  };
  double rho = radius / centre;
  for (int k = 0;; ++k, work = {}) {
    const double before = std::exchange(rho, 1 / (2 * centre / radius - rho));
    const auto momentum = static_cast<Real>(rho * before);
    const auto weight = static_cast<Real>(2 * rho / radius);
    const bool last = k + 1 == products();
    const Columns& now = *iterates_[k % 2];
    const Columns& next = last ? z : *iterates_[1 - k % 2];
    // The product goes where the result will, unless the iterate before is still there.
    const Columns& image = k == 0 || last ? next : *image_;
    work.sums = around.sums;
    work.after = Work::vectorised([&](Piece piece, double* sums) {
      const auto from = [&](auto earlier) {
        piece.forEachRow(ChebyshevStep<decltype(earlier)>{momentum, weight, diagonal, piece.read(r),
                                                          piece.read(image), earlier,
                                                          piece.read(now), piece.write(next)});
      };
      k == 0 ? from(Kernels::Constant<Scalar, 0>{}) : from(piece.read(*iterates_[1 - k % 2]));
      if (last && around.after) around.after(piece, sums);
    });
    PerColumn sums = product_.sweep(now, image, work);
    if (last) return sums;
  }
}

}  // namespace ESR::ESR_INSTANCE
