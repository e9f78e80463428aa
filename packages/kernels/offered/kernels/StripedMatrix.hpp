// A rank's rows of a matrix, with a format for each thread's stripe that the thread builds itself.
#pragma once

#include "kernels/FormatChoice.hpp"
#include "kernels/RowsInPlace.hpp"
#include "kernels/Stripes.hpp"

namespace ESR::Kernels {

template <class Scalar, class Offset, template <class> class Vector, class Space>
class StripedMatrix {
 public:
  StripedMatrix(const CompressedRows<Scalar, Offset>& matrix, int threads) {
    for (const Chunk rows : stripesOf(matrix.rows, threads))
      stripes_.push_back(matrix.stripe(rows));
    inPlace_.resize(stripes_.size());
    forEach([&](std::size_t i) {
      inPlace_[i] = std::make_shared<RowsInPlace<Scalar, Offset>>(stripes_[i]);
    });
    fastest_ = inPlace_;
  }

  const Formats<Scalar>& inPlace() const { return inPlace_; }
  const Formats<Scalar>& fastest() const { return fastest_; }

  // Builds the private formats, if so many products make up for that, and returns whether they do.
  // If one stripe gains then all build, since the others would only wait.
  bool copyIfItPays(double products, Symmetry symmetry) {
    if (choices_.empty()) {
      std::vector<std::optional<Choice>> choices(stripes_.size());
      forEach([&](std::size_t i) { choices[i].emplace(stripes_[i], symmetry); });
      choices_ = std::move(choices);
    }
    if (std::none_of(choices_.begin(), choices_.end(),
                     [&](const auto& choice) { return choice->paysFor(products); }))
      return false;
    forEach([&](std::size_t i) {
      try {
        if (auto format = choices_[i]->build()) fastest_[i] = std::move(format);
      } catch (const std::bad_alloc&) {
        fastest_[i] = inPlace_[i];  // which gives the same product
      }
    });
    return true;
  }

 private:
  using Choice = FormatChoice<Scalar, Offset, Vector>;

  template <class Body>
  void forEach(const Body& body) const {
    onThreads<Space>("ESR::format", stripes_.size(), body);
  }

  std::vector<CompressedRows<Scalar, Offset>> stripes_;
  Formats<Scalar> inPlace_;
  Formats<Scalar> fastest_;
  std::vector<std::optional<Choice>> choices_;
};

}  // namespace ESR::Kernels
