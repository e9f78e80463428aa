// usage: product DIRECTORY [SIZE [RANK]]
//
// Multiplies two matrices in a pool. Kill it, or cut the power, and run it again.
#include <ESR_PersistentProduct.hpp>
#include <cstdio>
#include <string>
#include <vector>

int main(int argc, char** argv) try {
  if (argc < 2) throw std::invalid_argument("usage: product DIRECTORY [SIZE [RANK]]");
  const int n = argc > 2 ? std::stoi(argv[2]) : 4000;
  const int rank = argc > 3 ? std::stoi(argv[3]) : 200;
  ESR::PersistentProduct product(argv[1], "example", {n, n, n, rank});

  // Small integers, so that the result does not depend on the BLAS.
  const std::size_t entries = static_cast<std::size_t>(n) * n;
  std::vector<double> a(entries);
  std::vector<double> b(entries);
  for (std::size_t i = 0; i < entries; ++i) {
    a[i] = static_cast<double>(i * i % 1009 % 7);
    b[i] = static_cast<double>(i * i % 997 % 5);
  }

  const ESR::ProductReport report = product.multiply(a.data(), n, b.data(), n);
  std::printf("%d panels, %d whole and %d torn; %zu entries corrected and %zu computed\n",
              report.panels, report.wholePanels, report.tornPanels, report.correctedEntries,
              report.computedEntries);
  double sum = 0;
  for (std::size_t i = 0; i < entries; ++i)
    sum += product.result()[i] * static_cast<double>(i % 101 + 1);
  std::printf("weighted sum %.17g\n", sum);
  product.discard();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
