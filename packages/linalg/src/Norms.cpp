#include "linalg/Norms.hpp"

#include <array>
#include <cmath>

#include "comm/Collectives.hpp"

namespace ESR::ESR_INSTANCE {

PerColumn largestOverRanks(MPI_Comm comm, PerColumn values) {
  checkMpi(MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_DOUBLE,
                         MPI_MAX, comm));
  return values;
}

PerColumn largestEntries(MPI_Comm comm, const Columns& vectors, int rows) {
  PerColumn largest;
  for (int c = 0; c < widthOf(vectors); ++c) {
    const Scalar* column = columnOf(onHost(vectors), c);
    const auto ofStripe = [column](Kernels::Chunk stripe) {
      // Several at once, as each comparison waits for the one before.
      std::array<double, 8> values{};
      int row = stripe.first;
      for (; row <= stripe.end - 8; row += 8) {
        for (int i = 0; i < 8; ++i) values[i] = std::max(values[i], absolute(column[row + i]));
      }
      for (; row < stripe.end; ++row) values[0] = std::max(values[0], absolute(column[row]));
      return *std::max_element(values.begin(), values.end());
    };
    largest.push_back(Kernels::reduceStripes<HostSpace>(
        "ESR::largest", rows, ofStripe, [](double a, double b) { return std::max(a, b); }));
  }
  return largestOverRanks(comm, largest);
}

PerColumn dots(MPI_Comm comm, const Columns& a, const Columns& b, int rows) {
  PerColumn sums = Sweeps(rows, widthOf(a)).dots(a, b);
  sumOverRanks(comm, sums);
  return sums;
}

PerColumn norms(MPI_Comm comm, const Columns& vectors, int rows) {
  PerColumn sums = dots(comm, vectors, vectors, rows);
  PerColumn factors(sums.size(), 1);
  const auto lostDigits = [](double sum) { return sum < 0x1p-900 || std::isinf(sum); };
  if (std::any_of(sums.begin(), sums.end(), lostDigits)) {
    factors = largestEntries(comm, vectors, rows);
    std::transform(factors.begin(), factors.end(), factors.begin(), powerOfTwoAgainst);
    const OwnedColumns scaled(rows, widthOf(vectors));
    copyRows(vectors, *scaled, rows);
    multiplyRows(*scaled, rows, factors);
    sums = dots(comm, *scaled, *scaled, rows);
  }
  for (std::size_t c = 0; c < sums.size(); ++c) sums[c] = std::sqrt(sums[c]) / factors[c];
  return sums;
}

double powerOfTwoAgainst(double size) {
  // So that the reciprocal is a normal number too.
  constexpr int largestExponent = std::numeric_limits<Real>::max_exponent - 24;
  if (size == 0 || !std::isfinite(size)) return 1;
  return std::ldexp(1.0, -std::clamp(std::ilogb(size), -largestExponent, largestExponent));
}

}  // namespace ESR::ESR_INSTANCE
