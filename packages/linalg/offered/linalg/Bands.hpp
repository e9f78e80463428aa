// A private copy of a rank's rows for matrices whose entries mostly lie on a few diagonals, as
// those of structured grids do whatever their coefficients.
//
// A band needs no column indices and vectorises. Where the rank's own block is exactly symmetric,
// a band below the diagonal is read from its mirror image above. A 7-point row then costs 32 bytes
// in place of 92. What lies on no band, such as the halo's entries, is kept row by row.
#pragma once

#include <memory>

#include "ESR_TpetraTypes.hpp"
#include "linalg/Columns.hpp"

namespace ESR {

// Compressed rows that something else owns. Columns from `rows` on are the halo's.
struct LocalRows {
  int rows;
  const CrsMatrix::local_matrix_host_type::size_type* starts;
  const int* columns;
  const double* values;
};

class Bands {
 public:
  // Null unless bands would hold most of the entries.
  static std::unique_ptr<Bands> from(const LocalRows& matrix);

  // Together these give q = A p, and add pᵀq to `dots`. Only the second reads p's halo.
  void multiply(const Columns& p, const Columns& q, double* dots) const;
  void addRest(const Columns& p, const Columns& q, double* dots) const;

  bool symmetric() const { return symmetric_; }

 private:
  Bands(int rows, std::vector<int> offsets);
  bool fill(const LocalRows& matrix, bool symmetric);
  void multiplyChunk(RowRun chunk, const double* p, double* q) const;

  int rows_;
  std::vector<int> offsets_;  // column less row, rising, and each with its negative
  bool symmetric_ = false;
  Buffer<double> values_;
  std::vector<std::ptrdiff_t> origins_;  // a band's entry in row i is values_[origin + i]
  std::vector<RowRun> chunks_;

  std::vector<int> restRows_;
  std::vector<std::size_t> restStarts_;
  std::vector<int> restColumns_;
  std::vector<double> restValues_;
};

}  // namespace ESR
