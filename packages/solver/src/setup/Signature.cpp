#include "solver/Signature.hpp"

#include "comm/Collectives.hpp"
#include "comm/Hash.hpp"
#include "linalg/GlobalIds.hpp"
#include "linalg/RowScales.hpp"
#include "solver/System.hpp"

namespace ESR::ESR_INSTANCE {
namespace {

struct Terms {
  double sum;
  double magnitude;
  Terms operator+(const Terms& more) const { return {sum + more.sum, magnitude + more.magnitude}; }
};

// The sums have double precision, so with floats only the entries' own rounding counts.
double allowedShare() {
  return std::max<double>(Kernels::Precision<double>::tight(), 32 * Precision::epsilon);
}

// One real number, in which the two parts cannot stand in for each other.
double folded(Wide value) {
  constexpr double ofImaginaryPart = 0.61803398875;
  return isComplex ? std::real(value) + ofImaginaryPart * std::imag(value) : std::real(value);
}

PerColumn sumsOfLogarithms(const System& system, const Columns& weights,
                           const PerColumn& magnification) {
  constexpr double ofTheSign = 3.3;  // any number that is not the logarithm of a likely factor
  PerColumn sums(system.width());
  for (int c = 0; c < system.width(); ++c) {
    const double divisor = magnification.empty() ? 1 : magnification[c];
    sums[c] = sumOverRows(system.rows(), [&](int row) {
      const Wide b = system.b(row, c) / divisor;
      const double size = absolute(b);
      return size != 0
                 ? std::real(weights(row, 0)) * (std::log(size) + ofTheSign * folded(b / size))
                 : 0;
    });
  }
  sumOverRanks(system.comm, sums);
  return sums;
}

}  // namespace

// vᵀW A v and vᵀW b, for a pseudo-random v keyed by the global row. A sum sees only its largest
// terms, so W is in turn 1 and two ways to bring the rows to one size.
Signature Signature::of(const System& system, Product& product, const PerColumn& magnification) {
  const int rows = system.rows();
  const RowScales scales(product, system.comm);
  const OwnedColumns v(rows, 1);
  const OwnedColumns image(rows, 1);
  const GlobalIds ids(*system.map);
  forEachRowOf(rows, [&](int row) { v(row, 0) = unitNoise(ids[row]); });
  Signature signature;
  const auto addSumOf = [&](const auto& term, double divisor) {
    const Terms terms = sumOverRows(rows, [&](int row) {
      const Wide value = v(row, 0) * term(row);
      return Terms{folded(value), absolute(value)};
    });
    signature.sums.push_back(terms.sum / divisor);
    signature.magnitudes.push_back(terms.magnitude / divisor);
  };
  const auto addSumsOver = [&](const auto& rowSize) {
    addSumOf([&](int row) { return image(row, 0) / rowSize(row); }, 1);
    for (int c = 0; c < system.width(); ++c) {
      addSumOf([&](int row) { return system.b(row, c) / rowSize(row); },
               magnification.empty() ? 1 : magnification[c]);
    }
  };
  product.apply(*v, *image);
  addSumsOver([](int /*row*/) { return 1.0; });
  addSumsOver([&](int row) { return scales.size(row); });

  // The columns are equilibrated too, and the diagonal that this hides has a sum of its own.
  forEachRowOf(rows, [&](int row) { image(row, 0) = v(row, 0) / scales.root(row); });
  product.apply(*image, *image);
  addSumsOver([&](int row) { return scales.root(row); });
  addSumOf([&](int row) { return std::log(scales.root(row)); }, 1);
  signature.magnitudes.back() += rows;  // A logarithm near 0 rounds as much as any other.
  addSumOf([&](int row) { return v(row, 0) * image(row, 0) / scales.root(row); }, 1);  // tells Aᵀ

  sumOverRanks(system.comm, signature.sums);
  sumOverRanks(system.comm, signature.magnitudes);
  signature.logarithms = sumsOfLogarithms(system, *v, magnification);
  return signature;
}

bool Signature::matches(const Signature& stored) const {
  if (stored.sums.empty() || stored.sums.size() > sums.size()) return false;
  for (std::size_t i = 0; i < stored.sums.size(); ++i) {
    // Weights may overflow in a row that is all zero.
    if (!std::isfinite(magnitudes[i]) && i > 0) continue;
    if (!(std::abs(sums[i] - stored.sums[i]) <= allowedShare() * magnitudes[i])) return false;
  }
  return true;
}

bool Signature::matchesInEveryRow(const Signature& stored, std::int64_t rows) const {
  const double allowed = allowedShare() * static_cast<double>(rows);
  return stored.logarithms.empty() ||
         std::equal(logarithms.begin(), logarithms.end(), stored.logarithms.begin(),
                    stored.logarithms.end(),
                    [&](double a, double b) { return std::abs(a - b) <= allowed; });
}

}  // namespace ESR::ESR_INSTANCE
