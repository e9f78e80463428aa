// Systems in any scalar, whose solution any rank can check.
#pragma once

#include <BelosESRPCGSolMgr.hpp>

#include "comm/Hash.hpp"
#include "linalg/Matrices.hpp"
#include "support/Systems.hpp"

namespace ESR::Test {

enum class Spectrum { Definite, Indefinite, Nonsymmetric };

template <class SC>
struct ScalarSystem {
  using Complex = std::complex<double>;
  using Matrix = Tpetra::CrsMatrix<SC>;
  using Vectors = Tpetra::MultiVector<SC>;
  using Problem = BasicLinearProblem<SC>;
  static constexpr bool complex = Teuchos::ScalarTraits<SC>::isComplex;

  static SC rounded(Complex value) {
    if constexpr (complex) {
      return value;
    } else {
      return static_cast<SC>(value.real());
    }
  }

  // The grid's diffusion. A complex link turns the phase, and its mirror image turns it back.
  std::map<GlobalOrdinal, SC> row(GlobalOrdinal id) const {
    std::map<GlobalOrdinal, SC> entries;
    for (const auto& [column, weight] : grid.row(id)) {
      const double direction = column == id ? 0 : column > id ? 1 : -1;
      Complex value = weight + (column == id ? 0.1 : 0);
      if (complex) value *= std::polar(1.0, direction * unitNoise(id * column + id + column) / 2);
      if (spectrum == Spectrum::Nonsymmetric)
        value = column == id ? value + Complex(0, 0.2) : value * (1 + 0.3 * direction);
      if (spectrum == Spectrum::Indefinite && column == id && id % 10 == 0) value = -value;
      entries[column] = rounded(value * sizeOfA);
    }
    return entries;
  }

  SC solution(GlobalOrdinal id, int c) const {
    return rounded(sizeOfX * Complex(exactSolution(id, c), exactSolution(id, c + 8)));
  }

  Teuchos::RCP<Matrix> matrix(const Teuchos::RCP<const Map>& map,
                              bool inverseDiagonal = false) const {
    const auto result = Teuchos::rcp(new Matrix(map, 5));
    for (const GlobalOrdinal id : globalRowsOf(*map)) {
      auto entries = row(id);
      if (inverseDiagonal) entries = {{id, SC{1} / entries[id]}};
      for (const auto& [column, value] : entries)
        result->insertGlobalValues(id, 1, &value, &column);
    }
    result->fillComplete();
    return result;
  }

  template <class Entry>
  Teuchos::RCP<Vectors> vectors(const Teuchos::RCP<const Map>& map, const Entry& entry) const {
    const auto result = Teuchos::rcp(new Vectors(map, width));
    for (int c = 0; c < width; ++c) {
      const auto column = result->getDataNonConst(c);
      for (int i = 0; i < column.size(); ++i) column[i] = entry(map->getGlobalElement(i), c);
    }
    return result;
  }

  Teuchos::RCP<Problem> problem(const Comm& comm, bool jacobi = false) const {
    const auto map = grid.map(comm, Distribution::Contiguous);
    const auto b = vectors(map, [&](GlobalOrdinal id, int c) {
      Complex sum = 0;
      for (const auto& [column, value] : row(id))
        sum += Complex(value) * Complex(solution(column, c));
      return rounded(sum);
    });
    const auto result =
        Teuchos::rcp(new Problem(matrix(map), Teuchos::rcp(new Vectors(map, width)), b));
    if (jacobi) result->setRightPrec(matrix(map, true));
    result->setProblem();
    return result;
  }

  // Collective. The largest in any row, over the size of x.
  double error(const Vectors& x) const {
    double own = 0;
    for (int c = 0; c < width; ++c) {
      const auto column = x.getData(c);
      for (int i = 0; i < column.size(); ++i) {
        const double gap = std::abs(column[i] - solution(x.getMap()->getGlobalElement(i), c));
        own = std::isnan(gap) ? HUGE_VAL : std::max(own, gap / sizeOfX);
      }
    }
    double largest = 0;
    Teuchos::reduceAll(*x.getMap()->getComm(), Teuchos::REDUCE_MAX, 1, &own, &largest);
    return static_cast<int>(x.getGlobalLength()) == grid.points() ? largest : HUGE_VAL;
  }

  Spectrum spectrum = Spectrum::Definite;
  int width = 1;
  double sizeOfA = 1;
  double sizeOfX = 1;
  Grid grid{40};
};

}  // namespace ESR::Test
