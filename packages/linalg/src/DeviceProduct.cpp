// MatrixProduct's sweeps on a device. The work before and after the product are passes of their
// own.
#include "DeviceHalo.hpp"
#include "kernels/device/Matrix.hpp"
#include "linalg/MatrixProduct.hpp"

namespace ESR::ESR_INSTANCE {

class MatrixProduct::Multiplier {
 public:
  using Matrix = Kernels::Device::Matrix<Scalar, Offset, DeviceSpace>;

  explicit Multiplier(MatrixProduct& product)
      : product_(product),
        translated_(Kernels::Device::toDevice<DeviceSpace>(
            "ESR::columns",
            std::vector<int>(product.translated_.begin(), product.translated_.end()))),
        rows_(rowsOnDevice()),
        inPlace_(rows_),
        halo_(product.map().halo(), product.haloPlaces_) {}

  const Matrix& inPlace() const { return inPlace_; }
  const Matrix& fastest() const { return copy_ ? *copy_ : inPlace_; }

  void copy(Kernels::Symmetry symmetry) try {
    copy_ = Matrix::withCopy(rows_, symmetry);
  } catch (const std::runtime_error&) {
    copy_.reset();  // So Kokkos says that there is no room. The product is the same without.
  }

  void multiply(const Matrix& matrix, const Columns& p, const Columns& q) {
    valuesOnDevice(*product_.map().matrix());  // in case the application has changed the host's
    const Kernels::Device::SumsFrom<0> noSums{0};
    const Kernels::Device::NothingAfterRow nothing;
    Requests requests(product_.map().comm());
    halo_.start(p, requests);
    for (Piece piece{}; piece.column < widthOf(p); ++piece.column)
      matrix.begin(sweeps_, piece.read(p), piece.write(q), noSums, nothing);
    halo_.finish(p, requests);
    for (Piece piece{}; piece.column < widthOf(p); ++piece.column)
      matrix.finish(sweeps_, piece.read(p), piece.write(q), noSums, nothing);
  }

 private:
  // No view is kept, or Tpetra would let nobody have the arrays on the host.
  Rows rowsOnDevice() const {
    const CrsMatrix& matrix = *product_.map().matrix();
    const Scalar* values = valuesOnDevice(matrix).data();
    const auto graph = matrix.getCrsGraph()->getLocalGraphDevice();
    return {product_.rows(), graph.row_map.data(),
            translated_.size() > 0 ? translated_.data() : graph.entries.data(), values};
  }

  MatrixProduct& product_;
  Kernels::Device::Array<int, DeviceSpace> translated_;
  Rows rows_;
  Matrix inPlace_;
  std::optional<Matrix> copy_;
  DeviceHalo halo_;
  Kernels::Device::Sweeps<Scalar, DeviceSpace> sweeps_{0};
};

void MatrixProduct::beginMultiplying() {
  multiplier_ = std::make_shared<Multiplier>(*this);
}

std::string MatrixProduct::formatName() const {
  return multiplier_->fastest().name();
}

PerColumn MatrixProduct::sweep(const Columns& p, const Columns& q, const Work& work) {
  PerColumn sums =
      sweepInPasses(work, widthOf(p), [&] { multiplier_->multiply(multiplier_->fastest(), p, q); });
  sendCopies(p, false);
  return sums;
}

void MatrixProduct::apply(const Columns& x, const Columns& y) {
  const OwnedColumns input(inputRows_, widthOf(x));
  copyRows(x, *input, rows_);
  multiplier_->multiply(multiplier_->inPlace(), *input, y);
  sendCopies(*input, false);
}

bool MatrixProduct::copyIfItPays(double products, Kernels::Symmetry symmetry) {
  // On an H100 a copy takes the time of 5 to 45 iterations, and saves up to half of each.
  constexpr double fewestThatPay = 50;
  if (products < fewestThatPay) return false;
  multiplier_->copy(symmetry);
  return true;
}

}  // namespace ESR::ESR_INSTANCE
