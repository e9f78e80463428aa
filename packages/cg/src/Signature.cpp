#include "Signature.hpp"

#include "System.hpp"
#include "comm/src/Collectives.hpp"
#include "comm/src/Hash.hpp"

namespace ESR {

// vᵀA v and vᵀb, for a pseudo-random v keyed by the global row.
Signature Signature::of(System& system) {
  const int rows = system.rows();
  const OwnedColumns v(rows, 1);
  const OwnedColumns image(rows, 1);
  for (int row = 0; row < rows; ++row) v(row, 0) = unitNoise(system.map->getGlobalElement(row));
  system.product.apply(*v, *image);
  Signature signature;
  const auto addDotWith = [&](const double* vector) {
    double sum = 0;
    double magnitude = 0;
    for (int row = 0; row < rows; ++row) {
      sum += v(row, 0) * vector[row];
      magnitude += std::abs(v(row, 0) * vector[row]);
    }
    signature.sums.push_back(sum);
    signature.magnitudes.push_back(magnitude);
  };
  addDotWith(columnOf(*image, 0));
  for (int c = 0; c < system.width(); ++c) addDotWith(columnOf(*system.b, c));
  sumOverRanks(system.comm, signature.sums);
  sumOverRanks(system.comm, signature.magnitudes);
  return signature;
}

bool Signature::matches(const Signature& other) const {
  if (other.sums.size() != sums.size()) return false;
  for (std::size_t i = 0; i < sums.size(); ++i) {
    if (!(std::abs(sums[i] - other.sums[i]) <= 1e-10 * magnitudes[i])) return false;
  }
  return true;
}

}  // namespace ESR
