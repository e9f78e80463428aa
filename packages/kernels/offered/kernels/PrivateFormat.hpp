// What the copies of a matrix share: entries that do not fit their pattern, and mirror images.
#pragma once

#include "kernels/Format.hpp"
#include "kernels/Symmetry.hpp"

namespace ESR::Kernels {

// A chunk finishes with its other entries, row by row: the halo's, those out of the pattern's
// reach, and pairs that are no mirror images.
template <class Scalar>
class PrivateFormat : public Format<Scalar> {
 public:
  using Format<Scalar>::Format;

  void finish(int chunk, const Scalar* p, Scalar* q) const final {
    for (std::size_t i = firstOfChunk_[chunk]; i < firstOfChunk_[chunk + 1];) {
      const int row = others_[i].row;
      const auto term = [&](std::size_t at) { return others_[at].value * p[others_[at].column]; };
      Scalar sum = term(i++);
      // In pairs, so that fewer additions wait for the one before.
      for (; others_[i].row == row && others_[i + 1].row == row; i += 2)
        sum += term(i) + term(i + 1);
      if (others_[i].row == row) sum += term(i++);
      q[row] += sum;
    }
  }

 protected:
  void addOther(int row, int column, Scalar value) {
    if (value != Scalar{}) others_.push_back({row, column, value});
  }

  // Takes a_ij = `lower` and a_ji = `upper` out of the pattern, unless `upper` can stand for both.
  void mirror(int i, int j, Scalar lower, Scalar& upper, Scalar diagonalOfI, Scalar diagonalOfJ,
              Symmetry symmetry) {
    if (areMirrorImages(lower, upper, diagonalOfI, diagonalOfJ, symmetry)) return;
    addOther(i, j, lower);
    addOther(j, i, std::exchange(upper, Scalar{}));
  }

  // The last step of building a format.
  void sortOthers() {
    const auto byRow = [](const Entry& a, const Entry& b) { return a.row < b.row; };
    if (!std::is_sorted(others_.begin(), others_.end(), byRow))
      std::stable_sort(others_.begin(), others_.end(), byRow);
    for (const Entry& entry : others_) this->finishesWith(entry.row, entry.column);
    others_.push_back({this->rows(), 0, 0});  // ends the last row
    for (const Chunk chunk : this->chunks()) {
      const Entry first{chunk.first, 0, 0};
      firstOfChunk_.push_back(std::lower_bound(others_.begin(), others_.end(), first, byRow) -
                              others_.begin());
    }
    firstOfChunk_.push_back(others_.size() - 1);
  }

 private:
  struct Entry {
    int row;
    int column;
    Scalar value;
  };

  std::vector<Entry> others_;
  std::vector<std::size_t> firstOfChunk_;
};

}  // namespace ESR::Kernels
