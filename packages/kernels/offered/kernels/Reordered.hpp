// For matrices whose numbering is scattered. A copy in breadth-first order has its entries near the
// diagonal (Cuthill and McKee), so a product jumps about in memory twice a row, not once an entry.
#pragma once

#include <memory>

#include "kernels/PrivateFormat.hpp"
#include "kernels/RowsInPlace.hpp"

namespace ESR::Kernels {

// A stripe's own rows and columns in that order. The rows of a node stay together.
template <class Scalar, class Offset, template <class> class Vector>
class BreadthFirstCopy {
 public:
  // The rows are a multiple of `rowsOfNode`.
  BreadthFirstCopy(const CompressedRows<Scalar, Offset>& matrix, int rowsOfNode) {
    std::vector<int> placeOfRow(matrix.rows, -1);
    const auto placeOf = [&](int row) {
      if (placeOfRow[row] < 0) {
        const int first = row / rowsOfNode * rowsOfNode;
        for (int each = first; each < first + rowsOfNode; ++each) {
          placeOfRow[each] = static_cast<int>(order_.size());
          order_.push_back(each);
        }
      }
      return placeOfRow[row];
    };
    order_.reserve(matrix.rows);
    starts_.resize(matrix.rows + 1);
    columns_.resize(matrix.entries());
    values_.resize(columns_.size());
    Offset stored = starts_[0] = 0;
    for (int place = 0, root = 0; place < matrix.rows; ++place) {
      while (place == static_cast<int>(order_.size())) placeOf(root++);
      prefetchRowsAfter(place, matrix);
      const int row = order_[place];
      for (Offset entry = matrix.starts[row]; entry < matrix.starts[row + 1]; ++entry) {
        if (!matrix.isOwn(matrix.column(entry))) continue;
        columns_[stored] = placeOf(matrix.column(entry));
        values_[stored++] = matrix.values[entry];
      }
      starts_[place + 1] = stored;
    }
  }

  CompressedRows<Scalar, Offset> rows() const {
    return {static_cast<int>(order_.size()), starts_.data(), columns_.data(), values_.data()};
  }

  // The original of each row.
  const std::vector<int>& order() const { return order_; }

 private:
  void prefetchRowsAfter(std::size_t place, const CompressedRows<Scalar, Offset>& matrix) const {
    if (place + 16 >= order_.size()) return;
    __builtin_prefetch(matrix.starts + order_[place + 16]);
    __builtin_prefetch(matrix.storedColumns + matrix.starts[order_[place + 8]]);
    __builtin_prefetch(matrix.values + matrix.starts[order_[place + 8]]);
  }

  std::vector<int> order_;
  Vector<Offset> starts_;
  Vector<int> columns_;
  Vector<Scalar> values_;
};

// The first chunk begins all rows. Each finishes with its own entries in the halo.
template <class Scalar, class Offset, template <class> class Vector>
class Reordered final : public PrivateFormat<Scalar> {
 public:
  using Copy = BreadthFirstCopy<Scalar, Offset, Vector>;

  // `inOrder` is a private format of the copy, or null to multiply with the copy itself.
  Reordered(const CompressedRows<Scalar, Offset>& matrix, std::unique_ptr<const Copy> copy,
            std::unique_ptr<const Format<Scalar>> inOrder)
      : PrivateFormat<Scalar>(matrix.rows), order_(copy->order()), inOrder_(std::move(inOrder)) {
    if (!inOrder_) {
      copy_ = std::move(copy);
      inOrder_ = std::make_unique<RowsInPlace<Scalar, Offset>>(copy_->rows());
    }
    p_.resize(matrix.rows);
    q_.resize(matrix.rows);
    for (int row = 0; row < matrix.rows; ++row) {
      for (Offset entry = matrix.starts[row]; entry < matrix.starts[row + 1]; ++entry) {
        if (!matrix.isOwn(matrix.column(entry)))
          this->addOther(row, matrix.column(entry), matrix.values[entry]);
      }
    }
    for (int chunk = 0; chunk < static_cast<int>(this->chunks().size()); ++chunk)
      this->beginsWith(chunk, matrix.rows);
    this->sortOthers();
  }

  void begin(int chunk, const Scalar* p, Scalar* q) const override {
    if (chunk > 0) return;
    for (int i = 0; i < this->rows(); ++i) p_[i] = p[order_[i]];
    for (int k = 0; k < static_cast<int>(this->chunks().size()); ++k) {
      inOrder_->begin(k, p_.data(), q_.data());
      inOrder_->finish(k, p_.data(), q_.data());
      for (int i = this->chunks()[k].first; i < this->chunks()[k].end; ++i) q[order_[i]] = q_[i];
    }
  }
  std::string name() const override { return "reordered, " + inOrder_->name(); }

 private:
  std::vector<int> order_;
  std::unique_ptr<const Copy> copy_;
  std::unique_ptr<const Format<Scalar>> inOrder_;
  mutable Vector<Scalar> p_;  // in that order
  mutable Vector<Scalar> q_;
};

}  // namespace ESR::Kernels
