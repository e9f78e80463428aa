#include "linalg/RowScales.hpp"

#include <cmath>

#include "linalg/Norms.hpp"

namespace ESR::ESR_INSTANCE {

RowScales::RowScales(Product& m, MPI_Comm comm)
    : m_(m), comm_(comm), sizes_(m.rowSizes()), roots_(m.diagonalSizes()) {
  forEachRowOf(m.rows(), [&](int row) {
    if (size(row) == 0) sizes_(row, 0) = std::numeric_limits<Real>::min();
    roots_(row, 0) = std::sqrt(root(row) > 0 ? root(row) : size(row));
  });
}

// "As large as elsewhere" depends on the units, so the floor is the least of three readings: v has
// one unit, M v has, or the rows and columns were scaled alike. The last leaves out the diagonal,
// where a penalty would dwarf all else.
OwnedColumns RowScales::ofProduct(const Columns& v, const Columns& w, double share) const {
  const int rows = m_.rows();
  OwnedColumns scale(rows, widthOf(v));
  m_.applyAbsolute(v, *scale, Product::Entries::OffDiagonal);
  for (int c = 0; c < widthOf(v); ++c) {
    forEachRowOf(rows, [&](int row) { scale(row, c) /= root(row); });
  }
  const PerColumn equilibrated = largestEntries(comm_, *scale, rows);
  const PerColumn ofV = largestEntries(comm_, v, rows);

  m_.applyAbsolute(v, *scale, Product::Entries::All);
  const PerColumn ofImage = largestEntries(comm_, *scale, rows);
  for (int c = 0; c < widthOf(v); ++c) {
    forEachRowOf(rows, [&](int row) {
      const double floor = std::min({size(row) * ofV[c], ofImage[c], root(row) * equilibrated[c]});
      scale(row, c) += std::abs(w(row, c)) + share * floor;
    });
  }
  return scale;
}

}  // namespace ESR::ESR_INSTANCE
