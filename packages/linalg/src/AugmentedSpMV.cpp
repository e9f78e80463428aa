#include "ESR_AugmentedSpMV.hpp"

#include "ESR_Errors.hpp"
#include "comm/Collectives.hpp"
#include "linalg/MatrixProduct.hpp"
#include "linalg/Views.hpp"

namespace ESR {

template <class SC, class LO, class GO, class NO>
class BasicAugmentedSpMV<SC, LO, GO, NO>::Impl {
 public:
  explicit Impl(std::shared_ptr<const BasicRedundancyMap<SC, LO, GO, NO>> map)
      : product_(std::move(map)) {}

  void apply(const Vectors& x, Vectors& y, Buffer<SC>* copies) {
    const auto rows = static_cast<std::size_t>(product_.rows());
    const bool fits = x.getLocalLength() == rows && y.getLocalLength() == rows &&
                      x.getNumVectors() == y.getNumVectors();
    if (!onAllRanks(product_.map().comm(), fits)) {
      throw InvalidInput("ESR: X and Y need the matrix's rows, and the same number of columns");
    }
    const int width = static_cast<int>(x.getNumVectors());
    const ESR_INSTANCE::OwnedColumns input(product_.inputRows(), width);
    const ESR_INSTANCE::OwnedColumns output(rows, width);
    ESR_INSTANCE::copyIn(x, *input);
    if (copies != nullptr) product_.keepNextInput(*copies);
    product_.multiply(*input, *output);
    ESR_INSTANCE::copyOut(*output, y);
  }

 private:
  ESR_INSTANCE::MatrixProduct product_;
};

template <class SC, class LO, class GO, class NO>
BasicAugmentedSpMV<SC, LO, GO, NO>::BasicAugmentedSpMV(
    std::shared_ptr<const BasicRedundancyMap<SC, LO, GO, NO>> map)
    : impl_(std::make_unique<Impl>(std::move(map))) {}

template <class SC, class LO, class GO, class NO>
BasicAugmentedSpMV<SC, LO, GO, NO>::~BasicAugmentedSpMV() = default;

template <class SC, class LO, class GO, class NO>
void BasicAugmentedSpMV<SC, LO, GO, NO>::apply(const Vectors& x, Vectors& y) {
  impl_->apply(x, y, nullptr);
}

template <class SC, class LO, class GO, class NO>
void BasicAugmentedSpMV<SC, LO, GO, NO>::apply(const Vectors& x, Vectors& y, Buffer<SC>& copies) {
  impl_->apply(x, y, &copies);
}

template class BasicAugmentedSpMV<ESR_SCALAR>;

}  // namespace ESR
