#include "ESR_AugmentedSpMV.hpp"

#include "ESR_Errors.hpp"
#include "comm/Collectives.hpp"
#include "linalg/MatrixProduct.hpp"
#include "linalg/Views.hpp"

namespace ESR {

class AugmentedSpMV::Impl {
 public:
  explicit Impl(std::shared_ptr<const RedundancyMap> map) : product_(std::move(map)) {}

  void apply(const MultiVector& x, MultiVector& y, Buffer<Scalar>* copies) {
    const auto rows = static_cast<std::size_t>(product_.rows());
    const bool fits = x.getLocalLength() == rows && y.getLocalLength() == rows &&
                      x.getNumVectors() == y.getNumVectors();
    if (!onAllRanks(product_.map().comm(), fits)) {
      throw InvalidInput("ESR: X and Y need the matrix's rows, and the same number of columns");
    }
    const int width = static_cast<int>(x.getNumVectors());
    const OwnedColumns input(product_.inputRows(), width);
    const OwnedColumns output(rows, width);
    copyIn(x, *input);
    if (copies != nullptr) product_.keepNextInput(*copies);
    product_.multiply(*input, *output);
    copyOut(*output, y);
  }

 private:
  MatrixProduct product_;
};

AugmentedSpMV::AugmentedSpMV(std::shared_ptr<const RedundancyMap> map)
    : impl_(std::make_unique<Impl>(std::move(map))) {}

AugmentedSpMV::~AugmentedSpMV() = default;

void AugmentedSpMV::apply(const MultiVector& x, MultiVector& y) {
  impl_->apply(x, y, nullptr);
}

void AugmentedSpMV::apply(const MultiVector& x, MultiVector& y, Buffer<Scalar>& copies) {
  impl_->apply(x, y, &copies);
}

}  // namespace ESR
