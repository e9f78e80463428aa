// MatrixProduct's sweeps on the host.
#include "kernels/StripedMatrix.hpp"
#include "linalg/MatrixProduct.hpp"

namespace ESR::ESR_INSTANCE {

class MatrixProduct::Multiplier {
 public:
  explicit Multiplier(MatrixProduct& product)
      : striped(product.onHost_, HostSpace().concurrency()),
        product_(product),
        rowsSent_(countRows(product.map().halo().sends)) {
    const std::vector<int>& places = product.haloPlaces_;
    const auto jumps = [](int a, int b) { return b != a + 1; };
    haloIsOneRun_ =
        !places.empty() && std::adjacent_find(places.begin(), places.end(), jumps) == places.end();
  }

  PerColumn sweep(const Kernels::Formats<Scalar>& formats, const Columns& p, const Columns& q,
                  const Work& work) {
    Kernels::ProductSweep<Scalar, HostSpace> sweep(formats, p, q, work);
    const bool keeps = product_.keep_ != nullptr;
    // Forming many rows twice costs more than a pass of their own.
    const bool foresee =
        work.foresee && !keeps && 8 * rowsSent_ <= static_cast<std::size_t>(product_.rows());
    if (!foresee) sweep.formInput();

    Requests halo(product_.map().comm());
    Requests extra(product_.map().comm());
    const bool inPlace = haloIsOneRun_ && !keeps && widthOf(p) == 1;
    Scalar* arrivals =
        inPlace ? p.data() + product_.haloPlaces_.front() : product_.startCopies(p, extra);
    foresee ? product_.halo_.start(widthOf(p), work.foresee, nullptr, arrivals, halo)
            : product_.halo_.start(p, arrivals, halo);
    PerColumn sums = sweep.run([&](bool wait) {
      if (!wait && !halo.test()) return false;
      halo.wait();
      if (!inPlace) product_.placeHalo(arrivals, p);
      return true;
    });
    extra.wait();
    return sums;
  }

  Kernels::StripedMatrix<Scalar, Offset, Buffer, HostSpace> striped;

 private:
  MatrixProduct& product_;
  std::size_t rowsSent_;
  bool haloIsOneRun_;  // so that it can arrive where it belongs
};

void MatrixProduct::beginMultiplying() {
  multiplier_ = std::make_shared<Multiplier>(*this);
}

std::string MatrixProduct::formatName() const {
  return multiplier_->striped.fastest().front()->name();
}

PerColumn MatrixProduct::sweep(const Columns& p, const Columns& q, const Work& work) {
  return multiplier_->sweep(multiplier_->striped.fastest(), p, q, work);
}

void MatrixProduct::apply(const Columns& x, const Columns& y) {
  const OwnedColumns input(inputRows_, widthOf(x));
  copyRows(x, *input, rows_);
  multiplier_->sweep(multiplier_->striped.inPlace(), *input, y, {});
}

bool MatrixProduct::copyIfItPays(double products, Kernels::Symmetry symmetry) {
  constexpr double fewestThatCanPay = 10;
  return products >= fewestThatCanPay && multiplier_->striped.copyIfItPays(products, symmetry);
}

}  // namespace ESR::ESR_INSTANCE
