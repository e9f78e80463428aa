// The size of each row of a matrix M, and of the rounding errors in that row of M v. Rows may
// differ by many orders of magnitude, and a norm then sees only the largest.
#pragma once

#include <mpi.h>

#include "linalg/Product.hpp"

namespace ESR::ESR_INSTANCE {

// The constructor and ofProduct() are collective.
class RowScales {
 public:
  RowScales(Product& m, MPI_Comm comm);

  // Σ_j |m_ij|
  double size(int row) const { return std::real(sizes_(row, 0)); }
  // √|m_ii|. Dividing each row and column by it undoes any symmetric scaling.
  double root(int row) const { return std::real(roots_(row, 0)); }

  // |M||v| + |w|, and `share` of a floor. A row in which v happens to be near zero has had larger
  // terms on the way there, so the floor is what it would have if v were as large as elsewhere.
  OwnedColumns ofProduct(const Columns& v, const Columns& w, double share) const;

 private:
  Product& m_;
  MPI_Comm comm_;
  OwnedColumns sizes_;
  OwnedColumns roots_;
};

// a / b, where 0 / 0 is 0.
inline double shareOf(double a, double b) {
  return a == 0 ? 0 : a / b;
}

}  // namespace ESR::ESR_INSTANCE
