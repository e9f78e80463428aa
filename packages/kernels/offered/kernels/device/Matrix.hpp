// A rank's rows of a matrix in a device's memory. A row is multiplied either wholly from a copy in
// the format that suits most rows, or wholly in place.
#pragma once

#include "kernels/device/BandChoice.hpp"
#include "kernels/device/Bands.hpp"
#include "kernels/device/ListedRows.hpp"
#include "kernels/device/Slices.hpp"

namespace ESR::Kernels::Device {

// For a product alone.
struct NothingAfterRow {
  template <class Scalar>
  KOKKOS_FUNCTION void operator()(int /*row*/, Scalar /*q*/, Scalar* /*sums*/) const {}
};

template <class Scalar, class Offset, class Space = Kokkos::DefaultExecutionSpace>
class Matrix {
 public:
  using Rows = CompressedRows<Scalar, Offset>;

  // Makes no copy. The rows must outlive this.
  explicit Matrix(const Rows& rows) : rows_(rows) { listOtherRows(); }

  // Makes the copy that suits the rows.
  static Matrix withCopy(const Rows& rows, Symmetry symmetry) {
    for (const BandChoice& choice : bandsToTry(sampleRows<Space>(rows, symmetry), sizeof(Scalar))) {
      Matrix matrix(rows, choice, symmetry);
      // The sample does not show, for one, rows whose order rules out one triangle.
      if (4 * matrix.inner_.rows() <= static_cast<std::size_t>(rows.rows)) return matrix;
    }
    return Matrix(rows, BandChoice{}, symmetry);
  }

  // In slices, if there are no offsets.
  Matrix(const Rows& rows, const BandChoice& choice, Symmetry symmetry)
      : rows_(rows), taken_(unsetArray<bool, Space>("ESR::taken", rows.rows)) {
    if (choice.offsets.empty()) {
      slices_.emplace(rows, taken_);
    } else {
      bands_.emplace(rows, choice.offsets,
                     choice.oneTriangle ? std::optional(symmetry) : std::nullopt, taken_);
    }
    listOtherRows();
  }

  // Together these set q = A p, and call after(row, its q, sums) once for each row. Only finish()
  // reads the halo of p.
  template <int Count, class After>
  void begin(const Sweeps<Scalar, Space>& sweeps, const Scalar* p, Scalar* q, SumsFrom<Count> sums,
             const After& after) const {
    if (bands_) multiply(*bands_, sweeps, p, q, sums, after);
    if (slices_) multiply(*slices_, sweeps, p, q, sums, after);
    inner_.multiply(sweeps, p, q, sums, after);
  }
  template <int Count, class After>
  void finish(const Sweeps<Scalar, Space>& sweeps, const Scalar* p, Scalar* q, SumsFrom<Count> sums,
              const After& after) const {
    outer_.multiply(sweeps, p, q, sums, after);
  }

  std::string name() const {
    if (bands_) return bands_->name();
    return slices_ ? slices_->name() : "rows in place";
  }
  std::size_t rowsInPlace() const { return inner_.rows() + outer_.rows(); }
  // Of the matrix, by a product.
  std::size_t bytesRead() const {
    return (bands_ ? bands_->bytesRead() : 0) + (slices_ ? slices_->bytesRead() : 0) +
           taken_.size() * sizeof(bool) + inner_.bytesRead() + outer_.bytesRead();
  }

  // Public, as nvcc wants kernels to be.
  struct IsInPlace {
    Rows rows;
    const bool* taken;
    bool withHalo;

    KOKKOS_FUNCTION bool operator()(int row) const {
      return (taken == nullptr || !taken[row]) && rows.needsHalo(row) == withHalo;
    }
  };

  template <class Copy, class After>
  struct CopiedRow {
    Copy copy;
    const bool* taken;
    const Scalar* p;
    Scalar* q;
    After after;

    // Any row can be multiplied, so the product need not wait for the flag.
    KOKKOS_FUNCTION void operator()(int row, Scalar* sums) const {
      const bool isTaken = taken[row];
      const Scalar sum = copy.times(row, p);
      if (!isTaken) return;
      after(row, sum, sums);
      q[row] = sum;
    }
  };

 private:
  using Listed = ListedRows<Scalar, Offset, Space>;

  void listOtherRows() {
    inner_ = Listed(rows_, IsInPlace{rows_, taken_.data(), false});
    outer_ = Listed(rows_, IsInPlace{rows_, taken_.data(), true});
  }

  template <class Copy, int Count, class After>
  void multiply(const Copy& copy, const Sweeps<Scalar, Space>& sweeps, const Scalar* p, Scalar* q,
                SumsFrom<Count> sums, const After& after) const {
    sweeps.forEachRow("ESR::product", rows_.rows, sums,
                      CopiedRow<Copy, After>{copy, taken_.data(), p, q, after});
  }

  Rows rows_;
  Array<bool, Space> taken_;  // by the copy
  std::optional<Bands<Scalar, Space>> bands_;
  std::optional<Slices<Scalar, Space>> slices_;
  Listed inner_;
  Listed outer_;  // which need the halo
};

}  // namespace ESR::Kernels::Device
